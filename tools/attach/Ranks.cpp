#include "tools/attach/Ranks.h"

#include "runtime/base/Files.h"
#include "runtime/base/Spelling.h"

#include <charconv>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mpilint::attach {

using namespace diagnosis;

namespace {

// Slurm's come last, since a launcher inside a batch script passes those of the script on.
constexpr std::string_view rankVariables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",
                                              "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE",
                                              "FLUX_TASK_RANK",       "SLURM_PROCID"};
constexpr std::string_view sizeVariables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                              "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE",
                                              "SLURM_STEP_NUM_TASKS"};

std::string procFile(int process, std::string_view name) {
  return contentsOf(fmt::format("/proc/{}/{}", process, name)).value_or("");
}

std::optional<int> numberIn(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number >= 0 ? std::optional(number)
                                                                  : std::nullopt;
}

std::optional<int> variableIn(std::string_view environment, std::string_view name) {
  for (const std::string_view entry : splitWords(environment, std::string_view("\0", 1)))
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return numberIn(entry.substr(name.size() + 1));
  return std::nullopt;
}

int parentOf(int process) {
  // The name, in brackets, may hold anything.
  const std::string status = procFile(process, "stat");
  const auto fields = splitWords(std::string_view(status).substr(status.rfind(')') + 1), " ");
  return fields.size() > 1 ? numberIn(fields[1]).value_or(0) : 0;
}

bool descendsFrom(int process, int ancestor) {
  while (process > 0 && process != ancestor)
    process = parentOf(process);
  return process > 0;
}

/// Empty if it has loaded none.
std::string mpiLibraryOf(int process) {
  const std::string maps = procFile(process, "maps");
  std::string found;
  for (const std::string_view line : splitWords(maps, "\n"))
    if (const std::string_view name = fileNameOf(line);
        name.starts_with("libmpi") && !name.starts_with("libmpilint") &&
        (found.empty() || name.size() < found.size()))
      found = name;
  return found;
}

void addIfRank(int process, std::map<int, RunningJob> &jobs) {
  const std::string environment = procFile(process, "environ");
  const auto *variable = std::ranges::find_if(
      rankVariables, [&](auto name) { return variableIn(environment, name).has_value(); });
  const std::string library = variable != std::end(rankVariables) ? mpiLibraryOf(process) : "";
  if (library.empty())
    return;
  // Scripts may stand between a rank and its launcher, and a rank may have children.
  const int rank = *variableIn(environment, *variable);
  int launcher = parentOf(process);
  for (; variableIn(procFile(launcher, "environ"), *variable) == rank;
       launcher = parentOf(launcher))
    if (!mpiLibraryOf(launcher).empty())
      return;
  RunningJob &job = jobs[launcher];
  if (job.ranks.empty() || rank < job.ranks.begin()->first)
    job.program = fileNameOf(procFile(process, "cmdline").c_str());
  job.launcher = launcher;
  job.library = library;
  job.ranks.emplace(rank, process);
  for (const std::string_view name : sizeVariables)
    if (job.worldSize == 0)
      job.worldSize = variableIn(environment, name).value_or(0);
}

void findRecords(std::map<int, RunningJob> &jobs) {
  for (const LocalJob &record : findLocalJobs()) {
    try {
      for (const RankSnapshot &rank : record.live ? readJob(record).ranks : Snapshot().ranks)
        for (auto &[launcher, job] : jobs)
          if (const auto found = job.ranks.find(rank.rank);
              found != job.ranks.end() && found->second == rank.process)
            job.record = record;
    } catch (const RecordError &) {
      // It has just ended, or is just starting.
    }
  }
}

/// One job can have several launchers on a node, under one process.
void joinParts(std::vector<RunningJob> &parts, int launcher) {
  RunningJob whole = parts.front();
  whole.launcher = launcher;
  for (const RunningJob &part : std::span(parts).subspan(1))
    for (const auto &rank : part.ranks)
      if (!whole.ranks.insert(rank).second || part.worldSize != whole.worldSize)
        return;
  parts = {whole};
}

bool isInOwnAllocation(int process) {
  const std::optional<int> own = variableIn(procFile(getpid(), "environ"), "SLURM_JOB_ID");
  return own && variableIn(procFile(process, "environ"), "SLURM_JOB_ID") == own;
}

} // namespace

bool sharesAllocation(const RunningJob &job) {
  return isInOwnAllocation(job.ranks.begin()->second);
}

bool sharesAllocation(const LocalJob &job) {
  try {
    return std::ranges::any_of(readJob(job).ranks, [](const RankSnapshot &rank) {
      return isInOwnAllocation(rank.process);
    });
  } catch (const RecordError &) {
    return false;
  }
}

std::vector<RunningJob> findRunningJobs(const std::string &wanted) {
  std::map<int, RunningJob> jobs;
  for (const std::string &name : namesIn("/proc"))
    if (struct stat status{}; numberIn(name) && stat(("/proc/" + name).c_str(), &status) == 0 &&
                              status.st_uid == geteuid())
      addIfRank(*numberIn(name), jobs);
  findRecords(jobs);

  const std::optional<int> process = numberIn(wanted);
  std::vector<RunningJob> found;
  for (const auto &[launcher, job] : jobs)
    if (wanted.empty() || (process && std::ranges::any_of(job.ranks, [&](const auto &rank) {
                             return descendsFrom(rank.second, *process);
                           })))
      found.push_back(job);
  if (found.empty())
    for (const auto &[launcher, job] : jobs)
      if (job.record && job.record->id.starts_with(wanted))
        found.push_back(job);
  if (!wanted.empty() && found.size() > 1)
    joinParts(found, process.value_or(found.front().launcher));
  return found;
}

} // namespace mpilint::attach
