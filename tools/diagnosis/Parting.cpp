// Tells where the ranks' call paths first differed, and which branch made them differ.
#include "tools/diagnosis/Parting.h"

#include "runtime/record/CallText.h"
#include "tools/diagnosis/PathGroups.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace mpilint::diagnosis {
namespace {

constexpr std::size_t mostBranches = 3;
constexpr std::size_t mostGroupsShown = 3;
constexpr std::size_t mostRivals = 4;
constexpr std::size_t mostFramesShown = 4;

/// A suspect, and the two groups that were compared to find it.
struct Accusation {
  Suspect suspect;
  std::array<const PathGroup *, 2> groups{};
};

enum class Design : std::uint8_t {
  Intended,  ///< The paths lie in the two arms of one branch.
  Plausible, ///< Or cannot be judged.
  Unintended,
};

/// The frames at which two stacks part, from the outside in; or nulls.
std::array<const StackFrame *, 2> forkOf(const Stack &a, const Stack &b) {
  const auto [inA, inB] = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  if (inA == a.rend() || inB == b.rend() || (inA == a.rbegin() && inA->function != inB->function))
    return {};
  return {&*inA, &*inB};
}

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
  const auto [a, b] = forkOf(*meeting.groups[0].stack, *meeting.groups[1].stack);
  const bool isRoot = meeting.rooted && meeting.groups.size() == 2 &&
                      meeting.groups[0].ranks.size() == 1 && a != nullptr &&
                      a->function == b->function &&
                      meeting.groups[0].stack->size() == meeting.groups[1].stack->size();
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

enum class Standard : std::uint8_t {
  None,       ///< The fault does not come from ranks that parted.
  Proof,      ///< It may, but most such faults have other causes.
  CountsOnly, ///< The ranks have moved on, so their paths tell nothing.
  Any,
};

Standard standardFor(IncidentKind kind) {
  switch (kind) {
  case IncidentKind::CollectiveMismatch:
  case IncidentKind::TypeMismatch:
  case IncidentKind::SlippedCollective:
  case IncidentKind::Deadlock:
  case IncidentKind::LikelyDeadlock:
  case IncidentKind::ReliesOnBuffering:
  case IncidentKind::LateRank:
    return Standard::Any;
  case IncidentKind::FreeOrder:
    return Standard::CountsOnly;
  case IncidentKind::MpiError:
  case IncidentKind::Signal:
  case IncidentKind::Sanitizer:
  case IncidentKind::UncaughtException:
  case IncidentKind::MissingFinalize:
  case IncidentKind::Killed:
    return Standard::Proof;
  default:
    return Standard::None;
  }
}

/// As the root of a broadcast and the other ranks do, from the two arms of a branch.
bool makeSameCall(SymbolizedSnapshot &places, const Meeting &meeting, const PathGroup &a,
                  const PathGroup &b) {
  const auto callOf = [&](const PathGroup &group) {
    const RankSnapshot::Found found =
        places.snapshot.rank(group.ranks.front())->find(meeting.communicator, meeting.number);
    return found ? describeCall(found.entry->call) : "";
  };
  return a.arrived && b.arrived && areOppositeArms(a.side.steps, b.side.steps) &&
         callOf(a) == callOf(b);
}

/// Compares the first group with the largest others, and keeps the comparison that tells most.
std::vector<Accusation> accuse(SymbolizedSnapshot &places, const Meeting &meeting,
                               Standard standard) {
  std::vector<const PathGroup *> rivals;
  for (const PathGroup &group : meeting.groups)
    rivals.push_back(&group);
  // The branch between two such groups is innocent where a third has gone astray.
  const auto isTwin = [&](const PathGroup *group) {
    return makeSameCall(places, meeting, *rivals.front(), *group);
  };
  if (rivals.size() > 2 &&
      std::ranges::any_of(rivals | std::views::drop(1) | std::views::take(mostRivals), isTwin))
    rivals.erase(rivals.begin());
  if (rivals.empty())
    return {};
  const PathGroup *first = rivals.front();
  rivals.erase(rivals.begin());
  std::ranges::stable_sort(rivals, std::greater(),
                           [](const PathGroup *group) { return group->ranks.size(); });
  std::vector<Accusation> best;
  for (const PathGroup *rival : rivals | std::views::take(mostRivals)) {
    std::array sides{first->side, rival->side};
    if (standard == Standard::CountsOnly)
      sides = {RankPath{{}, first->side.trail}, RankPath{{}, rival->side.trail}};
    // A rank that is still computing may yet arrive, so where it is proves nothing.
    const bool isStuck = first->arrived && first->inMpi && rival->inMpi;
    const bool needsProof = standard == Standard::Proof || (standard == Standard::Any && !isStuck);
    std::vector<Accusation> found;
    for (const Suspect &suspect : findSuspects(sides, places.siteTables()))
      if (!needsProof || suspect.isProven() ||
          (suspect.passed && suspect.side == 0 && first->arrived))
        found.push_back({suspect, {first, rival}});
    if (!found.empty() &&
        (best.empty() || found.front().suspect.score > best.front().suspect.score))
      best = std::move(found);
  }
  return best;
}

std::string evidenceText(const Accusation &accusation) {
  const Suspect &suspect = accusation.suspect;
  const std::string own = accusation.groups[suspect.side]->ranks.text();
  const std::string other = accusation.groups[1 - suspect.side]->ranks.text();
  switch (suspect.evidence) {
  case Suspect::Evidence::Diverged:
  case Suspect::Evidence::Separates:
    return fmt::format("went one way on {} and the other way on {}", own, other);
  case Suspect::Evidence::Left:
    return fmt::format("took its error exit on {} and not on {}", own, other);
  case Suspect::Evidence::Guards:
    return fmt::format("led {} to the call, and may have turned {} away", own, other);
  case Suspect::Evidence::Orders:
    return fmt::format("repeats an indirect call that led {} and {} to different functions", own,
                       other);
  }
  return {};
}

Remark branchRemark(const Accusation &accusation) {
  const Suspect &suspect = accusation.suspect;
  const StackFrame place{suspect.routine->name, fileOf(*suspect.table, *suspect.routine),
                         static_cast<int>(suspect.branch->line)};
  return {
      fmt::format("branch {} in {} {}", placeText(place), place.function, evidenceText(accusation)),
      1, place};
}

/// From the call out to the function in which this stack and the other part.
std::string pathText(const Stack &stack, const Stack &other) {
  const auto parted = std::mismatch(stack.rbegin(), stack.rend(), other.rbegin(), other.rend());
  const auto length = static_cast<std::size_t>(std::max<std::ptrdiff_t>(
      stack.rend() - parted.first, std::min<std::ptrdiff_t>(std::ssize(stack), 1)));
  std::vector<std::string> frames;
  for (std::size_t i = 0; i < length; ++i) {
    if (length <= mostFramesShown || i < mostFramesShown / 2 || length - i <= mostFramesShown / 2)
      frames.push_back(fmt::format("{} {}", stack[i].function, placeText(stack[i])));
    else if (frames.back() != "...")
      frames.emplace_back("...");
  }
  return frames.empty() ? "an unknown place" : fmt::format("{}", fmt::join(frames, " < "));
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
                                   pathText(*group.stack, *other.stack)),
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
  if (a == nullptr || !first.side.steps.empty() || !second.side.steps.empty() || !second.inMpi ||
      (*a == mainFrame(*first.stack) && *b == mainFrame(*second.stack)))
    return;
  remarks.push_back({"Where the ranks parted:"});
  for (const auto &[group, frame] : {std::pair(&first, a), std::pair(&second, b)})
    remarks.push_back(
        {fmt::format("{} came by {} {}", group->ranks.text(), frame->function, placeText(*frame)),
         1, *frame});
}

