#include "tools/prediction/Judge.h"

#include "runtime/paths/Decode.h"
#include "runtime/paths/SiteTables.h"
#include "tools/diagnosis/Symbols.h"
#include "tools/diagnosis/Text.h"
#include "tools/prediction/Evidence.h"
#include "tools/prediction/Operands.h"

#include <fmt/format.h>
#include <memory>
#include <utility>

namespace mpilint::diagnosis {
namespace {

using GuardRef = GuardTables::GuardRef;
using Side = GuardTable::Side;
using Finding = GuardEvidence::Verdict;

bool has(const Side &side, Side::Flag flag) { return (side.flags & flag) != 0; }

/// Whether all members made the same collectives under the guard, as far as they can tell.
bool isComparable(const Observation &observation) {
  return observation.ranks == observation.members &&
         (!observation.collectivesDiffer || observation.hasSlept || observation.key.wasPassed);
}

bool operandsDiffer(const Observation &observation) {
  return observation.first.differs() || observation.last.differs() ||
         (observation.operandsDiffer && !observation.collectivesDiffer);
}

/// The ranks began a loop in step, and later met from different rounds of it. So they have taken
/// different ways at its branch already, as in blocks of different sizes over the same total.
bool areOutOfStep(const Observation &observation) {
  return observation.roundsDiffer && (!observation.firstRoundsDiffer || observation.hasSlept);
}

std::unordered_set<std::uint32_t> idsIn(const Observations &seen) {
  std::unordered_set<std::uint32_t> ids;
  for (const auto &[key, observation] : seen.byKey)
    ids.insert({key.guard, key.comparison});
  return ids;
}

/// Why a guard whose values differed cannot part the ranks. Empty if it can.
using Reason = std::string_view;
constexpr Reason suppressed = "it is suppressed";

class Judge {
public:
  Judge(const Observations &seen, const Suppressions &suppressions)
      : seen_(seen), suppressions_(suppressions), tables_(idsIn(seen)) {
    for (const std::string &module : seen.modules)
      tables_.addModule(module);
    for (const auto &[key, observation] : seen.byKey)
      if (!key.wasPassed)
        groups_[key.guard].insert(key.group);
  }

  std::vector<GuardEvidence> judgeAll() {
    std::vector<GuardEvidence> all;
    for (const auto &[key, observation] : seen_.byKey) {
      const GuardRef *guard = tables_.findGuard(key.guard);
      const GuardTables::ComparisonRef *source = tables_.findComparison(key.comparison);
      if (!guard || !source || (key.wasPassed && !leftOutCollective(*guard, observation)))
        continue;
      GuardEvidence &evidence = all.emplace_back();
      evidence.branch = placeIn(*guard, guard->guard->line);
      evidence.column = guard->guard->column;
      if (isComparable(observation) && !operandsDiffer(observation))
        continue;
      const Operands operands(*source, observation);
      evidence.reason = judge(*guard, observation, operands, evidence);
      evidence.verdict = evidence.reason.empty() ? Finding::Lucky : Finding::Harmless;
      evidence.values = operands.valueLines();
      evidence.comparison = {"", source->table->texts[source->comparison->file],
                             static_cast<int>(source->comparison->line)};
    }
    mergeByLine(all, false);
    return all;
  }

private:
  static StackFrame placeIn(const GuardRef &guard, std::uint32_t line) {
    return {guard.text(guard.routine->name), guard.text(guard.routine->file),
            static_cast<int>(line)};
  }

  bool isSuppressed(const StackFrame &frame) const {
    return matches(suppressions_, IncidentKind::LatentDivergence, {frame});
  }

  Reason judge(const GuardRef &guard, const Observation &observation, const Operands &operands,
               GuardEvidence &evidence) {
    if (!isComparable(observation) || areOutOfStep(observation))
      return "the ranks took different ways here, and still made the same collectives";
    if (!operands.canChangeOutcome())
      return "only a marker or a change of sign would take the other way";
    if (isSuppressed(evidence.branch))
      return suppressed;
    return observation.key.wasPassed ? judgePassed(guard, observation, operands, evidence)
                                     : judgeOpen(guard, observation, operands, evidence);
  }

