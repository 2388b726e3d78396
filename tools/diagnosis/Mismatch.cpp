#include "tools/diagnosis/Mismatch.h"

#include "runtime/record/CallText.h"
#include "tools/diagnosis/Parting.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace mpilint::diagnosis {
namespace {

/// The record has no hashes of types, so this is the likeliest call: the one that noticed, unless
/// only a recent call that did not wait shows different types.
CollectiveKey placeOfTypeMismatch(const Snapshot &snapshot, CollectiveKey noticed) {
  const auto all = collectSightings(snapshot);
  if (const auto found = all.find(noticed); found != all.end() && found->second.typesDiffer)
    return noticed;
  CollectiveKey best = noticed;
  std::size_t bestAge = SIZE_MAX;
  for (const auto &[key, seen] : all)
    if (seen.typesDiffer && seen.age < bestAge &&
        (callInfo(seen.first->call).mode != Mode::Blocking || snapshot.withoutBarrier)) {
      best = key;
      bestAge = seen.age;
    }
  return best;
}

/// The members that made one call from one place.
struct Side {
  RankSet ranks;
  const CollectiveCall *call = nullptr;
  const ThreadSnapshot *thread = nullptr;
};

class Explanation {
public:
  Explanation(SymbolizedSnapshot &places, CollectiveKey key) : places_(places), key_(key) {
    for (const RankSnapshot &rank : places.snapshot.ranks)
      if (const auto found = rank.find(key.first, key.second))
        add(rank.rank, found);
  }

  bool empty() const { return sides_.empty(); }

  Problem problem(IncidentKind kind) const {
    const bool isError = kind == IncidentKind::CollectiveMismatch;
    Problem problem{kind, isError ? Severity::Error : Severity::Warning,
                    fmt::format("ranks disagree at collective #{} on {}", key_.second,
                                places_.nameOf(key_.first))};
    for (const auto &[identity, side] : sides_) {
      problem.parties.push_back({side.ranks, identity.first, *identity.second});
      putInPythonTerms(problem.parties.back(), *side.thread);
    }
    std::ranges::stable_sort(problem.parties, {},
                             [](const Party &party) { return party.ranks.front(); });
    // With many sides, such as a root for each rank, the odd ones out matter most.
    if (constexpr std::size_t shownInOrder = 4; problem.parties.size() > shownInOrder)
      std::ranges::stable_sort(problem.parties, {},
                               [](const Party &party) { return party.ranks.size(); });
    problem.mismatch = {key_.first, key_.second};
    return problem;
  }

  /// Only now is it known whether the ranks are at one call, and so whether its arguments matter.
  void addCause(Problem &problem, std::optional<Blame> blame) const {
    const bool isError = problem.severity == Severity::Error;
    const bool hasBranch = blame && blame->evidence != Blame::Evidence::Argument;
    const bool isOutOfStep = callsDiffer() || problem.parting || hasBranch;
    const std::string library = libraryCallsText(problem);
    std::vector<Remark> first;
    for (const std::string &text : {library, threadsText()})
      if (!text.empty())
        first.push_back({text});
    if (!isOutOfStep || (!callsDiffer() && blame && blame->inArms))
      first.push_back({difference(isError)});

    if (isOutOfStep) {
      if (!hasBranch && library.empty())
        problem.hint = "all members must make the same collectives in the same order";
    } else if (!isError) {
      problem.hint = "this MPI tolerates it, but the standard does not allow it";
    } else if (!isOnePlace() && !areRootAndRest()) {
      first.push_back({"The calls come from different places, so they may not be meant for each "
                       "other: one side may have skipped a call."});
    } else if (library.empty()) {
      // One line may start many such calls, and one that is out of turn looks just the same.
      problem.hint = callInfo(sides_.begin()->second.call->call).mode == Mode::Blocking
                         ? "compute the argument from values that all ranks share"
                         : "all ranks must start nonblocking collectives in one order, and with "
                           "matching arguments";
    }
    if (isError)
      addAbsentees(first);
    problem.remarks.insert(problem.remarks.begin(), first.begin(), first.end());
  }

private:
  void add(int rank, RankSnapshot::Found found) {
    const CollectiveCall &call = found.entry->call;
    Side *&side = sideOfEntry_[found.entry];
    if (!side)
      side = &sides_[{describeCall(call), &places_.stackOf(*found.thread, *found.entry)}];
    side->call = &call;
    side->thread = found.thread;
    side->ranks.add(rank);
    if (call.oddSender != CollectiveCall::noRank &&
        (!odd_ || (bytesDiffer(call) && !bytesDiffer(*odd_)))) {
      odd_ = &call;
      oddReceiver_ = rank;
    }
  }

