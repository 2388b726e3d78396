// Tells where the ranks' call paths first differed, and which branch made them differ.
#include "tools/diagnosis/Parting.h"

#include "runtime/record/CallText.h"
#include "tools/diagnosis/Blame.h"
#include "tools/diagnosis/Failures.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace mpilint::diagnosis {
namespace {

constexpr std::size_t mostGroupsShown = 3;
constexpr std::size_t mostRivals = 4;

enum class Design : std::uint8_t {
  Intended,  ///< The paths lie in the two arms of one branch.
  Plausible, ///< Or cannot be judged.
  Unintended,
};

std::int32_t rootAt(const Snapshot &snapshot, const Meeting &meeting, const PathGroup &group) {
  const auto found = snapshot.rank(group.ranks.front())->find(meeting.communicator, meeting.number);
  return found ? found.entry->call.root : CollectiveCall::noRank;
}

/// Whether, at the fault, a rank is on the path that others had at that meeting.
bool comesLateToFault(const Snapshot &snapshot, const Meeting &meeting, const Meeting &fault) {
  for (const PathGroup &now : fault.groups)
    for (const PathGroup &then : meeting.groups)
      if (now.stack == then.stack && !now.stack->empty() && now.inMpi &&
          !then.ranks.contains(now.ranks.front()) &&
          (!now.arrived || rootAt(snapshot, fault, now) == rootAt(snapshot, meeting, then)))
        return true;
  return false;
}

/// Without the plugin there are no branches to judge by, only what the ranks did next.
Design designOfUnwound(const Snapshot &snapshot, const Meeting &meeting, const Meeting &fault) {
  const Sequel &sequel = *meeting.sequel;
  if (sequel.rejoined)
    return Design::Intended;
  if (sequel.cameLate || (!sequel.followed && comesLateToFault(snapshot, meeting, fault)))
    return Design::Unintended;
  // One rank against the rest, from two lines of one function: so a root is written.
  const bool isRoot = meeting.rooted && meeting.groups.size() == 2 &&
                      meeting.groups[0].ranks.size() == 1 &&
                      areTwoLinesOfOneFunction(*meeting.groups[0].stack, *meeting.groups[1].stack);
  return isRoot ? Design::Intended : Design::Plausible;
}

Design designOf(const Meeting &meeting) {
  Design worst = Design::Intended;
  const PathGroup &first = meeting.groups.front();
  for (const PathGroup &other :
       meeting.groups | std::views::drop(1) | std::views::take(mostRivals)) {
    const std::vector<PathFrame> &a = first.side.steps;
    const std::vector<PathFrame> &b = other.side.steps;
    // The optimiser may have copied a call.
    if (first.stack == other.stack || areOppositeArms(a, b))
      continue;
    const bool plausible = a.empty() || b.empty() || areAlternatives(a, b);
    worst = std::max(worst, plausible ? Design::Plausible : Design::Unintended);
  }
  return meeting.rooted ? std::min(worst, Design::Plausible) : worst;
}

/// The earliest parting that the author cannot have meant, with the doubtful ones that lead
/// straight up to it or to the fault. Another communicator's counts only if this one has none.
const Meeting *firstParting(const Snapshot &snapshot, const std::vector<Meeting> &saved,
                            const Meeting &fault) {
  const Meeting *first = nullptr;
  const Meeting *elsewhere = nullptr;
  std::uint64_t next = fault.number;
  for (const Meeting &meeting : saved | std::views::reverse) {
    const bool here = meeting.communicator == fault.communicator;
    if (here && meeting.number >= fault.number)
      continue;
    const Design design =
        meeting.sequel ? designOfUnwound(snapshot, meeting, fault) : designOf(meeting);
    if (!here) {
      elsewhere = design == Design::Unintended ? &meeting : elsewhere;
    } else if (design == Design::Unintended ||
               (design == Design::Plausible && meeting.number + 1 == next)) {
      first = &meeting;
      next = meeting.number;
    }
  }
  return first != nullptr ? first : elsewhere;
}

bool isStandstill(IncidentKind kind) {
  return kind == IncidentKind::CollectiveMismatch || kind == IncidentKind::TypeMismatch ||
         kind == IncidentKind::SlippedCollective || kind == IncidentKind::Deadlock ||
         kind == IncidentKind::LikelyDeadlock || kind == IncidentKind::ReliesOnBuffering ||
         kind == IncidentKind::LateRank;
}

CollectiveMark markOf(const Meeting &meeting) {
  CollectiveMark mark{meeting.communicator, meeting.number};
  for (const PathGroup &group : meeting.groups)
    if (group.arrived)
      mark.paths.emplace_back(group.ranks, *group.stack);
  return mark;
}

void tellParting(SymbolizedSnapshot &places, const Meeting &parting, const Meeting &fault,
                 bool faultCompleted, std::vector<Remark> &remarks) {
  if (parting.communicator == fault.communicator) {
    const std::uint64_t count = fault.number - parting.number + (faultCompleted ? 1 : 0);
    remarks.push_back(
        {fmt::format("The ranks first parted at #{}, so the {} suspect:", parting.number,
                     count == 1 ? "result of 1 collective is"
                                : fmt::format("results of {} collectives are", count))});
  } else {
    remarks.push_back({fmt::format("The ranks parted earlier, at #{} on {}, so its results from "
                                   "there on are suspect:",
                                   parting.number, places.nameOf(parting.communicator))});
  }
  for (const PathGroup &group : parting.groups | std::views::take(mostGroupsShown)) {
    const PathGroup &other = parting.groups[&group == parting.groups.data() ? 1 : 0];
    const StackFrame *fork = parting.sequel ? forkOf(*group.stack, *other.stack)[0] : nullptr;
    remarks.push_back({fmt::format("{} called it from {}", group.ranks.text(),
                                   pathText(pathUpToFork(*group.stack, *other.stack))),
                       1, fork != nullptr ? *fork : StackFrame{}});
  }
}

/// Where no branch is known: the two lines, unless the stacks have shown them already.
void tellFork(const Meeting &fault, std::vector<Remark> &remarks) {
  if (fault.groups.size() < 2)
    return;
  const PathGroup &first = fault.groups.front();
  const auto rest = fault.groups | std::views::drop(1);
  const PathGroup &second = *std::ranges::max_element(
      rest, {}, [](const PathGroup &group) { return group.ranks.size(); });
  const auto [a, b] = forkOf(*first.stack, *second.stack);
  if (a == nullptr || a->line == 0 || !first.side.steps.empty() || !second.side.steps.empty() ||
      !second.inMpi || (*a == mainFrame(*first.stack) && *b == mainFrame(*second.stack)))
    return;
  remarks.push_back({"Where the ranks parted:"});
  for (const auto &[group, frame] : {std::pair(&first, a), std::pair(&second, b)})
    remarks.push_back(
        {fmt::format("{} came by {} {}", group->ranks.text(), frame->function, placeText(*frame)),
         1, *frame});
}

void tellHeading(const Meeting &fault, const Accusation &accusation, Problem &problem) {
  const auto [a, b] = accusation.groups;
  if (!a->arrived || !b->arrived) {
    problem.remarks.push_back({"Where the ranks parted:"});
  } else if (a->stack == b->stack) {
    problem.remarks.push_back({"The ranks came by the same call path, but on the way:"});
  } else {
    problem.remarks.push_back(
        {fmt::format("The ranks first parted at this collective, #{}:", fault.number)});
    problem.parting = markOf(fault);
  }
}

} // namespace