  /// A collective of all ranks, on the side that none took. Since it never ran, its communicator
  /// must be plain from the source, or the program must have no other kind, or the side must end
  /// the job: ranks that meet before they stop are meant to be all.
  std::optional<SureCollective> leftOutCollective(const GuardRef &guard,
                                                  const Observation &observation) const {
    const Side &own = guard.guard->sides[observation.key.way];
    const Side &other = guard.guard->sides[!observation.key.way];
    std::optional<SureCollective> sure = tables_.sureCollectiveOf(guard, other);
    if (!sure || groups_.contains(observation.key.guard))
      return std::nullopt;
    const bool stops = tables_.endsJob(guard, other);
    if (!sure->isOnWorld && !stops && (tables_.mentionsSelf() || seen_.sawSmallerCommunicator))
      return std::nullopt;
    // The ranks may yet come to it: in a later round of a loop, or under a second test.
    const bool comesLater = (has(own, Side::Repeats) && !has(other, Side::Repeats)) ||
                            tables_.prospectsOf(guard, own.possible).families != 0;
    return comesLater && !has(other, Side::Fails) && !stops ? std::nullopt : sure;
  }

  Reason judgePassed(const GuardRef &guard, const Observation &observation,
                     const Operands &operands, GuardEvidence &evidence) const {
    const SureCollective sure = *leftOutCollective(guard, observation);
    const GuardTable::Step &step = guard.step(sure.step);
    evidence.call = placeIn(guard, step.line);
    evidence.message =
        fmt::format("the ranks all stayed out of {} only by luck", symbolText(sure.name));
    evidence.consequence = fmt::format(
        "A rank on which {} would call {} ({}) without the others, and the job would hang.",
        operands.condition(), symbolText(guard.text(step.symbol)), placeText(evidence.call));
    return (step.flags & GuardTable::Step::Ignored) != 0 ? suppressed : "";
  }

  /// The call in the guard's function that led to the first collective.
  struct Way {
    std::vector<std::uint32_t> steps; ///< Those on its line; empty if the path is not known.
    std::string callee;
    bool isSuppressed = false;
  };

  Way wayOf(const GuardRef &guard, const Observation &observation) {
    Way way{{}, std::string(callInfo(observation.call).name)};
    const auto path = seen_.paths.find(observation.path);
    if (path == seen_.paths.end())
      return way;
    for (const std::string &module : seen_.modules)
      sites_.addModule(module);
    const std::vector<SourceFrame> frames = decode({path->second}, sites_);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      way.isSuppressed |=
          isSuppressed({frames[i].function, frames[i].file, static_cast<int>(frames[i].line)});
      if (!way.steps.empty() || frames[i].function != guard.text(guard.routine->name))
        continue;
      for (const std::uint32_t step : allStepsOf(guard.guard->sides[observation.key.way]))
        if (guard.step(step).line == frames[i].line)
          way.steps.push_back(step);
      for (const std::uint32_t &step : way.steps) {
        const Prospects prospects = tables_.prospectsOf(guard, {&step, 1});
        if (guard.step(step).symbol != 0 && (prospects.families != 0 || prospects.leavesTables))
          way.callee = symbolText(guard.text(guard.step(step).symbol));
        way.isSuppressed |= (guard.step(step).flags & GuardTable::Step::Ignored) != 0;
      }
      if (!way.steps.empty() && i > 0 && !frames[i - 1].gapBelow)
        way.callee = frames[i - 1].function;
    }
    return way;
  }

  /// Whether the other side may make the same collectives. In doubt, it may.
  bool isBalanced(const GuardRef &guard, const Observation &observation, const Way &way) const {
    const Side &own = guard.guard->sides[observation.key.way];
    const Side &other = guard.guard->sides[!observation.key.way];
    if (has(other, Side::Repeats) && !has(own, Side::Repeats))
      return true;
    if (const auto theirs = tables_.sequenceOf(guard, other))
      if (const auto ours = tables_.sequenceOf(guard, own); ours && !ours->empty())
        return ours == theirs;
    const auto mayMake = [&](std::span<const std::uint32_t> steps, std::uint32_t families) {
      const Prospects prospects = tables_.prospectsOf(guard, steps);
      return prospects.leavesTables || (families & ~prospects.families) == 0;
    };
    std::vector<std::uint32_t> steps = allStepsOf(other);
    if (!mayMake(steps, observation.families))
      return false;
    // A call that both sides make beside that one, such as a clean-up, cannot stand in for it.
    std::set<std::uint32_t> shared;
    for (const std::uint32_t step : way.steps.empty() ? way.steps : allStepsOf(own))
      shared.insert(guard.step(step).symbol);
    shared.erase(0);
    for (const std::uint32_t step : way.steps)
      shared.erase(guard.step(step).symbol);
    std::erase_if(steps,
                  [&](std::uint32_t step) { return shared.contains(guard.step(step).symbol); });
    return mayMake(steps, 1U << static_cast<unsigned>(callInfo(observation.call).family));
  }

