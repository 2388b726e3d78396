#include "tools/diff/Wording.h"

#include "runtime/base/Spelling.h"
#include "runtime/record/CallText.h"
#include "tools/diff/Values.h"

#include <fmt/format.h>
#include <set>

namespace mpilint::diff {
namespace {

using diagnosis::Party;
using diagnosis::Problem;
using diagnosis::Stack;
using diagnosis::SymbolizedSnapshot;

/// An order of arrival that was harmless this often is taken to be so again. A sum in another order
/// has the same bits now and then, but hardly so many times running.
constexpr std::uint64_t harmlessTimesToClear = 8;

class Explanation {
public:
  Explanation(const Runs &runs, const std::array<SymbolizedSnapshot *, 2> &places, const Lead &lead)
      : runs_(runs), places_(places), lead_(lead) {}

  Problem problem() const {
    const bool isOwnDoing = !differing_.isIncoming() || origin_.difference.callsDiffer();
    const bool blamesArrival =
        origin_.arrival && isOwnDoing && origin_.arrival->harmlessTimes < harmlessTimesToClear;
    Problem problem = blamesArrival                      ? arrivalOrder()
                      : madeOtherCalls()                 ? otherCalls()
                      : isOwnDoing                       ? otherInput()
                      : differing_.isResultOfReduction() ? reductionOrder()
                                                         : changedOnTheWay();
    if (origin_.arrival && isOwnDoing && !blamesArrival)
      problem.remarks.push_back(
          {fmt::format("Messages also arrived in another order at {}, but that had left this data "
                       "equal {} times.",
                       placeOf(origin_.arrival->sides[0]), origin_.arrival->harmlessTimes)});
    if (!origin_.label.empty())
      problem.remarks.push_back({fmt::format("Its last label was '{}'.", origin_.label)});
    addOtherDifferences(problem);
    return problem;
  }

private:
  std::string nameOf(int side) const { return runs_[side].folder.string(); }
  const Stack &stackOf(const Event &event, int side = 0) const {
    return places_[side]->stackAt({0, event.path});
  }
  std::string placeOf(const Event &event, int side = 0) const {
    const std::string place = placeText(diagnosis::mainFrame(stackOf(event, side)));
    return place.empty() ? std::string(callInfo(event.call).name) : place;
  }

  /// Names the two lines in the innermost function that both calls pass through, since the calls
  /// themselves may stand in wrappers.
  std::string stretchFrom(const Event &previous) const {
    const Stack &from = stackOf(previous);
    const Stack &to = stackOf(differing_);
    const auto [begin, end] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
    if (begin == from.rend() || end == to.rend())
      return fmt::format("two calls at {}", placeOf(differing_));
    return fmt::format("{} and {}", placeText(*begin), placeText(*end));
  }

  std::string callText(const Event &event, int side = 0) const {
    const CallInfo &info = callInfo(event.call);
    const std::string communicator = places_[side]->nameOf(event.communicator);
    const bool endsElsewhere = event.isIncoming() && info.mode != Mode::Blocking;
    const std::string name = fmt::format("{}{}", endsElsewhere ? "the end of " : "", info.name);
    if (event.isCollective())
      return fmt::format("{}, #{} on {}", name, event.number, communicator);
    return fmt::format("{}({} rank {}, tag {}) on {}", name,
                       event.kind == EventKind::Send ? "to" : "from", event.peer, event.tag,
                       communicator);
  }

  Party party(std::string_view prefix, const Event &event, int side = 0) const {
    return {.ranks = snapshot::RankSet({origin_.rank}),
            .activity = fmt::format("{}{}", prefix, callText(event, side)),
            .stack = stackOf(event, side)};
  }

  Party partyWithData(std::string_view prefix, const Event &shown) const {
    Party made = party(prefix, shown);
    const auto &sides = origin_.difference.sides;
    for (const int side : {0, 1}) {
      if (const std::string values = valuesOf(*sides[side]); !values.empty())
        made.details.push_back(fmt::format("in {}: {}", nameOf(side), values));
      else if (sides[0]->bytes != sides[1]->bytes)
        made.details.push_back(fmt::format("in {}: {} bytes", nameOf(side), sides[side]->bytes));
    }
    return made;
  }

