// Turns the command of any compiler into one that Clang's front end accepts.
#include "tools/check/Flags.h"

#include "tools/check/GpuFlags.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"
#include "tools/support/Mpi.h"

#include <algorithm>
#include <map>
#include <sstream>

namespace mpilint {
namespace {

using Names = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view word, Names names) {
  return std::ranges::find(names, word) != names.end();
}

std::string_view prefixAmong(std::string_view word, Names prefixes) {
  auto found = std::ranges::find_if(prefixes, [&](auto name) { return word.starts_with(name); });
  return found == prefixes.end() ? "" : *found;
}

// These lists say what to keep, not what to drop: no list of every compiler's flags for warnings,
// code generation, output and precompiled headers would stay complete.
const Names takesValue = {"-I",         "-D",        "-U",       "-isystem",    "-iquote",
                          "-idirafter", "-isysroot", "-imacros", "-include",    "-iprefix",
                          "-x",         "--sysroot", "-target",  "-iwithprefix"};
const Names keptPrefixes = {"-std=",
                            "--std=",
                            "-stdlib=",
                            "-nostdinc",
                            "-ansi",
                            "-pthread",
                            "-trigraphs",
                            "-m",
                            "--target=",
                            "--gcc-toolchain=",
                            "--gcc-install-dir=",
                            "-ftemplate-depth",
                            "-fconstexpr-depth",
                            "-fconstexpr-steps",
                            "-fbracket-depth",
                            "-fopenmp-version="};
const Names keptFeatures = {"exceptions",   "rtti",           "signed-char",       "unsigned-char",
                            "short-enums",  "short-wchar",    "ms-extensions",     "gnu89-inline",
                            "gnu-keywords", "operator-names", "access-control",    "char8_t",
                            "blocks",       "openmp",         "openmp-simd",       "freestanding",
                            "aligned-new",  "declspec",       "sized-deallocation"};

bool isKeptFeature(std::string_view flag) {
  return flag.starts_with("-f") &&
         isOneOf(flag.substr(flag.starts_with("-fno-") ? 5 : 2), keptFeatures);
}

/// Replaces response files by their contents, and flags that forward others by those.
void flatten(const Words &arguments, const fs::path &directory, Words &flat, int depth = 0) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string &word = arguments[i];
    const bool namesNext = isOneOf(word, {"--options-file", "-optf"}) && i + 1 < arguments.size();
    if (word.starts_with('@') || namesNext) {
      fs::path file = directory / (namesNext ? arguments[++i] : word.substr(1));
      auto text = readText(file);
      // CMake names a module map for every C++20 file, but writes it only during the build.
      if (!text && file.extension() != ".modmap")
        throw Failure("cannot read the response file '{}'", file.string());
      if (depth > 16)
        throw Failure("the response file '{}' includes itself", file.string());
      flatten(splitCommand(text.value_or("")), directory, flat, depth + 1);
    } else if (word.starts_with("-Wp,")) {
      std::istringstream parts(word.substr(4));
      for (std::string part; std::getline(parts, part, ',');)
        flat.push_back(part);
    } else if (isOneOf(word, {"-o", "-Xlinker", "-Xassembler", "-mllvm", "-include-pch",
                              "-Xarch_device"})) {
      i += i + 1 < arguments.size() && arguments[i + 1] == "-Xclang" ? 2 : 1;
    } else if (!isOneOf(word, {"-Xclang", "-Xpreprocessor"})) {
      flat.push_back(word);
    }
  }
}

void keepMeaningful(const Words &flat, Words &kept) {
  for (std::size_t i = 0; i < flat.size(); ++i) {
    const std::string &word = flat[i];
    if (std::string_view option = prefixAmong(word, takesValue); !option.empty()) {
      std::string value = word == option && i + 1 < flat.size()
                              ? flat[++i]
                              : word.substr(option.size() + (word[option.size()] == '='));
      if (option == "-include") // The driver would prefer another compiler's precompiled header.
        append(kept, {"-Xclang", "-include", "-Xclang", value});
      // Intel's -xHost is no language; the two macros alone tell a shared library's twin apart.
      else if (option == "-x" ? value.starts_with('c') || isOneOf(value, {"hip", "f95", "f77"})
                              : option != "-D" || (value != "PIC" && !value.ends_with("_EXPORTS")))
        append(kept, {std::string(option), value});
    } else if (word.starts_with("-fopenmp=") || isOneOf(word, {"-qopenmp", "-fiopenmp", "-mp"})) {
      kept.push_back("-fopenmp");
    } else if (!prefixAmong(word, keptPrefixes).empty() || isKeptFeature(word)) {
      kept.push_back(word);
    }
  }
}

/// Skips launchers such as ccache, `cmake -E env A=1` and `mpi-lint compile`.
std::string compilerOf(const Words &arguments) {
  for (const std::string &word : arguments)
    if (!word.starts_with('-') && word.find('=') == std::string::npos &&
        !isOneOf(fs::path(word).filename().string(),
                 {"ccache", "sccache", "distcc", "icecc", "buildcache", "env", "cmake", "time",
                  "mpi-lint", "compile", "scorep"}))
      return word;
  return "cc";
}

