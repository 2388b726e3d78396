#include "runtime/intercept/Siblings.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <unistd.h>

namespace mpilint {
namespace {

std::string readProc(pid_t process, const char *name) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(process) + "/" + name).rdbuf();
  return text.str();
}

std::optional<std::string> valueAfter(const std::string &text, const std::string &key, char end) {
  const std::size_t found = (end + text).find(end + key);
  if (found == std::string::npos)
    return std::nullopt;
  const std::size_t begin = found + key.size();
  return text.substr(begin, text.find(end, begin) - begin);
}

std::optional<int> rankOf(pid_t process) {
  const std::string environment = readProc(process, "environ");
  for (const char *key : {"PMIX_RANK=", "PMI_RANK="})
    if (const auto value = valueAfter(environment, key, '\0'))
      return std::atoi(value->c_str());
  return std::nullopt;
}

/// The launcher's process is the nearest ancestor that has no rank. One may serve spawned jobs too.
std::pair<pid_t, std::optional<std::string>> jobOf(pid_t process) {
  const auto name = valueAfter(readProc(process, "environ"), "PMIX_NAMESPACE=", '\0');
  while (process > 0 && rankOf(process))
    process =
        std::atoi(valueAfter(readProc(process, "status"), "PPid:", '\n').value_or("").c_str());
  return {process, name};
}

} // namespace

std::optional<int> findSiblingWithoutRuntime() {
  const std::optional<int> ownRank = rankOf(getpid());
  if (!ownRank)
    return std::nullopt;
  const auto ownJob = jobOf(getpid());
  std::map<int, bool> hasRuntime;
  std::error_code unreadable;
  for (const auto &entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const pid_t process = std::atoi(entry.path().filename().c_str());
    const std::optional<int> rank = process > 0 ? rankOf(process) : std::nullopt;
    if (!rank || jobOf(process) != ownJob)
      continue;
    const std::string maps = readProc(process, "maps");
    if (maps.find("/libmpi") != std::string::npos)
      hasRuntime[*rank] |= maps.find("/libmpilint-openmpi") != std::string::npos ||
                           maps.find("/libmpilint-mpich") != std::string::npos;
  }
  std::optional<int> bare;
  for (const auto &[rank, loaded] : hasRuntime) {
    if (loaded && rank < *ownRank)
      return std::nullopt;
    if (!loaded && !bare)
      bare = rank;
  }
  return bare;
}

} // namespace mpilint
