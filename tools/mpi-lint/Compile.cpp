// `mpi-lint compile`: runs a compiler with the plugin, and links the runtime.
#include "tools/mpi-lint/Commands.h"
#include "tools/mpi-lint/RuntimeChoice.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"
#include "tools/support/Mpi.h"

#include <algorithm>

namespace mpilint {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool hasAny(const Words &arguments, std::initializer_list<std::string_view> flags) {
  return std::ranges::find_first_of(arguments, flags) != arguments.end();
}

Words withResponseFiles(const Words &arguments) {
  Words expanded;
  for (const std::string &argument : arguments) {
    auto text = argument.starts_with('@') ? readText(argument.substr(1)) : std::nullopt;
    append(expanded, text ? splitCommand(*text) : Words{argument});
  }
  return expanded;
}

bool links(const Words &arguments) {
  auto isOperand = [](const std::string &word) { return word == "-" || !word.starts_with('-'); };
  // Without an operand it is a query such as --version, which a library would turn into a link.
  return (std::ranges::any_of(arguments, isOperand) || hasAny(arguments, {"-show"})) &&
         !hasAny(arguments, {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only", "--precompile",
                             "--analyze", "c-header", "c++-header"});
}

bool isFortran(const std::string &name) {
  return contains(name, "fort") || contains(name, "f77") || contains(name, "f90") ||
         contains(name, "ifx") || contains(name, "flang") || name.ends_with("fc");
}

void requireMatchingClang(const std::string &compiler) {
  auto version = outputOf({compiler, "-dumpversion"});
  if (version && !version->starts_with(fmt::format("{}.", install::llvmVersion())))
    throw Failure("'{}' is Clang {}, but the plugin is built for Clang {}; use '{}'", compiler,
                  version->substr(0, version->find('.')), install::llvmVersion(),
                  install::clang(contains(compiler, "++")).string());
}

/// Makes `compiler` use the Clang that fits the plugin. False if it cannot.
bool selectClang(std::string &compiler) {
  std::string name = fs::path(compiler).filename();
  if (install::llvmVersion().empty() || isFortran(name))
    return false;
  if (isMpiWrapper(name)) {
    for (std::string family : {"OMPI", "MPICH", "I_MPI"}) {
      setenv((family + "_CC").c_str(), install::clang().c_str(), true);
      setenv((family + "_CXX").c_str(), install::clang(true).c_str(), true);
    }
    return true;
  }
  if (!contains(name, "clang"))
    return false;
  if (compiler == "clang" || compiler == "clang++")
    compiler = install::clang(compiler == "clang++");
  else
    requireMatchingClang(compiler);
  return true;
}

const char *whatPluginNeeds() {
  return install::llvmVersion().empty() ? "a build of mpi-lint with LLVM"
                                        : "an MPI wrapper or Clang";
}

std::optional<std::string> runtimeForLink(std::string choice, const std::string &compiler,
                                          Words arguments) {
  const auto library = [&] {
    if (isMpiWrapper(compiler))
      append(arguments, wrapperFlags(compiler).value_or(Words()));
    return linkedMpiLibrary(compiler, arguments);
  };
  if (choice.empty() && isMpiWrapper(compiler))
    choice = compiler;
  if (choice.empty())
    choice = abiOfArguments(arguments).value_or("");
  if (choice.empty())
    choice = library().value_or(MpiLibrary()).abi;
  return choice.empty() ? std::nullopt : std::optional(chooseRuntime(choice, library));
}

} // namespace

int compileCommand(const Invocation &invocation) {
  Words arguments = invocation.tail.value_or(Words());
  Words command;
  if (!arguments.empty() && arguments.front().ends_with("ccache")) {
    command.push_back(arguments.front());
    arguments.erase(arguments.begin());
  }
  if (arguments.empty())
    throw Failure("no compiler given; try 'mpi-lint compile mpicc app.c -o app'");
  std::string compiler = arguments.front();
  arguments.erase(arguments.begin());

  bool withPlugin = selectClang(compiler);
  if (!findProgram(compiler))
    throw Failure("cannot find the compiler '{}'", compiler);
  if (invocation.predict && !withPlugin && !isFortran(fs::path(compiler).filename()))
    throw Failure("--predict needs the plugin, and so {}", whatPluginNeeds());
  command.push_back(compiler);
  if (withPlugin) {
    append(command, {"--start-no-unused-arguments", "-fplugin=" + install::plugin().string()});
    if (invocation.predict)
      command.emplace_back("-fplugin-arg-mpilint-predict");
    command.emplace_back("--end-no-unused-arguments");
  }

  if (Words all = withResponseFiles(arguments); links(all)) {
    auto runtime = runtimeForLink(invocation.mpi, compiler, all);
    if (hasAny(all, {"-static", "-static-pie", "-static-mpi"}))
      throw Failure("the runtime is a shared library; link without -static");
    if (runtime) {
      append(command, runtimeLinkFlags(*runtime));
      if (fs::exists(install::sumLibrary(*runtime)))
        append(arguments, sumLinkFlags(*runtime));
    } else {
      fmt::print(stderr, "mpi-lint: note: this command links no MPI that is known, so the runtime "
                         "is left out; name the MPI with --mpi\n");
    }
    if (!withPlugin && !isFortran(fs::path(compiler).filename()))
      fmt::print(stderr, "mpi-lint: note: '{}' runs without the plugin, which needs {}\n", compiler,
                 whatPluginNeeds());
  }
  append(command, arguments);
  // MPI's wrappers add their libraries to these too, which GCC passes over in silence.
  if (withPlugin && hasAny(arguments, {"-M", "-MM", "-fsyntax-only"}))
    command.emplace_back("-Qunused-arguments");
  // Last, so that the headers of a shared prefix such as /usr/local hide none of the project's.
  if (withPlugin)
    append(command, {"--start-no-unused-arguments", "-idirafter", install::includeDir(),
                     "--end-no-unused-arguments"});
  else
    command.push_back("-I" + install::includeDir().string());
  if (invocation.verbose)
    fmt::print(stderr, "{}\n", joinCommand(command));
  execute(command);
}

} // namespace mpilint
