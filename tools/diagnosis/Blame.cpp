// Words what is known of a guilty branch, and no more than that.
#include "tools/diagnosis/Blame.h"

#include <algorithm>
#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

using Branch = SiteTable::Branch;
using Evidence = Blame::Evidence;

class BlameWriter {
public:
  BlameWriter(SymbolizedSnapshot &places, const Accusation &accusation, Problem &problem)
      : places_(places), blame_(accusation.blame), own_(*accusation.groups[blame_.side]),
        other_(*accusation.groups[1 - blame_.side]), problem_(problem) {}

  void tellBranches() {
    const Suspect &first = blame_.suspects.front();
    const std::string own = own_.ranks.text();
    const std::string other = other_.ranks.text();
    switch (blame_.evidence) {
    case Evidence::Left:
      return add(first, fmt::format("took its error exit on {} and not on {}", own, other));
    case Evidence::Orders:
      return add(first,
                 fmt::format("repeats an indirect call that led {} and {} to different functions",
                             own, other));
    case Evidence::Guards:
      return tellGuards();
    case Evidence::Diverged:
    case Evidence::Argument:
    case Evidence::Coincides:
      break;
    }
    const std::string outcome =
        fmt::format("went one way on {} and the other way on {}", own, other);
    if (!tellFlag(first, own_, other_) && !tellFlag(first, other_, own_))
      return add(first, outcome);
    const StackFrame reader = placeOf(first);
    problem_.remarks.push_back({fmt::format("the condition at {} in {} reads that flag, and {}",
                                            placeText(reader), reader.function, outcome),
                                1, reader});
  }

  std::string hint(const Meeting &meeting) {
    if (blame_.evidence == Evidence::Left)
      return "let all ranks know of the error before any leaves, or end the job with MPI_Abort";
    if (blame_.evidence == Evidence::Orders)
      return "go through the objects in an order that is the same on all ranks";
    if (blame_.evidence >= Evidence::Argument)
      return "";
    if (own_.side.standing == Standing::Blocked)
      return "ranks that exchange messages must agree on whether they do";
    if (const std::string group = communicatorOfSide(meeting); !group.empty()) {
      problem_.remarks.push_back(
          {fmt::format("Those that make the call, {}, are exactly the members of {}.",
                       own_.ranks.text(), group)});
      return "if the call is meant for those ranks alone, pass their communicator; otherwise all "
             "ranks must make it";
    }
    if (blame_.inArms)
      return "all ranks must take the same arm, or both arms must make the same collectives with "
             "the same arguments";
    return "all members must make the same collectives in the same order: agree on the condition "
           "with an MPI_Allreduce, or move the call out of the branch";
  }

private:
  StackFrame placeOf(const Suspect &suspect) {
    return places_.placeIn(*suspect.table, *suspect.routine, suspect.branch->line);
  }

  void add(const Suspect &suspect, const std::string &evidence) {
    add("", placeOf(suspect), evidence, Remark::Kind::Branch);
  }

  void add(std::string_view lead, const StackFrame &place, const std::string &evidence,
           Remark::Kind kind) {
    problem_.remarks.push_back(
        {fmt::format("{}branch {} in {} {}", lead, placeText(place), place.function, evidence), 1,
         place, kind});
  }

  void tellGuards() {
    constexpr std::size_t mostCandidates = 3;
    Stack lines;
    for (const Suspect &suspect : blame_.suspects)
      if (StackFrame place = placeOf(suspect); std::ranges::count(lines, place) == 0)
        lines.push_back(std::move(place));
    const std::string deed = fmt::format("led {} to the call and turned {} away", own_.ranks.text(),
                                         other_.ranks.text());
    if (lines.size() == 1) {
      add("", lines[0], deed, Remark::Kind::Branch);
    } else if (lines.size() <= mostCandidates) {
      add("either ", lines[0], deed + ",", Remark::Kind::Candidate);
      for (const StackFrame &line : std::span(lines).subspan(1))
        add("or ", line, &line == &lines.back() ? "did; the record does not tell which" : "did,",
            Remark::Kind::Candidate);
    } else {
      const std::size_t level = std::ranges::min(blame_.suspects, {}, &Suspect::level).level;
      const PathFrame &step = own_.side.steps[level];
      const StackFrame call = places_.placeIn(*step.table, *step.routine, step.line());
      problem_.remarks.push_back(
          {fmt::format("one of {} conditions on the way through {} in {} {}; the record does not "
                       "tell which",
                       lines.size(), placeText(call), call.function, deed),
           1, call});
    }
  }

  /// A condition that only reads a flag is less to blame than the one that set it just before.
  bool tellFlag(const Suspect &reader, const PathGroup &setters, const PathGroup &others) {
    const unsigned tag = reader.branch->flags >> Branch::tagShift;
    const Trail *trail = setters.side.trail;
    const BranchCount *read = findCount(trail, reader.id());
    if (tag == 0 || read == nullptr || others.side.trail == nullptr)
      return false;
    for (const Suspect &setter : countedBranches(trail, places_.siteTables())) {
      if (!setter.has(Branch::SetsFlag) || setter.branch->flags >> Branch::tagShift != tag)
        continue;
      const BranchCount *set = findCount(trail, setter.id());
      const BranchCount *elsewhere = findCount(others.side.trail, setter.id());
      if (!isRecent(trail, set) || static_cast<std::int32_t>(read->tick - set->tick) < 0 ||
          (elsewhere != nullptr && elsewhere->evaluations >= set->evaluations) ||
          isLost(setter, *others.side.trail) || placeOf(setter) == placeOf(reader) ||
          placeOf(setter).inLibrary)
        continue;
      add(setter,
          fmt::format("set a flag on {} and not on {}", setters.ranks.text(), others.ranks.text()));
      return true;
    }
    return false;
  }

  std::string communicatorOfSide(const Meeting &meeting) {
    const Snapshot &snapshot = places_.snapshot;
    if (!own_.arrived || own_.ranks.size() < 2)
      return "";
    for (const RankSnapshot::Progress &each : snapshot.rank(own_.ranks.front())->progress)
      if (const CommunicatorSnapshot *comm = snapshot.communicator(each.communicator);
          comm != nullptr && each.communicator != meeting.communicator &&
          comm->madeBy != Call::Comm_split_type && comm->members->size() == own_.ranks.size() &&
          RankSet(*comm->members) == own_.ranks)
        return places_.nameOf(each.communicator);
    return "";
  }

  SymbolizedSnapshot &places_;
  const Blame &blame_;
  const PathGroup &own_;
  const PathGroup &other_;
  Problem &problem_;
};

} // namespace

void tellBlame(SymbolizedSnapshot &places, const Meeting &meeting, const Accusation &accusation,
               Problem &problem) {
  BlameWriter writer(places, accusation, problem);
  writer.tellBranches();
  if (problem.hint.empty())
    problem.hint = writer.hint(meeting);
}

} // namespace mpilint::diagnosis