  Reason judgeOpen(const GuardRef &guard, const Observation &observation, const Operands &operands,
                   GuardEvidence &evidence) {
    const Side &own = guard.guard->sides[observation.key.way];
    const Side &other = guard.guard->sides[!observation.key.way];
    const std::optional<SureCollective> instead = tables_.sureCollectiveOf(guard, other);
    const bool walksCommunicators = has(own, Side::Repeats) &&
                                    groups_[observation.key.guard].size() > 1 &&
                                    std::cmp_less(observation.members, seen_.worldSize);
    if (observation.choseMembers)
      return "the same test may have chosen the communicator's members";
    if (walksCommunicators)
      return "the loop goes through each rank's own communicators";
    if (tables_.endsJob(guard, other) && !instead)
      return "the other side ends the job";
    const Way way = wayOf(guard, observation);
    if (way.isSuppressed)
      return suppressed;
    if (isBalanced(guard, observation, way))
      return "the other side may make the same collectives";

    evidence.call =
        placeIn(guard, way.steps.empty() ? guard.guard->line : guard.step(way.steps[0]).line);
    const std::string skipped = way.steps.empty()
                                    ? way.callee
                                    : fmt::format("{} ({})", way.callee, placeText(evidence.call));
    std::string deed = "skip " + skipped;
    if (instead && instead->name != callInfo(observation.call).name) {
      const GuardTable::Step &step = guard.step(instead->step);
      deed = fmt::format("call {} ({}) in place of {}", symbolText(guard.text(step.symbol)),
                         placeText(placeIn(guard, step.line)), skipped);
    } else if (instead) {
      deed = "make other collectives than those from " + skipped + " on";
    }
    evidence.message =
        fmt::format("the ranks reached {} together only by luck", callInfo(observation.call).name);
    evidence.consequence = fmt::format("A rank on which {} would {}, and the job would hang.",
                                       operands.condition(), deed);
    return "";
  }

  const Observations &seen_;
  const Suppressions &suppressions_;
  GuardTables tables_;
  SiteTables sites_;
  std::map<GuardId, std::set<std::uint64_t>> groups_; ///< At whose collectives each was open.
};

Problem problemOf(const GuardEvidence &guard) {
  Problem problem{IncidentKind::LatentDivergence, Severity::Warning, guard.message};
  problem.remarks.push_back(
      {fmt::format("branch {} in {} compares a value that differs between ranks",
                   placeText(guard.branch), guard.branch.function),
       0, guard.branch});
  if (guard.comparison.line != guard.branch.line || guard.comparison.file != guard.branch.file)
    problem.remarks.push_back(
        {"the comparison is made at " + placeText(guard.comparison), 1, guard.comparison});
  for (const std::string &line : guard.values)
    problem.remarks.push_back({line, 1});
  problem.remarks.push_back({guard.consequence});
  return problem;
}

} // namespace

std::string predictionText(ByteView observations, const Suppressions &suppressions,
                           const DiagnosisRequest &request) {
  Observations seen;
  seen.merge(observations);
  // The job waits for the text, so the tables are never freed.
  static Judge *judge = nullptr;
  judge = new Judge(seen, suppressions);
  const std::vector<GuardEvidence> guards = judge->judgeAll();
  std::string text;
  for (const GuardEvidence &guard : guards) {
    if (guard.verdict != Finding::Lucky)
      continue;
    Report report;
    report.problems = {problemOf(guard)};
    text += problemsText(report, {.colour = request.colour});
  }
  try {
    if (!request.runFolder.view().empty())
      saveEvidence(request.runFolder.view(), request.incident.text.view(), seen.worldSize, guards);
  } catch (const std::runtime_error &error) {
    text += fmt::format("mpi-lint: note: cannot leave evidence in '{}': {}\n",
                        request.runFolder.view(), error.what());
  }
  return text;
}

} // namespace mpilint::diagnosis