  /// Equal calls from different places count only within one build, and from the start of a run.
  bool madeOtherCalls() const {
    const auto &sides = origin_.difference.sides;
    return origin_.difference.callsDiffer() ||
           (!runs_[0].start && !differing_.isIncoming() && sides[0]->path != sides[1]->path &&
            std::ranges::is_permutation(places_[0]->snapshot.modules,
                                        places_[1]->snapshot.modules) &&
            stackOf(*sides[0], 0) != stackOf(*sides[1], 1));
  }

  std::string_view receivedTheSame() const {
    return lead_.passedOver.empty()
               ? "had received the same in both runs"
               : "had received the same in both runs, apart from the places below";
  }

  std::string describe(const EventPair &difference, int rank) const {
    const int side = difference.sides[0] ? 0 : 1;
    const Stack &stack = stackOf(difference.any(), side);
    // The call itself often stands in a wrapper that many places share.
    const Stack innermost(stack.begin(), stack.begin() + std::min<std::size_t>(stack.size(), 2));
    return fmt::format("{} on rank {}, from {}", callInfo(difference.any().call).name, rank,
                       diagnosis::pathText(innermost));
  }

  void addPlaces(std::string heading, const std::vector<DifferingPlace> &places,
                 Problem &problem) const {
    constexpr std::size_t mostShown = 4;
    problem.remarks.push_back({std::move(heading)});
    std::set<std::string> seen;
    for (const DifferingPlace &place : places) {
      const std::string where = describe(place.first, place.rank);
      if (!seen.insert(where).second || seen.size() > mostShown)
        continue;
      const auto &[first, second] = place.first.sides;
      const bool isOneNumber = first->bytes <= 8 && !valuesOf(*first).empty();
      problem.remarks.push_back(
          {fmt::format("{}: {}{}", where,
                       isOneNumber ? fmt::format("{} and {}", valuesOf(*first), valuesOf(*second))
                                   : fmt::format("{} bytes", first->bytes),
                       place.times > 1 ? fmt::format(", the first of {}", place.times) : ""),
           1});
    }
    if (seen.size() > mostShown)
      problem.remarks.push_back({fmt::format("and {} more", seen.size() - mostShown), 1});
  }

  void addOtherDifferences(Problem &problem) const {
    if (!lead_.passedOver.empty())
      addPlaces(
          "The runs first differ earlier, in short values that show no sign of having spread:",
          lead_.passedOver, problem);
    if (lead_.lasting)
      problem.remarks.push_back(
          {fmt::format("It may have spread, since {} {}.",
                       lead_.lasting->difference.callsDiffer() ? "the runs' calls part later, at"
                                                               : "other data differs later, in",
                       describe(lead_.lasting->difference, lead_.lasting->rank))});
    if (!lead_.others)
      return;
    if (lead_.others->empty())
      problem.remarks.push_back({"No other place in the logs differs."});
    else
      addPlaces("Later, only short values differ, each from its first call on, as timings do:",
                *lead_.others, problem);
  }

  void addWhatEachDid(Problem &problem) const {
    for (const int side : {0, 1}) {
      if (!origin_.instead[side])
        continue;
      const Event &event = *origin_.instead[side];
      problem.parties.push_back(party(fmt::format("in {}: ", nameOf(side)), event, side));
      if (const auto &other = origin_.instead[1 - side];
          other && other->call == event.call && event.isCollective()) {
        if (other->peer != event.peer)
          problem.parties.back().details.push_back(fmt::format("with root {}", event.peer));
        if (other->tag != event.tag)
          problem.parties.back().details.push_back("with " +
                                                   opName(static_cast<OpCode>(event.tag)));
      }
    }
  }

  Problem reductionOrder() const {
    Problem problem{
        .kind = IncidentKind::ReductionOrder,
        .message = fmt::format("{} gave different results from equal inputs, so the order in "
                               "which the MPI library combines them did it",
                               callInfo(differing_.call).name),
        .parties = {partyWithData("", origin_.input.value_or(differing_))},
        .hint = "reproducible=ordered or reproducible=exact gives both runs the same bits"};
    addDifferentSetups(problem);
    return problem;
  }

  void addDifferentSetups(Problem &problem) const {
    std::array<std::vector<std::string>, 2> setups;
    for (const int side : {0, 1}) {
      const snapshot::Snapshot &run = places_[side]->snapshot;
      if (run.ranks.empty())
        return;
      setups[side] = {run.library,
                      fmt::format("{} node{}", run.nodeCount, run.nodeCount == 1 ? "" : "s")};
      for (const std::string_view setting : splitWords(*run.ranks.front().settings, "\n"))
        setups[side].emplace_back(setting);
    }
    for (const int side : {0, 1}) {
      std::vector<std::string> own = setups[side];
      std::erase_if(own, [&](const std::string &item) {
        return std::ranges::count(setups[1 - side], item) != 0;
      });
      if (!own.empty())
        problem.remarks.push_back(
            {fmt::format("Only {} had {}.", nameOf(side), fmt::join(own, ", "))});
    }
  }

