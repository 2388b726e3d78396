// Tells which MPI a wrapper, a command line or a library belongs to.
#include "tools/support/Mpi.h"

#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <algorithm>

namespace mpilint {
namespace {

/// The values of options that are spelled either "-Ivalue" or "-I value".
Words valuesOf(const Words &arguments, std::initializer_list<std::string_view> options) {
  Words values;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    for (std::string_view option : options) {
      if (arguments[i] == option && i + 1 < arguments.size())
        values.push_back(arguments[i + 1]);
      else if (arguments[i].starts_with(option))
        values.push_back(arguments[i].substr(option.size()));
    }
  return values;
}

std::optional<std::string> abiOfHeader(const std::string &header) {
  if (header.find("#define OPEN_MPI") != std::string::npos)
    return "openmpi";
  if (header.find("#define MPICH_") != std::string::npos)
    return "mpich";
  return std::nullopt;
}

std::optional<std::string> abiOfLibraryFile(const fs::path &file) {
  std::error_code missing;
  return abiOfLibrary(fs::canonical(file, missing).filename().string());
}

} // namespace

bool isAbi(const std::string &name) { return name == "openmpi" || name == "mpich"; }

bool isMpiWrapper(const std::string &compiler) {
  std::string name = fs::path(compiler).filename();
  return name.starts_with("mpi") || name.starts_with("h5p") || name.starts_with("osh");
}

std::optional<Words> wrapperFlags(const std::string &wrapper) {
  auto shown = outputOf({wrapper, "-show"});
  Words words = splitCommand(shown.value_or(""));
  if (words.empty())
    return std::nullopt;
  words.erase(words.begin());
  return words;
}

std::optional<std::string> findWrapper(const std::string &choice) {
  if (!choice.empty() && !isAbi(choice)) {
    const auto runtimes = install::runtimes();
    const auto named = std::ranges::find(runtimes, choice, &install::Runtime::name);
    const std::string &wrapper = named != runtimes.end() ? named->wrapper : choice;
    return findProgram(wrapper) ? std::optional(wrapper) : std::nullopt;
  }
  for (const char *name : {"mpicc", "mpicc.openmpi", "mpicc.mpich"})
    if (findProgram(name) && (choice.empty() || abiOfWrapper(name) == choice))
      return name;
  return std::nullopt;
}

Words includeFolders(const Words &arguments) {
  return valuesOf(arguments, {"-I", "-isystem", "-idirafter"});
}

std::vector<fs::path> linkedFiles(const Words &arguments) {
  std::vector<fs::path> files;
  for (const std::string &argument : arguments)
    if (!argument.starts_with('-'))
      files.emplace_back(argument);
  for (const std::string &name : valuesOf(arguments, {"-l"}))
    for (const std::string &folder : valuesOf(arguments, {"-L"}))
      files.push_back(fs::path(folder) / ("lib" + name + ".so"));
  return files;
}

std::optional<std::string> abiOfLibrary(std::string_view soname) {
  auto suffix = soname.find(".so.");
  if (suffix == std::string_view::npos)
    return std::nullopt;
  std::string_view name = soname.substr(0, suffix);
  if (name.starts_with("libmpich"))
    return "mpich";
  if (name == "libmpi_abi")
    throw Failure("{} has the standard ABI of MPI 5, which mpi-lint does not support; use the ABI "
                  "of Open MPI or of MPICH",
                  soname);
  // Cray's libraries are named like libmpi_gnu_91, and Open MPI's bindings like libmpi_mpifh.
  if (name != "libmpi" && name != "libmpifort" && !name.starts_with("libmpi_"))
    return std::nullopt;
  // The members of the MPICH ABI initiative all keep version 12; Open MPI counts in tens.
  int version = std::atoi(std::string(soname.substr(suffix + 4)).c_str());
  if (version == 12)
    return "mpich";
  return version >= 20 ? std::optional("openmpi") : std::nullopt;
}

std::optional<std::string> abiOfArguments(const Words &arguments) {
  for (const std::string &folder : includeFolders(arguments))
    if (auto header = readFile(fs::path(folder) / "mpi.h"))
      if (auto abi = abiOfHeader(*header))
        return abi;
  for (const fs::path &file : linkedFiles(arguments))
    if (file.filename().string().starts_with("libmpi"))
      if (auto abi = abiOfLibraryFile(file))
        return abi;
  return std::ranges::count(valuesOf(arguments, {"-l"}), "mpich") != 0 ? std::optional("mpich")
                                                                       : std::nullopt;
}

std::optional<std::string> abiOfWrapper(const std::string &wrapper) {
  auto flags = wrapperFlags(wrapper);
  return flags ? abiOfArguments(*flags) : std::nullopt;
}

} // namespace mpilint