  static bool bytesDiffer(const CollectiveCall &call) {
    return call.values[CollectiveCall::SendBytes] != call.values[CollectiveCall::RecvBytes];
  }

  bool callsDiffer() const {
    std::set<std::pair<Call, std::string>> calls;
    for (const auto &[identity, side] : sides_)
      calls.emplace(callInfo(side.call->call).base,
                    findObjectCall(*identity.second, identity.first).method);
    return calls.size() > 1;
  }

  bool isOnePlace() const {
    return std::ranges::all_of(sides_, [&](const auto &entry) {
      return entry.first.second == sides_.begin()->first.second;
    });
  }

  /// One rank against the rest, with one root, from two lines of one function.
  bool areRootAndRest() const {
    const auto &[one, first] = *sides_.begin();
    const auto &[other, second] = *sides_.rbegin();
    return sides_.size() == 2 && first.call->root != CollectiveCall::noRank &&
           first.call->root == second.call->root &&
           std::min(first.ranks.size(), second.ranks.size()) == 1 &&
           areTwoLinesOfOneFunction(*one.second, *other.second);
  }

  /// Threads take their turns on a communicator in no fixed order, and no branch shows it.
  std::string threadsText() const {
    const Side &one = sides_.begin()->second;
    const Side &other = sides_.rbegin()->second;
    const auto [first, second] = std::minmax(
        one, other, [](const Side &a, const Side &b) { return a.thread->index > b.thread->index; });
    return first.thread->index == 0 || second.thread->index != 0
               ? ""
               : fmt::format(
                     "The call is made by another thread on {}, and by the first thread on {}.",
                     first.ranks.text(), second.ranks.text());
  }

  /// The MPI calls of a library mean little to its user, who made other calls.
  static std::string libraryCallsText(const Problem &problem) {
    constexpr std::size_t mostShown = 4;
    std::map<std::string, RankSet> ranksOfCall;
    for (const Party &party : problem.parties)
      if (const StackFrame *call = libraryCall(party.stack); call && !call->function.empty())
        ranksOfCall[call->function + atPlace(mainFrame(party.stack))].add(party.ranks);
    std::vector<std::string> calls;
    for (const auto &[call, ranks] : ranksOfCall)
      if (calls.size() < mostShown)
        calls.push_back(fmt::format("{} in {}", ranks.text(), call));
    return calls.empty()
               ? ""
               : fmt::format("A library makes these MPI calls: {}.", fmt::join(calls, "; "));
  }

  /// The roles whose values are not the same on all ranks that use them.
  std::vector<std::string> differingArguments(bool isError) const {
    std::map<Role, std::set<std::string>> values;
    std::set<bool> inPlace;
    for (const auto &[identity, side] : sides_) {
      for (const auto &[role, value] : describeArguments(*side.call))
        values[role].insert(value);
      inPlace.insert(side.call->inPlace);
    }
    std::vector<std::string> names;
    for (const auto &[role, seen] : values)
      if (seen.size() > 1)
        names.emplace_back(roleText(role));
    const CallInfo &info = callInfo(sides_.begin()->second.call->call);
    if (!isError && inPlace.size() > 1 && !info.has(Role::Root))
      names.emplace_back("use of MPI_IN_PLACE");
    return names;
  }

