// The evidence of runs as findings: alone for `report`, or beside the static ones for `check`.
#include "tools/output/RunEvidence.h"

#include <fmt/format.h>
#include <set>
#include <utility>

namespace mpilint {
namespace {

using diagnosis::GuardEvidence;
using Verdict = GuardEvidence::Verdict;

/// Without a column, where the line's code begins.
Place placeOfFrame(const diagnosis::StackFrame &frame, Sources &sources, unsigned column = 0) {
  if (column == 0)
    column = sources.line(frame.file, frame.line).value_or("").find_first_not_of(" \t") + 1;
  return {frame.file, static_cast<unsigned>(frame.line), std::max(column, 1U)};
}

std::string runsText(unsigned runs) { return fmt::format("{} run{}", runs, runs == 1 ? "" : "s"); }

Diagnostic findingOf(const GuardEvidence &guard, Sources &sources) {
  const Place branch = placeOfFrame(guard.branch, sources, guard.column);
  const bool comparesHere =
      guard.comparison.line == guard.branch.line && guard.comparison.file == guard.branch.file;
  return {.check = record::checkName(record::IncidentKind::LatentDivergence),
          .place = branch,
          .message = guard.message,
          .notes = {{placeOfFrame(guard.call, sources), guard.consequence},
                    {comparesHere ? branch : placeOfFrame(guard.comparison, sources),
                     fmt::format("{} (seen in {})", fmt::join(guard.values, "; "),
                                 runsText(guard.runs))}},
          .function = guard.branch.function,
          .hint = "Let every rank make the collective, or test a value that they have agreed on."};
}

/// Evidence may come from a checkout that is not on this machine.
bool isAt(const GuardEvidence &guard, const Place &place) {
  const fs::path file = guard.branch.file;
  std::error_code error;
  return std::cmp_equal(guard.branch.line, place.line) &&
         file.filename() == fs::path(place.file).filename() &&
         (fs::equivalent(file, place.file, error) || !fs::exists(file, error));
}

} // namespace

CheckOutcome outcomeOf(const diagnosis::Evidence &evidence, Sources &sources) {
  CheckOutcome outcome;
  outcome.runs = {evidence.runs, evidence.guards.size(), {}};
  std::set<std::string> files;
  for (const GuardEvidence &guard : evidence.guards) {
    files.insert(guard.branch.file);
    if (guard.verdict == Verdict::Lucky)
      outcome.findings.push_back(findingOf(guard, sources));
    else if (guard.verdict == Verdict::Even)
      outcome.runs->evenGuards.push_back(
          {placeOfFrame(guard.branch, sources, guard.column),
           fmt::format("this guard in '{}' had equal values on all ranks in {}",
                       guard.branch.function, runsText(guard.runs))});
  }
  outcome.filesChecked = files.size();
  return outcome;
}

void weighFindings(std::vector<Diagnostic> &findings, const diagnosis::Evidence &evidence,
                   CheckSet checks, Sources &sources) {
  const CheckInfo &doubtful = checkInfo(Check::MaybeDivergent);
  std::vector<Diagnostic> confirmed, others;
  std::set<const GuardEvidence *> explained;
  for (Diagnostic &finding : findings) {
    bool isConfirmed = false;
    for (const Note &note : finding.notes) {
      const auto guard = std::ranges::find_if(evidence.guards, [&](const GuardEvidence &each) {
        return note.isBranch && isAt(each, note.place);
      });
      if (guard == evidence.guards.end() || isConfirmed || guard->verdict == Verdict::Harmless)
        continue;
      isConfirmed = guard->verdict == Verdict::Lucky;
      explained.insert(&*guard);
      finding.seenInRuns = {
          note.place,
          isConfirmed ? fmt::format("confirmed by {}: {}", runsText(guard->runs),
                                    fmt::join(guard->values, "; "))
                      : fmt::format("the values compared here were equal on all ranks in every run "
                                    "that came here ({})",
                                    runsText(guard->runs))};
    }
    if (isConfirmed || finding.check != doubtful.name || checks.has(doubtful.check))
      (isConfirmed ? confirmed : others).push_back(std::move(finding));
  }
  findings = std::move(confirmed);
  for (const GuardEvidence &guard : evidence.guards)
    if (guard.verdict == Verdict::Lucky && !explained.contains(&guard))
      findings.push_back(findingOf(guard, sources));
  std::ranges::move(others, std::back_inserter(findings));
}

} // namespace mpilint
