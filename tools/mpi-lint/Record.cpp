// `mpi-lint status`, `report` and `diff`: a job's record, diagnosed.
#include "tools/attach/Describe.h"
#include "tools/attach/Ranks.h"
#include "tools/attach/Saved.h"
#include "tools/attach/Trace.h"
#include "tools/diagnosis/Diagnose.h"
#include "tools/diagnosis/Records.h"
#include "tools/diagnosis/Text.h"
#include "tools/diff/Compare.h"
#include "tools/mpi-lint/Commands.h"
#include "tools/output/Outcome.h"
#include "tools/output/RunEvidence.h"
#include "tools/support/Failure.h"

#include <fmt/chrono.h>

namespace mpilint {

using namespace attach;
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
  case Format::GitHub:
  case Format::GitLab:
    return reportAnnotations(report, sources, invocation.format);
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

std::string listJobs(const std::vector<RunningJob> &jobs) {
  std::string text = fmt::format(
      "{} MPI jobs on this node; 'mpi-lint status --attach JOB' shows one:\n", jobs.size());
  for (const RunningJob &job : jobs)
    text +=
        fmt::format("  {:>8}  {:>6} ranks here  {}\n", job.launcher, job.ranks.size(), job.program);
  return text;
}

template <class Job> int offerChoice(const std::vector<Job> &jobs, const Invocation &invocation) {
  if (invocation.format != Format::Text || !invocation.saveDir.empty())
    throw Failure("{}", listJobs(jobs));
  writeOutput(invocation.output, listJobs(jobs));
  return Clean;
}

/// A node that is shared may run several of the user's jobs.
template <class Job> void preferOwnAllocation(std::vector<Job> &jobs) {
  const auto isOther = [](const Job &job) { return !sharesAllocation(job); };
  if (jobs.size() > 1 && !environment("SLURM_JOB_ID").empty() &&
      !std::ranges::all_of(jobs, isOther))
    std::erase_if(jobs, isOther);
}

int attachCommand(const Invocation &invocation, const std::string &wanted) {
  std::vector<RunningJob> jobs = findRunningJobs(wanted);
  preferOwnAllocation(jobs);
  if (jobs.empty())
    throw Failure("you have no MPI job{} on this node; run this on a node where its ranks are",
                  wanted.empty() ? "" : fmt::format(" '{}'", wanted));
  if (jobs.size() > 1)
    return offerChoice(jobs, invocation);
  const RunningJob &job = jobs.front();
  const JobStacks stacks = takeStacks(job);
  if (!invocation.saveDir.empty()) {
    if (job.record)
      saveJob(*job.record, invocation.saveDir);
    saveStacks(stacks, invocation.saveDir);
  } else {
    const Report report =
        job.record ? diagnoseWith(readJob(*job.record), stacks) : describe(stacks);
    writeOutput(invocation.output, render(report, invocation));
  }
  return Clean;
}

Report diagnoseSaved(const fs::path &given) {
  const std::optional<JobStacks> stacks = readStacks(given);
  const fs::path path = stacks ? given : resolveRunFolder(given);
  Report report = !stacks             ? diagnose(readRecord(path))
                  : stacks->hasRecord ? diagnoseWith(readRecord(path), *stacks)
                                      : describe(*stacks);
  report.job.record = path;
  return report;
}

Report diagnoseLatest() {
  const FoundRecord found = readLatestRecord(".");
  Report report = diagnose(found.snapshot);
  report.job.record = found.place;
  return report;
}

} // namespace

int diffCommand(const Invocation &invocation) {
  const Report report = diff::compareRuns(
      {{invocation.operands[0], invocation.operands[1]}, invocation.label, invocation.ignored});
  if (report.problems.empty() && invocation.format == Format::Text) {
    Words lines = report.gaps;
    lines.insert(lines.begin(), report.job.state);
    writeOutput(invocation.output, fmt::format("{}\n", fmt::join(lines, "\n")));
  } else {
    writeOutput(invocation.output, render(report, invocation));
  }
  return report.problems.empty() ? Clean : Findings;
}

int statusCommand(const Invocation &invocation) {
  std::string wanted = invocation.operands.empty() ? "" : invocation.operands.front();
  if (invocation.attach)
    return attachCommand(invocation, wanted);
  std::vector<LocalJob> jobs = findLocalJobs();
  std::erase_if(jobs,
                [&](const LocalJob &job) { return !job.live || !job.id.starts_with(wanted); });
  preferOwnAllocation(jobs);
  if (jobs.empty())
    throw Failure(
        "you have no live job{} under mpi-lint on this node; 'mpi-lint report' reads the "
        "record of one that has ended, and --attach shows one that was started without it",
        wanted.empty() ? "" : fmt::format(" '{}'", wanted));
  if (jobs.size() > 1)
    return offerChoice(jobs, invocation);
  if (!invocation.saveDir.empty())
    saveJob(jobs.front(), invocation.saveDir);
  else
    writeOutput(invocation.output, render(diagnose(readJob(jobs.front())), invocation));
  return Clean;
}

int reportCommand(const Invocation &invocation) {
  if (!invocation.operands.empty() && holdsEvidence(invocation.operands.front()))
    return reportEvidence(invocation);
  if (!invocation.baseline.empty() || !invocation.newBaseline.empty())
    throw Failure("a baseline applies only to a folder of evidence, and none was given");
  Report report =
      invocation.operands.empty() ? diagnoseLatest() : diagnoseSaved(invocation.operands.front());
  writeOutput(invocation.output, render(report, invocation));
  return report.problems.empty() ? Clean : Findings;
}

} // namespace mpilint
