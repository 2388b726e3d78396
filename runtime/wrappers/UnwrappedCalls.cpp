#include "runtime/wrappers/UnwrappedCalls.h"

#include "runtime/base/Files.h"
#include "runtime/base/Spelling.h"
#include "runtime/library/Imports.h"
#include "runtime/library/Mpi.h"

#include <fmt/format.h>
#include <mpilint/Calls.h>

namespace mpilint::wrappers {
namespace {

/// The calls that are checked, and whether every MPI has each.
constexpr std::pair<Call, bool> checkedCalls[] = {
#define MPILINT_COLLECTIVE_CALL(Number, Name, Base, Family, Mode, Needs, ...)                      \
  {Call::Name, std::string_view(#Needs) == "Mpi3"},
#define MPILINT_MESSAGE_CALL MPILINT_COLLECTIVE_CALL
#define MPILINT_ONE_SIDED_CALL MPILINT_COLLECTIVE_CALL
#define MPILINT_HANDLE_CALL MPILINT_COLLECTIVE_CALL
#include <mpilint/Calls.def>
};

std::vector<std::string> namesOfOptionalCalls() {
  std::vector<std::string> names;
  for (const auto &[call, isInEveryMpi] : checkedCalls) {
    if (isInEveryMpi)
      continue;
    const CallInfo &info = callInfo(call);
    names.emplace_back(info.name);
    if (info.mode == Mode::Persistent && info.base == call)
      names.push_back(std::string(info.name).insert(3, "X"));
  }
  return names;
}

/// One spelling for a function's names in C and in Fortran, as `mpi_bcast_c` for `PMPI_Bcast_c` and
/// `mpi_bcast_f08ts_large_`.
std::string plainName(std::string_view symbol) {
  std::string name = lowerCase(symbol.substr(symbol.find_first_of("Mm")));
  const bool isLarge = name.find("_large") != std::string::npos;
  name.resize(std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
  return isLarge ? name + "_c" : name;
}

bool namesMpiFunction(std::string_view symbol) {
  return std::ranges::any_of(std::array{"MPI", "PMPI", "mpi", "pmpi"},
                             [&](const char *prefix) { return symbol.starts_with(prefix); });
}

bool mayMatchWrappedCall(Call call) {
  return callInfo(call).base != call || callInfo(call).family == Family::Sendrecv;
}

} // namespace

UnwrappedCalls UnwrappedCalls::find() {
  UnwrappedCalls found;
  const FunctionsPastRuntime past = functionsPastRuntime(namesOfOptionalCalls);
  if (past.names.empty())
    return found;
  std::vector<std::string> plainNames;
  for (const std::string &name : past.names)
    plainNames.push_back(plainName(name));

  std::vector<bool> isImported(past.names.size());
  std::string example;
  std::string importer;
  forEachModule([&](const LoadedModule &module) {
    if (isPartOfAnyMpi(module))
      return;
    forEachImport(module, [&](std::string_view symbol) {
      const auto match = namesMpiFunction(symbol) ? std::ranges::find(plainNames, plainName(symbol))
                                                  : plainNames.end();
      if (match == plainNames.end())
        return;
      const std::string &name = past.names[match - plainNames.begin()];
      isImported[match - plainNames.begin()] = true;
      const bool prevents = mayMatchWrappedCall(*findCall(name));
      if (example.empty() || (prevents && !found.preventChecking)) {
        example = name;
        importer = *module.path != '\0' ? fileNameOf(module.path) : "the program";
        found.preventChecking = prevents;
      }
    });
  });
  if (const auto count = std::ranges::count(isImported, true); count > 0)
    found.note = fmt::format(
        "not checking {}{}, which {} can call, since this runtime was built for an MPI without {}; "
        "use one that is built for {}",
        example, count > 1 ? fmt::format(" and {} more", count - 1) : "", importer,
        count > 1 ? "them" : "it", past.library);
  return found;
}

} // namespace mpilint::wrappers
