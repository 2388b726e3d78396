// The last steps of a command that lists findings: the baseline, the output and the exit status.
#include "tools/output/Outcome.h"

#include "tools/support/Failure.h"

namespace mpilint {
namespace {

std::string render(const CheckOutcome &outcome, Sources &sources, const Invocation &invocation) {
  switch (invocation.format) {
  case Format::Json:
    return checkJson(outcome, sources);
  case Format::Sarif:
    return checkSarif(outcome, sources);
  case Format::Html:
    return checkHtml(outcome, sources);
  case Format::GitHub:
  case Format::GitLab:
    return checkAnnotations(outcome, sources, invocation.format);
  case Format::Text:
    break;
  }
  return checkText(outcome, sources, useColor(invocation)) +
         evenGuardsText(outcome, invocation.full);
}

} // namespace

int writeOutcome(CheckOutcome outcome, Sources &sources, std::optional<Baseline> baseline,
                 const Invocation &invocation, const Changes *changes) {
  identify(outcome.findings, sources);
  for (Diagnostic &finding : outcome.findings)
    if (finding.seenInRuns)
      finding.notes.push_back(*finding.seenInRuns);
  if (!invocation.newBaseline.empty()) {
    if (!outcome.failures.empty())
      throw Failure("'{}' is not written, because the check is incomplete", invocation.newBaseline);
    Baseline::write(invocation.newBaseline, outcome.findings, sources);
    baseline.emplace(invocation.newBaseline);
  }
  if (baseline)
    outcome.hiddenByBaseline = baseline->hideKnown(outcome.findings);
  if (changes != nullptr)
    outcome.outsideChanges = std::erase_if(
        outcome.findings, [&](const Diagnostic &finding) { return !changes->touch(finding); });
  writeOutput(invocation.output, render(outcome, sources, invocation));
  fmt::print(stderr, "mpi-lint: {}\n", checkSummary(outcome));
  return !outcome.failures.empty() ? Failed : outcome.findings.empty() ? Clean : Findings;
}

} // namespace mpilint
