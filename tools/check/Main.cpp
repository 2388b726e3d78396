// `mpi-lint check` and `infer`: lowers the files, solves them as one program, and writes the
// result.
#include "clang-plugin/checks/Conventions.h"
#include "clang-plugin/checks/RunChecks.h"
#include "tools/check/Loader.h"
#include "tools/output/Outcome.h"
#include "tools/output/RunEvidence.h"
#include "tools/support/Failure.h"

#include <fmt/chrono.h>

using namespace mpilint;

namespace {

template <typename T> T valueOf(llvm::Expected<T> result) {
  if (!result)
    throw Failure("{}", llvm::toString(result.takeError()));
  return std::move(*result);
}

/// The project file belongs to the sources, wherever the command was typed.
Project findProject(const Invocation &invocation, const std::vector<ParseJob> &jobs) {
  if (!invocation.project.empty())
    return valueOf(Project::load(invocation.project));
  // A file that was generated in the build folder may have none above it.
  std::optional<Project> outermost;
  fs::path folder;
  for (const ParseJob &job : jobs) {
    if (std::exchange(folder, job.file.parent_path()) == job.file.parent_path() ||
        (outermost && isWithin(folder, fs::path(outermost->path()).parent_path())))
      continue;
    Project project = valueOf(Project::discover(folder));
    if (!project.path().empty() && (!outermost || project.path().size() < outermost->path().size()))
      outermost = std::move(project);
  }
  return outermost ? std::move(*outermost) : valueOf(Project::discover(fs::current_path()));
}

std::vector<Note> reportLeftOut(const std::vector<SkippedFile> &files, bool verbose) {
  std::vector<Note> notes;
  std::map<std::string, Words> byReason;
  for (const SkippedFile &file : files) {
    notes.push_back(noteOnFile(file.file, "left out: " + file.reason));
    byReason[file.reason].push_back(displayPath(file.file));
  }
  constexpr std::size_t shown = 8;
  for (auto &[reason, names] : byReason) {
    if (std::size_t count = names.size(); !verbose && count > shown) {
      names.resize(shown);
      names.back() += fmt::format(" and {} more (-v lists them)", count - shown);
    }
    fmt::print(stderr, "mpi-lint: note: left out ({}): {}\n", reason, fmt::join(names, ", "));
  }
  return notes;
}

/// A finding belongs to the file of its call, and to that of the branch at which the ranks part.
void keepShown(Results &results, const Selection &selection) {
  std::erase_if(results.findings, [&](const Finding &finding) {
    return !selection.shows(finding.place.file) &&
           std::ranges::none_of(finding.notes, [&](const Note &note) {
             return note.isBranch && selection.shows(note.place.file);
           });
  });
  std::erase_if(results.collectiveFunctions, [&](const CollectiveFunction &function) {
    return !selection.shows(function.place.file);
  });
}

void takeResults(Results results, const Invocation &invocation, CheckOutcome &outcome) {
  for (Note &refusal : results.refusals) {
    fmt::print(stderr, "{}:{}:{}: error: {}\n", displayPath(refusal.place.file), refusal.place.line,
               refusal.place.column, refusal.message);
    outcome.failures.push_back(std::move(refusal));
  }
  if (invocation.listCollective) {
    outcome.functions.emplace();
    for (const CollectiveFunction &listed : results.collectiveFunctions)
      outcome.functions->push_back({listed.place, listed.name, listed.always, listed.collective});
    return;
  }
  for (Finding &finding : results.findings)
    outcome.findings.push_back({.check = checkInfo(finding.check).name,
                                .place = std::move(finding.place),
                                .message = std::move(finding.message),
                                .notes = std::move(finding.notes),
                                .function = std::move(finding.function),
                                .hint = std::move(finding.hint)});
}

/// Refuses what is bound to fail before the long work starts.
void validate(const Invocation &invocation) {
  if (invocation.listCollective && invocation.format != Format::Text &&
      invocation.format != Format::Json && invocation.format != Format::Html)
    throw Failure("that format holds findings; use text, json or html with --list-collective");
  for (const std::string &file : {invocation.output, invocation.newBaseline}) {
    if (isSource(file) || languageOf(file) == Language::Header)
      throw Failure("will not write over what looks like a source file: '{}'", file);
    if (fs::path folder = fs::path(file).parent_path(); !folder.empty() && !fs::exists(folder))
      throw Failure("cannot write '{}': its folder does not exist", file);
  }
}

int check(const Invocation &invocation) {
  using Clock = std::chrono::steady_clock;
  auto started = Clock::now();
  validate(invocation);
  std::optional<Baseline> baseline;
  if (!invocation.baseline.empty())
    baseline.emplace(invocation.baseline);
  std::optional<diagnosis::Evidence> evidence;
  if (!invocation.evidence.empty())
    evidence = diagnosis::readEvidence(invocation.evidence);

  CheckOutcome outcome;
  const Selection selection = selectCommands(invocation);
  ParsePlan plan = planParsing(selection.commands, invocation);
  outcome.leftOut = reportLeftOut(plan.leftOut, invocation.verbose);
  if (plan.jobs.empty())
    throw Failure("nothing to check: no C or C++ file is left");
  Project project = findProject(invocation, plan.jobs);
  CheckSet checks =
      valueOf(parseChecks(invocation.checks.empty() ? project.checks() : invocation.checks));
  std::vector<fs::path> files;
  for (const ParseJob &job : plan.jobs)
    files.push_back(job.file);
  Sources sources(invocation.root, files);
  std::optional<Changes> changes;
  if (!invocation.changes.empty())
    changes.emplace(invocation.changes, sources.root());

  ProgressBar progress;
  Cache cache(invocation);
  LoadedProgram loaded = loadProgram(plan.jobs, invocation, cache, progress);
  outcome.failures = std::move(loaded.failures);
  outcome.filesChecked = loaded.files;
  auto parsed = Clock::now();
  progress.show(1, 1, "solving");
  if (invocation.command == "infer" || invocation.listSummaries) {
    const std::string text =
        invocation.listSummaries
            ? listSummaries(std::move(loaded.program), project,
                            [&](const std::string &file) { return selection.shows(file); })
            : inferConventions(std::move(loaded.program), project);
    progress.clear();
    writeOutput(invocation.output, text);
    return outcome.failures.empty() ? Clean : Failed;
  }
  // A run may confirm a finding that is off by default.
  CheckSet wanted = checks;
  if (evidence && checks.has(Check::DivergentCollective))
    wanted.set(Check::MaybeDivergent);
  const std::string programName =
      fmt::format("{} {} {}", plan.jobs.front().file.string(), project.modelFingerprint(),
                  wanted.has(Check::MaybeDivergent));
  RecordCache records(cache.findRecords(programName));
  Results results = runChecks(std::move(loaded.program), project, wanted, false, &records);
  progress.clear();
  cache.storeRecords(programName, records);
  if (invocation.verbose)
    fmt::print(stderr,
               "mpi-lint: {} parsed and {} cached in {:.2}; solved in {:.2}, with {} of {} "
               "summaries cached\n",
               plan.jobs.size() - loaded.cached, loaded.cached,
               std::chrono::duration<double>(parsed - started),
               std::chrono::duration<double>(Clock::now() - parsed),
               records.used() - records.made(), records.used());

  keepShown(results, selection);
  takeResults(std::move(results), invocation, outcome);
  if (evidence) {
    weighFindings(outcome.findings, *evidence, checks, sources);
    std::erase_if(outcome.findings, [&](const Diagnostic &finding) {
      return finding.check == "latent-divergence" && !selection.shows(finding.place.file);
    });
  }
  return writeOutcome(std::move(outcome), sources, std::move(baseline), invocation,
                      changes ? &*changes : nullptr);
}

} // namespace

int main(int argc, char **argv) { return runCommandLine(argc, argv, check); }
