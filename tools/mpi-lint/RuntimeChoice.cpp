#include "tools/mpi-lint/RuntimeChoice.h"

#include "tools/mpi-lint/Executable.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"
#include "tools/support/Mpi.h"

#include <algorithm>

namespace mpilint {
namespace {

using Runtimes = std::vector<install::Runtime>;

/// The runtime whose calls differ least from the library's. A call that no runtime wraps counts
/// against all of them alike.
std::string closestRuntime(const Runtimes &runtimes, const fs::path &library) {
  for (const install::Runtime &runtime : runtimes)
    if (std::error_code missing; fs::equivalent(runtime.library, library, missing))
      return runtime.name;
  const std::set<std::string> offered = exportedNames(library);
  const auto distance = [&](const install::Runtime &runtime) {
    Words differing;
    std::ranges::set_symmetric_difference(offered, exportedNames(install::runtime(runtime.name)),
                                          std::back_inserter(differing));
    const auto isCall = [](const std::string &name) { return name.starts_with("PMPI"); };
    // The sum library loads its MPI by name, and must not bring a second one along.
    const bool hasOtherName = !fs::weakly_canonical(library).filename().string().starts_with(
        runtime.library.filename().string());
    return std::pair(std::ranges::count_if(differing, isCall), hasOtherName);
  };
  return std::ranges::min(runtimes, {}, distance).name;
}

std::string abiOfChoice(const std::string &choice) {
  if (isAbi(choice))
    return choice;
  if (Words abis = install::abis(); choice.empty() && abis.size() == 1)
    return abis.front();
  if (auto wrapper = findWrapper(choice))
    if (auto abi = abiOfWrapper(*wrapper))
      return *abi;
  if (choice.empty())
    throw Failure("cannot tell which MPI is meant; pass --mpi openmpi or --mpi mpich");
  throw Failure("'{}' is not 'openmpi', 'mpich', a name from 'mpi-lint config --mpis', or the "
                "compiler wrapper or library of such an MPI",
                choice);
}

} // namespace

std::optional<MpiLibrary> findMpiLibrary(const std::vector<fs::path> &files) {
  for (const fs::path &file : files) {
    if (!file.filename().string().starts_with("libmpi"))
      continue;
    const std::set<std::string> names = exportedNames(file);
    if (!names.contains("PMPI_Init"))
      continue;
    if (names.contains("ompi_mpi_comm_world"))
      return MpiLibrary{"openmpi", file};
    // MPICH's ABI has this function behind MPI_DUP_FN.
    if (names.contains("MPIR_Dup_fn"))
      return MpiLibrary{"mpich", file};
  }
  return std::nullopt;
}

std::optional<MpiLibrary> linkedMpiLibrary(const std::string &compiler, const Words &arguments) {
  if (auto library = findMpiLibrary(linkedFiles(arguments)))
    return library;
  for (const std::string name : {"mpi", "mpich"})
    if (std::ranges::count(arguments, "-l" + name) != 0)
      if (auto file = outputOf({compiler, "-print-file-name=lib" + name + ".so"}))
        return findMpiLibrary({file->substr(0, file->find('\n'))});
  return std::nullopt;
}

std::string chooseRuntime(const std::string &choice,
                          const std::function<std::optional<MpiLibrary>()> &programsLibrary) {
  Runtimes runtimes = install::runtimes();
  if (!isAbi(choice) && std::ranges::count(runtimes, choice, &install::Runtime::name) != 0)
    return choice;
  std::optional<MpiLibrary> library = findMpiLibrary({choice});
  const std::string abi = library ? library->abi : abiOfChoice(choice);
  std::erase_if(runtimes, [&](const install::Runtime &runtime) { return runtime.abi() != abi; });
  if (runtimes.size() < 2)
    return runtimes.empty() ? abi : runtimes.front().name;

  const bool namesWrapper = !choice.empty() && !isAbi(choice);
  const auto isKnown = [&] { return library && library->abi == abi; };
  if (!isKnown() && !namesWrapper && programsLibrary)
    library = programsLibrary();
  if (!isKnown())
    if (auto wrapper = findWrapper(namesWrapper ? choice : abi))
      library = linkedMpiLibrary(*wrapper, wrapperFlags(*wrapper).value_or(Words()));
  return isKnown() ? closestRuntime(runtimes, library->file) : runtimes.front().name;
}

} // namespace mpilint