  Problem arrivalOrder() const {
    const std::array<Event, 2> &choices = origin_.arrival->sides;
    Party chooser{.ranks = snapshot::RankSet({origin_.rank}),
                  .activity = std::string(callInfo(choices[0].call).name),
                  .stack = stackOf(choices[0])};
    const bool areOfPeers = choices[0].peer != choices[1].peer || choices[0].tag != choices[1].tag;
    for (const int side : {0, 1}) {
      const Event &choice = choices[side];
      chooser.details.push_back(
          areOfPeers && choice.communicator != 0 && choice.peer >= 0
              ? fmt::format("in {} it took the message from rank {} with tag {}", nameOf(side),
                            choice.peer, choice.tag)
              : fmt::format("in {} it took request {}", nameOf(side), choice.number));
    }
    Problem problem{.kind = IncidentKind::ArrivalOrder,
                    .message = fmt::format("messages reached rank {} in another order at {}, and "
                                           "what it did next differed",
                                           origin_.rank, placeOf(choices[0])),
                    .parties = {chooser},
                    .hint = "keep each message apart until all have come, then use them in the "
                            "order of the ranks"};
    if (madeOtherCalls())
      addWhatEachDid(problem);
    else
      problem.parties.push_back(partyWithData("first passed other data to ", differing_));
    problem.remarks.push_back({fmt::format(
        "It {}. If its code does not depend on that order, the cause lies elsewhere in its code.",
        receivedTheSame())});
    return problem;
  }

  Problem otherInput() const {
    Problem problem{
        .kind = IncidentKind::InputDiffers,
        .message = fmt::format(
            "rank {} {}, but its input to {} differs, so the cause lies in its own code",
            origin_.rank, receivedTheSame(), callInfo(differing_.call).name),
        .parties = {partyWithData("", differing_)},
        .hint = "look for memory that is not initialised, threads, random seeds and files; if the "
                "data is a timing, pass over it with --ignore"};
    if (origin_.previous)
      problem.parties.push_back(party("its last call before that: ", *origin_.previous));
    problem.remarks.push_back(
        {origin_.previous
             ? fmt::format("The difference first shows between {}.", stretchFrom(*origin_.previous))
             : fmt::format("The difference shows at {}, in its first call.", placeOf(differing_))});
    if (origin_.previous && origin_.lastEqualThere)
      problem.remarks.push_back({fmt::format(
          "Data that no call carries may have changed sooner; this place was last equal {} "
          "transfers earlier.",
          differing_.index - origin_.lastEqualThere->index)});
    if (const std::string type = typeName(differing_.element);
        type == "MPI_BYTE" || type == "MPI_CHAR")
      problem.remarks.push_back(
          {"The data is sent as bytes, so the padding of a struct counts too."});
    return problem;
  }

  Problem otherCalls() const {
    Problem problem{.kind = IncidentKind::CallsDiffer,
                    .message = fmt::format("rank {} {}, but then made different calls",
                                           origin_.rank, receivedTheSame()),
                    .hint = "look for a branch on a clock, a file, a setting or a random number"};
    addWhatEachDid(problem);
    if (origin_.previous)
      problem.parties.push_back(party("its last call before that: ", *origin_.previous));
    return problem;
  }

  Problem changedOnTheWay() const {
    return {
        .kind = IncidentKind::InputDiffers,
        .message = fmt::format("rank {} received other data in the two runs, though the same "
                               "was sent",
                               origin_.rank),
        .parties = {partyWithData("", differing_)},
        .hint =
            runs_[0].ignores
                ? "if its sender's place is ignored, ignore this one too"
                : "a buffer may have been used while a call on it was pending; check=2 finds that"};
  }

  const Runs &runs_;
  const std::array<SymbolizedSnapshot *, 2> places_;
  const Lead &lead_;
  const Origin &origin_ = lead_.origin;
  const Event &differing_ = origin_.difference.any();
};

} // namespace

Problem explainLead(const Runs &runs, const std::array<SymbolizedSnapshot *, 2> &places,
                    const Lead &lead) {
  return Explanation(runs, places, lead).problem();
}

} // namespace mpilint::diff
