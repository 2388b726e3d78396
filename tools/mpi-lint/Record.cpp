// `mpi-lint status` and `mpi-lint report`: a job's record, diagnosed.
#include "tools/diagnosis/Diagnose.h"
#include "tools/diagnosis/Records.h"
#include "tools/diagnosis/Text.h"
#include "tools/mpi-lint/Commands.h"
#include "tools/output/Outcome.h"
#include "tools/output/RunEvidence.h"
#include "tools/support/Failure.h"

#include <fmt/chrono.h>

namespace mpilint {

using namespace diagnosis;

namespace {

std::string render(const Report &report, const Invocation &invocation) {
  Sources sources(invocation.root, {fs::current_path()});
  switch (invocation.format) {
  case Format::Json:
    return reportJson(report, sources);
  case Format::Sarif:
    return reportSarif(report, sources);
  case Format::Html:
    return reportHtml(report, sources);
  case Format::Text:
    break;
  }
  TextStyle style{useColor(invocation), invocation.full};
  if (invocation.command == "status" || report.problems.empty())
    return statusText(report, style);
  return problemsText(report, style) + (invocation.full ? "\n" + statusText(report, style) : "");
}

std::string listJobs(const std::vector<LocalJob> &jobs) {
  std::string text =
      fmt::format("{} live jobs on this node; 'mpi-lint status JOB' shows one:\n", jobs.size());
  for (const LocalJob &job : jobs)
    text += fmt::format("  {}  {:%F %T}  {:>6} ranks  {}\n", job.id,
                        fmt::localtime(static_cast<std::time_t>(job.startedAt)), job.ranks,
                        job.program);
  return text;
}

int reportEvidence(const Invocation &invocation) {
  std::optional<Baseline> baseline;
  if (!invocation.baseline.empty())
    baseline.emplace(invocation.baseline);
  const Evidence evidence = readEvidence(invocation.operands.front());
  std::vector<fs::path> files;
  for (const GuardEvidence &guard : evidence.guards)
    files.emplace_back(guard.branch.file);
  Sources sources(invocation.root, files);
  return writeOutcome(outcomeOf(evidence, sources), sources, std::move(baseline), invocation);
}

} // namespace

int statusCommand(const Invocation &invocation) {
  std::string wanted = invocation.operands.empty() ? "" : invocation.operands.front();
  std::vector<LocalJob> jobs = findLocalJobs();
  std::erase_if(jobs,
                [&](const LocalJob &job) { return !job.live || !job.id.starts_with(wanted); });
  if (jobs.empty())
    throw Failure("you have no live job{} under mpi-lint on this node; 'mpi-lint report' reads the "
                  "record of one that has ended",
                  wanted.empty() ? "" : fmt::format(" '{}'", wanted));
  if (jobs.size() > 1) {
    if (invocation.format != Format::Text || !invocation.saveDir.empty())
      throw Failure("{}", listJobs(jobs));
    writeOutput(invocation.output, listJobs(jobs));
  } else if (!invocation.saveDir.empty()) {
    saveJob(jobs.front(), invocation.saveDir);
  } else {
    writeOutput(invocation.output, render(diagnose(readJob(jobs.front())), invocation));
  }
  return Clean;
}

int reportCommand(const Invocation &invocation) {
  if (!invocation.operands.empty() && holdsEvidence(invocation.operands.front()))
    return reportEvidence(invocation);
  if (!invocation.baseline.empty() || !invocation.newBaseline.empty())
    throw Failure("a baseline applies only to a folder of evidence, and none was given");
  Report report = diagnose(invocation.operands.empty() ? readLatestRecord(".")
                                                       : readRecord(invocation.operands.front()));
  writeOutput(invocation.output, render(report, invocation));
  return report.problems.empty() ? Clean : Findings;
}

} // namespace mpilint
