#include "runtime/base/Files.h"
#include "runtime/library/Mpi.h"

#include "runtime/wrappers/LocalRanks.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <unistd.h>

namespace mpilint::wrappers {
namespace {

std::string readProc(pid_t process, const char *name) {
  return contentsOf("/proc/" + std::to_string(process) + "/" + name).value_or("");
}

std::optional<std::string> valueAfter(const std::string &text, const std::string &key, char end) {
  const std::size_t found = (end + text).find(end + key);
  if (found == std::string::npos)
    return std::nullopt;
  const std::size_t begin = found + key.size();
  return text.substr(begin, text.find(end, begin) - begin);
}

/// What a launcher has told a process, through PMIx or through PMI.
struct Assignment {
  explicit Assignment(pid_t process) {
    const std::string environment = readProc(process, "environ");
    const auto value = [&](const char *key) { return valueAfter(environment, key, '\0'); };
    pmix = {value("PMIX_RANK="), value("PMIX_NAMESPACE=")};
    pmi = {value("PMI_RANK="), value("PMI_SIZE=")};
  }
  bool operator==(const Assignment &) const = default;

  struct Place {
    std::optional<std::string> rank, job;
    bool operator==(const Place &) const = default;
  } pmix, pmi;
};

struct Launched {
  int rank;
  /// The launcher's process and its name for the job, since one may serve spawned jobs too.
  std::pair<pid_t, std::optional<std::string>> job;
};

/// The launcher is the nearest ancestor that was told something else. It may itself be a rank of an
/// outer job, as Hydra's proxy is under Slurm, and hands that job's variables down.
std::optional<Launched> launchOf(pid_t process) {
  const Assignment own(process);
  if (!own.pmix.rank && !own.pmi.rank)
    return std::nullopt;
  do
    process =
        std::atoi(valueAfter(readProc(process, "status"), "PPid:", '\n').value_or("").c_str());
  while (process > 0 && Assignment(process) == own);
  const Assignment::Place &place =
      own.pmix.rank && own.pmix != Assignment(process).pmix ? own.pmix : own.pmi;
  if (!place.rank)
    return std::nullopt;
  return Launched{std::atoi(place.rank->c_str()), {process, place.job}};
}

} // namespace

bool isFirstRankOrUnknown() {
  const std::optional<Launched> own = launchOf(getpid());
  return !own || own->rank == 0;
}

std::optional<int> ranksOnNode() {
  // MPICH can be told to treat one machine as several nodes, which its launcher does not know.
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    for (const char *word : {"_CLIQUES=", "_NOLOCAL=", "_NO_LOCAL="})
      if (std::strstr(*entry, word) != nullptr)
        return std::nullopt;
#ifdef OPEN_MPI
  const char *count = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
#else
  const char *count = std::getenv("MPI_LOCALNRANKS");
#endif
  return count != nullptr ? std::optional(std::atoi(count)) : std::nullopt;
}

std::optional<int> findLocalRankWithoutRuntime() {
  const std::optional<Launched> own = launchOf(getpid());
  if (!own)
    return std::nullopt;
  std::map<int, bool> hasRuntime;
  for (const std::string &name : namesIn("/proc")) {
    const pid_t process = std::atoi(name.c_str());
    const std::optional<Launched> other = process > 0 ? launchOf(process) : std::nullopt;
    if (!other || other->job != own->job)
      continue;
    const std::string maps = readProc(process, "maps");
    if (maps.find("/libmpi") != std::string::npos)
      hasRuntime[other->rank] |= maps.find("/libmpilint-openmpi") != std::string::npos ||
                                 maps.find("/libmpilint-mpich") != std::string::npos;
  }
  std::optional<int> bare;
  for (const auto &[rank, loaded] : hasRuntime) {
    if (loaded && rank < own->rank)
      return std::nullopt;
    if (!loaded && !bare)
      bare = rank;
  }
  return bare;
}

} // namespace mpilint::wrappers