std::optional<Blame> explainParting(SnapshotAnalysis &analysis, const Incident &incident,
                                    Problem &problem) {
  SymbolizedSnapshot &places = analysis.places;
  const bool isFreeOrder = incident.kind == IncidentKind::FreeOrder;
  if (!isStandstill(incident.kind) && !isCrash(incident.kind) && !isFreeOrder)
    return std::nullopt;
  const Meeting fault = meetingAtFault(places, incident, problem.parties);
  const std::vector<Meeting> saved = savedMeetings(places);
  const Meeting *parting = firstParting(places.snapshot, saved, fault);
  const bool isSlip = incident.kind == IncidentKind::SlippedCollective;

  // A swap begins in the two arms of a branch, which otherwise looks intended.
  if (isSlip && parting == nullptr)
    for (const Meeting &meeting : saved)
      if (meeting.communicator == fault.communicator && meeting.number < fault.number)
        parting = &meeting;

  // Once the ranks are out of step, whatever branch differs later is a consequence.
  std::optional<Accusation> accusation;
  if (parting != nullptr) {
    tellParting(places, *parting, fault, isSlip, problem.remarks);
    problem.parting = markOf(*parting);
    accusation = accuse(analysis, *parting, isSlip);
  } else {
    accusation = isFreeOrder ? accuseOfKeeping(places, fault, problem.parties)
                             : accuse(analysis, fault, isSlip);
    if (accusation)
      tellHeading(fault, *accusation, problem);
    else if (isStandstill(incident.kind) && fault.communicator != 0)
      tellFork(fault, problem.remarks);
  }

  if ((accusation || parting != nullptr) && isStandstill(incident.kind)) {
    std::erase_if(problem.remarks,
                  [](const Remark &remark) { return remark.kind == Remark::Kind::Pattern; });
    problem.hint.clear();
  }
  if (!accusation)
    return std::nullopt;
  tellBlame(places, parting != nullptr ? *parting : fault, *accusation, problem);
  return accusation->blame;
}

Problem explainSlip(SymbolizedSnapshot &places, const Incident &incident) {
  Problem problem{incident.kind, Severity::Warning,
                  fmt::format("collectives on {} have slipped: #{} pairs unrelated calls",
                              places.nameOf(incident.communicator), incident.number)};
  problem.remarks.push_back(
      {"The arguments match, so MPI goes on, but it combines the wrong values."});
  for (const PathGroup &group : meetingAtFault(places, incident, {}).groups) {
    const RankSnapshot &rank = *places.snapshot.rank(group.ranks.front());
    if (const RankSnapshot::Found found = rank.find(incident.communicator, incident.number))
      problem.parties.push_back({group.ranks, describeCall(found.entry->call), *group.stack});
  }
  return problem;
}

} // namespace mpilint::diagnosis