bool compilesCxx(const std::string &compiler) {
  std::string name = fs::path(compiler).filename();
  return std::ranges::any_of(Names{"++", "cxx", "CC", "icpc", "icpx"},
                             [&](auto mark) { return name.find(mark) != std::string::npos; });
}

std::string whyLeftOut(const ParseJob &job) {
  auto option = std::find(job.flags.rbegin(), job.flags.rend(), "-x");
  std::string forced = option == job.flags.rend() ? "" : *std::prev(option);
  if (isOneOf(forced, {"c", "c++", "cuda", "hip"}))
    return "";
  if (languageOf(job.file) == Language::Fortran || forced.starts_with('f'))
    return "Fortran";
  return languageOf(job.file) == Language::Other ? "not C or C++" : "";
}

/// Finds the include path that an MPI wrapper hides, asking each wrapper once.
class MpiFlags {
public:
  explicit MpiFlags(const std::string &choice) : choice_(choice) {}

  void addTo(ParseJob &job, const std::string &compiler) {
    if (isMpiWrapper(compiler)) {
      bool relative = fs::path(compiler).has_parent_path();
      append(job.flags, flagsOf(relative ? (job.directory / compiler).string() : compiler));
    }
    for (const std::string &folder : includeFolders(job.flags))
      if (std::error_code ignored; fs::exists(job.directory / folder / "mpi.h", ignored))
        return;
    if (!fallback_) {
      auto wrapper = findWrapper(choice_);
      if (!wrapper && !choice_.empty())
        throw Failure("--mpi: there is no compiler wrapper for '{}' on PATH", choice_);
      fallback_ = wrapper ? includeFolders(flagsOf(*wrapper)) : Words();
    }
    for (const std::string &folder : *fallback_)
      append(job.flags, {"-idirafter", folder});
  }

private:
  const Words &flagsOf(const std::string &wrapper) {
    auto [entry, added] = asked_.try_emplace(wrapper);
    if (added)
      keepMeaningful(wrapperFlags(wrapper).value_or(Words()), entry->second);
    return entry->second;
  }

  std::string choice_;
  std::optional<Words> fallback_;
  std::map<std::string, Words> asked_;
};

} // namespace

Language languageOf(const fs::path &file) {
  std::string extension = file.extension();
  if (extension == ".c")
    return Language::C;
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return tolower(c); });
  if (isOneOf(extension, {".c", ".cc", ".cp", ".cpp", ".cxx", ".c++"}))
    return Language::Cxx;
  if (isOneOf(extension, {".h", ".hh", ".hpp", ".hxx", ".cuh"}))
    return Language::Header;
  if (isOneOf(extension, {".f", ".for", ".ftn", ".f77", ".f90", ".f95", ".f03", ".f08", ".cuf"}))
    return Language::Fortran;
  return isOneOf(extension, {".cu", ".hip"}) ? Language::Gpu : Language::Other;
}

bool isSource(const fs::path &file) {
  return languageOf(file) == Language::C || languageOf(file) == Language::Cxx ||
         languageOf(file) == Language::Gpu;
}

std::optional<fs::path> compilerHeaders(const ParseJob &job) {
  const std::string name = fs::path(job.compiler).filename();
  const bool isGcc = isOneOf(name, {"cc", "c++"}) || name.find("gcc") != std::string::npos ||
                     name.find("g++") != std::string::npos;
  if (!isGcc && !isMpiWrapper(name))
    return std::nullopt;
  const std::string shown = outputOf({job.compiler, "-print-file-name=include"}).value_or("");
  const fs::path folder = shown.substr(0, shown.find('\n'));
  return folder.is_absolute() ? std::optional(folder) : std::nullopt;
}

ParsePlan planParsing(const std::vector<CompileCommand> &commands, const Invocation &invocation) {
  ParsePlan plan;
  MpiFlags mpi(invocation.mpi);
  Words extra;
  flatten(invocation.tail.value_or(Words()), fs::current_path(), extra);
  for (const CompileCommand &command : commands) {
    std::string compiler = compilerOf(command.arguments);
    ParseJob job{command.directory, command.file, {}, compiler};
    if (compilesCxx(compiler))
      job.flags.push_back("--driver-mode=g++");
    Words flat;
    flatten(command.arguments, command.directory, flat);
    append(flat, extra);
    const GpuCommand gpu(job, flat);
    keepMeaningful(flat, job.flags);
    gpu.addTo(job);
    // One list of flags may serve C and C++ files together.
    bool cxx = languageOf(job.file) == Language::Cxx || compilesCxx(compiler);
    if (isSource(job.file) && std::ranges::count(job.flags, "-x") == 0)
      std::erase_if(job.flags, [&](const std::string &flag) {
        return flag.starts_with("-std=") && cxx != (flag.find("++") != std::string::npos);
      });
    if (std::string reason = whyLeftOut(job); !reason.empty()) {
      plan.leftOut.push_back({job.file, reason});
      continue;
    }
    mpi.addTo(job, gpu.hostCompiler().empty() ? compiler : gpu.hostCompiler());
    append(job.flags, {"-idirafter", install::includeDir()});
    plan.jobs.push_back(std::move(job));
  }
  std::ranges::sort(plan.jobs, {}, &ParseJob::key);
  plan.jobs.erase(std::ranges::unique(plan.jobs, {}, &ParseJob::key).begin(), plan.jobs.end());
  return plan;
}

} // namespace mpilint