std::string headingAtFault(const Meeting &fault, const Accusation &first) {
  if (!first.groups[0]->arrived || !first.groups[1]->arrived)
    return "Where the ranks parted:";
  if (first.groups[0]->stack == first.groups[1]->stack)
    return "The ranks came by the same call path, but on the way:";
  return fmt::format("The ranks first parted at this collective, #{}:", fault.number);
}

} // namespace

void explainParting(SymbolizedSnapshot &places, const Incident &incident, Problem &problem) {
  const Standard standard = standardFor(incident.kind);
  if (standard == Standard::None)
    return;
  const Meeting fault = meetingAtFault(places, incident, problem.parties);
  const std::vector<Meeting> saved = savedMeetings(places);
  const Meeting *parting = firstParting(places.snapshot, saved, fault);
  const bool isSlip = incident.kind == IncidentKind::SlippedCollective;

  // A swap begins in the two arms of a branch, which otherwise looks intended.
  if (isSlip && parting == nullptr)
    for (const Meeting &meeting : saved)
      if (meeting.communicator == fault.communicator && meeting.number < fault.number)
        parting = &meeting;

  std::vector<Accusation> accusations;
  if (parting != nullptr) {
    tellParting(places, *parting, fault, isSlip, problem.remarks);
    accusations = accuse(places, *parting, Standard::Any);
  }
  // After a slip the ranks have gone on, and their counts no longer belong to this collective.
  if (!isSlip || parting == nullptr) {
    const bool explained = !accusations.empty();
    const std::vector<Accusation> late = accuse(places, fault, standard);
    if (parting == nullptr && !late.empty())
      problem.remarks.push_back({headingAtFault(fault, late.front())});
    else if (parting == nullptr && standard == Standard::Any && fault.communicator != 0)
      tellFork(fault, problem.remarks);
    if (explained && !late.empty() && late.front().suspect.isProven())
      accusations.insert(accusations.begin() + std::min(std::ssize(accusations), std::ptrdiff_t{2}),
                         late.front());
    else if (!explained)
      accusations = late;
  }

  std::set<StackFrame> told;
  for (const Accusation &accusation : accusations)
    if (Remark remark = branchRemark(accusation);
        told.size() < mostBranches && told.insert(remark.place).second)
      problem.remarks.push_back(std::move(remark));
}

Problem explainSlip(SymbolizedSnapshot &places, const Incident &incident) {
  Problem problem{incident.kind, Severity::Warning,
                  fmt::format("collectives on {} have slipped: #{} pairs unrelated calls",
                              places.nameOf(incident.communicator), incident.number)};
  problem.hint = "The arguments match, so MPI goes on, but it combines the wrong values.";
  for (const PathGroup &group : meetingAtFault(places, incident, {}).groups) {
    const RankSnapshot &rank = *places.snapshot.rank(group.ranks.front());
    if (const RankSnapshot::Found found = rank.find(incident.communicator, incident.number))
      problem.parties.push_back({group.ranks, describeCall(found.entry->call), *group.stack});
  }
  return problem;
}

} // namespace mpilint::diagnosis