  /// On an intercommunicator the roots must differ, so only their effect shows a wrong one.
  bool namesRootThatIsNone() const {
    const auto rootAt = [&](int rank) {
      const RankSnapshot *snapshot = places_.snapshot.rank(rank);
      const auto found = snapshot ? snapshot->find(key_.first, key_.second) : RankSnapshot::Found{};
      return found ? found.entry->call.root : CollectiveCall::noRank;
    };
    return rootAt(odd_->oddSender) == CollectiveCall::rootNearby ||
           rootAt(oddReceiver_) == CollectiveCall::rootNearby;
  }

  std::string difference(bool isError) const {
    if (odd_ && namesRootThatIsNone())
      return "The root differs: one group names a rank of the other that passes MPI_PROC_NULL.";
    if (odd_ && bytesDiffer(*odd_))
      return fmt::format("The counts differ: rank {} sends {} bytes to rank {}, which expects {}.",
                         odd_->oddSender, odd_->values[CollectiveCall::SendBytes], oddReceiver_,
                         odd_->values[CollectiveCall::RecvBytes]);
    const auto names = differingArguments(isError);
    if (odd_ && !isError)
      return fmt::format(
          "The datatypes differ: rank {} sends other basic types than rank {} expects.",
          odd_->oddSender, oddReceiver_);
    if (!names.empty())
      return fmt::format("The {} {}.", fmt::join(names, " and the "),
                         names.size() == 1 ? "differs" : "differ");
    const CallInfo &info = callInfo(sides_.begin()->second.call->call);
    if (info.has(Role::Sources))
      return "An edge is listed by only one of its two ends.";
    if (!isError)
      return "The datatypes hold different basic types.";
    if (info.has(Role::Group))
      return "The members of a group pass different groups.";
    if (info.family == Family::ReduceScatter)
      return "The receive counts differ.";
    return "The counts differ: what is sent is not as much as is expected.";
  }

  /// A call that does not wait can be found wrong before all members have come to it.
  void addAbsentees(std::vector<Remark> &remarks) const {
    const CommunicatorSnapshot *comm = places_.snapshot.communicator(key_.first);
    if (!comm)
      return;
    std::vector<int> absent = comm->allMembers();
    std::erase_if(absent, [&](int member) {
      const RankSnapshot *rank = places_.snapshot.rank(member);
      return !rank || rank->started(key_.first).value_or(key_.second) >= key_.second;
    });
    if (!absent.empty())
      remarks.push_back({fmt::format("Not yet there: {}.", RankSet(absent).text())});
  }

  SymbolizedSnapshot &places_;
  CollectiveKey key_;
  std::map<std::pair<std::string, const Stack *>, Side> sides_;
  std::unordered_map<const HistoryEntry *, Side *> sideOfEntry_;
  const CollectiveCall *odd_ = nullptr;
  int oddReceiver_ = 0;
};

} // namespace

std::optional<Problem> explainMismatch(SnapshotAnalysis &analysis, Incident incident) {
  SymbolizedSnapshot &places = analysis.places;
  std::optional<CollectiveKey> key;
  if (incident.kind == IncidentKind::TypeMismatch)
    key = placeOfTypeMismatch(places.snapshot, {incident.communicator, incident.number});
  else if (const auto found = findMismatch(places.snapshot, incident.communicator))
    key = {found->communicator, found->number};
  if (!key)
    return std::nullopt;
  const Explanation explanation(places, *key);
  if (explanation.empty())
    return std::nullopt;
  std::tie(incident.communicator, incident.number) = *key;
  Problem problem = explanation.problem(incident.kind);
  explanation.addCause(problem, explainParting(analysis, incident, problem));
  return problem;
}

} // namespace mpilint::diagnosis
