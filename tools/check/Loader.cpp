// Gets each file's unit, from the cache or from a parse, and links them into a program.
#include "tools/check/Loader.h"

#include "clang-plugin/ir/UnitFile.h"
#include "tools/check/Cache.h"
#include "tools/check/Frontend.h"
#include "tools/check/GpuFlags.h"
#include "tools/check/Workers.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <llvm/Support/Threading.h>

#include <cstring>
#include <set>
#include <sys/wait.h>

namespace mpilint {
namespace {

std::string whyFailed(const TaskResult &result) {
  if (WIFSIGNALED(result.status))
    return WTERMSIG(result.status) == SIGKILL
               ? "the parser was killed, perhaps for want of memory; try a lower -j"
               : fmt::format("the parser crashed ({})", strsignal(WTERMSIG(result.status)));
  if (result.errors.find("'mpi.h' file not found") != std::string::npos)
    return "mpi.h is missing; put mpicc on PATH, or pass --mpi WRAPPER or '-- -I FOLDER'";
  if (const auto advice = explainMissingToolkit(result.errors))
    return *advice;
  if (result.errors.find("'omp.h' file not found") != std::string::npos)
    return fmt::format("Clang's omp.h is missing; install libomp-{}-dev", install::llvmVersion());
  return "it does not compile with Clang; -v shows the flags, and '-- FLAGS' adds to them";
}

/// A long file that starts last would leave the other cores idle.
void sortLargestFirst(std::vector<std::size_t> &indices, const std::vector<ParseJob> &jobs) {
  std::vector<std::uintmax_t> sizes(jobs.size());
  std::error_code reportedByTheParse;
  for (std::size_t index : indices)
    sizes[index] = fs::file_size(jobs[index].file, reportedByTheParse);
  std::ranges::stable_sort(indices, std::greater(), [&](std::size_t i) { return sizes[i]; });
}

} // namespace

LoadedProgram loadProgram(const std::vector<ParseJob> &jobs, const Invocation &invocation,
                          Cache &cache, const ProgressBar &progress) {
  LoadedProgram loaded;
  auto fail = [&](const ParseJob &job, const std::string &why) {
    fmt::print(stderr, "mpi-lint: error: '{}' is not checked: {}\n", displayPath(job.file), why);
    loaded.failures.push_back(noteOnFile(job.file, "not checked: " + why));
  };

  std::vector<std::optional<std::string>> units(jobs.size());
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < jobs.size(); ++i)
    if (!(units[i] = cache.findUnit(jobs[i])))
      missing.push_back(i);
  std::size_t done = loaded.cached = jobs.size() - missing.size();
  sortLargestFirst(missing, jobs);

  bool color = invocation.color == "auto" ? isTerminal(stderr) && environment("NO_COLOR").empty()
                                          : invocation.color == "always";
  progress.show(done, jobs.size(), "parsing");
  runInChildren(
      missing.size(), llvm::hardware_concurrency(invocation.jobs).compute_thread_count(),
      [&](std::size_t task) { return parseAndLower(jobs[missing[task]], color); },
      [&](std::size_t task, const TaskResult &result) {
        const ParseJob &job = jobs[missing[task]];
        progress.clear();
        if (invocation.verbose)
          fmt::print(stderr, "clang {} {}\n", joinCommand(job.flags), joinCommand({job.file}));
        fmt::print(stderr, "{}", result.errors);
        if (auto unit = Cache::unitOf(result.output); unit && result.status == 0) {
          units[missing[task]] = *unit;
          cache.store(job, result.output);
        } else {
          fail(job, whyFailed(result));
        }
        progress.show(++done, jobs.size(), displayPath(job.file));
      });
  progress.clear();
  if (!missing.empty())
    cache.prune();

  std::set<fs::path> files;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!units[i])
      continue;
    if (auto unit = readUnit(*std::exchange(units[i], std::nullopt))) {
      loaded.program.add(std::move(*unit));
      files.insert(jobs[i].file);
    } else {
      fail(jobs[i], "its lowered form is not valid; try --no-cache");
    }
  }
  loaded.program.chooseAmongNamesakes();
  loaded.files = files.size();
  std::ranges::sort(loaded.failures);
  return loaded;
}

} // namespace mpilint
