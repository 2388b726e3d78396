// `mpi-lint run`: becomes the program, with the runtime for its MPI preloaded.
#include "tools/mpi-lint/Commands.h"
#include "tools/mpi-lint/Executable.h"
#include "tools/mpi-lint/RuntimeChoice.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"
#include "tools/support/Mpi.h"

#include <fstream>
#include <unistd.h>

namespace mpilint {
namespace {

using Abi = std::optional<std::string>;

Abi abiOfLibraries(const Words &names) {
  for (const std::string &name : names)
    if (Abi abi = abiOfLibrary(name))
      return abi;
  return std::nullopt;
}

Abi abiOfProgram(const fs::path &file) {
  auto program = Executable::read(file);
  if (!program)
    return std::nullopt;
  if (Abi abi = abiOfLibraries(program->needed))
    return abi;
  const std::vector<fs::path> loaded = loadedLibraries(file);
  for (const fs::path &library : loaded)
    if (Abi abi = abiOfLibrary(library.filename().string()))
      return abi;
  // MVAPICH can number its library in its own way.
  if (auto library = findMpiLibrary(loaded))
    return library->abi;
  if (containsMpi(file))
    throw Failure("'{}' has MPI linked in statically, so its calls cannot be intercepted; link it "
                  "with MPI's shared library",
                  file.string());
  return std::nullopt;
}

/// Commands such as env, numactl and gdb name the real program among their arguments.
std::vector<fs::path> programsIn(const Words &command) {
  std::vector<fs::path> programs;
  for (const std::string &word : command)
    if (auto file = findProgram(word); file && access(file->c_str(), X_OK) == 0)
      programs.push_back(*file);
  return programs;
}

Abi abiOfCommand(const Words &command) {
  for (const fs::path &file : programsIn(command))
    if (Abi abi = abiOfProgram(file))
      return abi;
  return std::nullopt;
}

/// Only variables that one family alone sets count: Slurm sets PMI_RANK for any MPI.
Abi abiOfLauncher() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE"))
    return "openmpi";
  if (std::getenv("MPI_LOCALNRANKS"))
    return "mpich";
  return std::nullopt;
}

/// The extension module of mpi4py, if the command starts a Python that has one.
std::optional<fs::path> findMpi4py(const fs::path &program, Words command) {
  std::ifstream script(program);
  if (std::string line; script.get() == '#' && script.get() == '!' && std::getline(script, line))
    append(command, splitCommand(line));
  for (const std::string &word : command)
    if (fs::path(word).filename().string().starts_with("python")) {
      const char *probe = "import importlib.util as u; print(u.find_spec('mpi4py.MPI').origin)";
      if (auto module = outputOf({word, "-c", probe}))
        return module->substr(0, module->find('\n'));
    }
  return std::nullopt;
}

std::string findAbi(const fs::path &program, const Words &command) {
  if (Abi abi = abiOfCommand(command))
    return *abi;
  if (Abi abi = abiOfLauncher())
    return *abi;
  if (auto module = findMpi4py(program, command))
    if (Abi abi = abiOfProgram(*module))
      return *abi;
  if (Words installed = install::abis(); installed.size() == 1)
    return installed.front();
  // PALS, and the plugins of Slurm and Flux that imitate it, start any MPI, but mostly Cray's.
  if (std::getenv("PALS_RANKID"))
    return "mpich";
  throw Failure("cannot tell which MPI '{}' uses; start it with 'mpi-lint run --mpi openmpi' or "
                "'--mpi mpich'",
                command.front());
}

std::optional<MpiLibrary> findLibrary(const fs::path &program, const Words &command) {
  for (const fs::path &file : programsIn(command))
    if (auto library = findMpiLibrary(loadedLibraries(file)))
      return library;
  auto module = findMpi4py(program, command);
  return module ? findMpiLibrary(loadedLibraries(*module)) : std::nullopt;
}

void prepend(const char *variable, const std::string &value) {
  std::string old = environment(variable);
  setenv(variable, (old.empty() ? value : value + ":" + old).c_str(), true);
}

} // namespace

int runCommand(const Invocation &invocation) {
  if (!invocation.tail || invocation.tail->empty())
    throw Failure("no program given; try 'mpiexec -n 4 mpi-lint run ./app'");
  Words command = *invocation.tail;
  auto program = findProgram(command.front());
  // Launchers look in the working folder too.
  if (!program && (program = findProgram("./" + command.front())))
    command.front() = *program;
  if (!program)
    execute(command);

  std::string name = program->filename();
  if (name.starts_with("mpiexec") || name.starts_with("mpirun") || name == "srun" ||
      name == "aprun" || name == "jsrun" || name == "orterun" || name == "prterun")
    throw Failure("the launcher goes first: '{} ... mpi-lint run PROGRAM'", name);

  const std::string choice = invocation.mpi.empty() ? findAbi(*program, command) : invocation.mpi;
  fs::path runtime =
      install::runtime(chooseRuntime(choice, [&] { return findLibrary(*program, command); }));
  // LD_PRELOAD has no way to quote a space.
  if (runtime.string().find(' ') != std::string::npos) {
    prepend("LD_LIBRARY_PATH", runtime.parent_path());
    runtime = runtime.filename();
  }
  prepend("LD_PRELOAD", runtime);
  // AddressSanitizer refuses to start behind another library, though ours hides nothing of it.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  execute(command);
}

} // namespace mpilint
