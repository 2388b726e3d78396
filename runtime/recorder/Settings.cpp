#include "runtime/recorder/Settings.h"

#include <algorithm>
#include <set>

namespace mpilint::recorder {
namespace {

bool containsAny(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

bool isReportedSetting(std::string_view entry) {
  constexpr std::string_view prefixes[] = {"FI_",  "MPICH_", "MPIR_CVAR_",
                                           "UCX_", "I_MPI_", "OMPI_MCA_"};
  if (std::ranges::none_of(prefixes, [&](auto prefix) { return entry.starts_with(prefix); }))
    return false;
  std::string name(entry.substr(0, entry.find('=')));
  for (char &letter : name)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  // An "env_list" setting carries other variables' values, and a UUID is a fabric's job key.
  const bool secret = containsAny(name, {"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CRED", "COOKIE",
                                         "UUID", "ENV_LIST", "VNI"});
  const bool fromLauncher =
      containsAny(name, {"MCA_ORTE_", "MCA_ESS", "MCA_PMIX", "MCA_PLM", "MCA_INITIAL_WDIR",
                         "MCA_SHMEM_RUNTIME", "MCA_NUM_PROCS", "INTERFACE_HOSTNAME"});
  return !secret && !fromLauncher && entry.find('\n') == entry.npos;
}

} // namespace

std::string selectSettings(const char *const *environment) {
  std::set<std::string_view> entries;
  for (; environment != nullptr && *environment != nullptr; ++environment)
    if (isReportedSetting(*environment))
      entries.insert(*environment);
  std::string text;
  for (const std::string_view entry : entries)
    text.append(entry).push_back('\n');
  return text;
}

} // namespace mpilint::recorder
