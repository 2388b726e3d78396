// Clang's driver is kept from looking for a toolkit: it would want one of a version that it knows,
// with libraries for the device. Only the headers matter here.
#include "tools/check/GpuFlags.h"

#include "runtime/base/Spelling.h"
#include "tools/support/Install.h"
#include "tools/support/Mpi.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>

namespace mpilint {
namespace {

/// nvcc's options that take a list, and Clang's for each of its items. A longer name comes first.
constexpr std::pair<std::string_view, std::string_view> nvccLists[] = {
    {"--include-path", "-I"},
    {"--system-include", "-isystem"},
    {"--define-macro", "-D"},
    {"--undefine-macro", "-U"},
    {"-isystem", "-isystem"},
    {"--pre-include", "-include"},
    {"--compiler-options", ""},
    {"-Xcompiler", ""},
    {"-I", "-I"}};
/// Their values look like flags.
constexpr std::string_view nvccOtherTools[] = {"-Xptxas",  "-Xcudafe",        "-Xfatbin",
                                               "-Xnvlink", "--ptxas-options", "--linker-options"};

/// The value of the option at `i`, if it is that one. Moves `i` past a value that stands apart.
std::optional<std::string> takeValue(const Words &words, std::size_t &i, std::string_view option) {
  const std::string &word = words[i];
  if (word == option && i + 1 < words.size())
    return words[++i];
  if (word.starts_with(option) && word.size() > option.size() &&
      (word[option.size()] == '=' || option == "-I"))
    return word.substr(option.size() + (word[option.size()] == '='));
  return std::nullopt;
}

/// The folder above the `bin` that holds the program, both as it is named and past links.
std::vector<fs::path> prefixesOf(const std::string &program) {
  static std::map<std::string, std::vector<fs::path>> known;
  const auto [entry, added] = known.try_emplace(program);
  if (const auto found = added ? findProgram(program) : std::nullopt) {
    std::error_code ignored;
    entry->second = {found->parent_path().parent_path(),
                     fs::canonical(*found, ignored).parent_path().parent_path()};
  }
  return entry->second;
}

struct Toolkit {
  const char *header;
  const char *compiler;
  std::array<const char *, 2> variables;
  const char *usualPlace;
};
constexpr Toolkit cudaToolkit{
    "cuda_runtime.h", "nvcc", {"CUDA_HOME", "CUDA_PATH"}, "/usr/local/cuda"};
constexpr Toolkit hipToolkit{"hip/hip_runtime.h", "hipcc", {"HIP_PATH", "ROCM_PATH"}, "/opt/rocm"};

/// Nothing if the compiler finds them anyway, or if they are nowhere.
std::optional<fs::path> findHeaders(const Toolkit &toolkit, const ParseJob &job,
                                    const std::string &named) {
  std::vector<fs::path> folders;
  const auto addPrefix = [&](const fs::path &prefix) {
    // The others are conda's.
    for (const char *below :
         {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"})
      if (!prefix.empty())
        folders.push_back(job.directory / prefix / below);
  };
  for (const std::string &folder : includeFolders(job.flags))
    folders.push_back(job.directory / folder);
  addPrefix(named);
  if (fs::path(job.compiler).filename() == toolkit.compiler)
    std::ranges::for_each(prefixesOf(job.compiler), addPrefix);
  for (const char *variable : toolkit.variables)
    addPrefix(environment(variable));
  std::ranges::for_each(prefixesOf(toolkit.compiler), addPrefix);
  addPrefix(toolkit.usualPlace);
  for (const fs::path &folder : folders)
    if (std::error_code ignored; fs::exists(folder / toolkit.header, ignored))
      return folder == "/usr/include" ? std::nullopt : std::optional(folder);
  return std::nullopt;
}

} // namespace

GpuCommand::GpuCommand(const ParseJob &job, Words &flat) {
  const std::string compiler = fs::path(job.compiler).filename();
  // An MPI wrapper may have been told to run Kokkos's nvcc_wrapper, and then only its flags tell.
  const bool hasNvccFlags = std::ranges::any_of(flat, [](const std::string &word) {
    return word.starts_with('-') && word.ends_with("-extended-lambda");
  });
  if (compiler.starts_with("nvcc") || hasNvccFlags)
    family_ = Dialect::Cuda;
  else if (compiler.starts_with("hipcc"))
    family_ = Dialect::Hip;
  if (family_ == Dialect::Cuda)
    translateNvcc(flat);

  const std::string extension = job.file.extension();
  if (extension == ".hip")
    language_ = Dialect::Hip;
  else if (extension == ".cu" || extension == ".cuh")
    language_ = family_ == Dialect::Hip ? Dialect::Hip : Dialect::Cuda;
  else if (languageOf(job.file) == Language::Cxx && compiler != "nvcc")
    language_ = family_;
  for (std::size_t i = 0; i < flat.size(); ++i) {
    isSycl_ |= flat[i] == "-fsycl";
    isRelocatable_ |= flat[i] == "-fgpu-rdc" || flat[i] == "-dc" ||
                      flat[i].ends_with("-rdc=true") ||
                      flat[i].ends_with("-relocatable-device-code=true");
    for (const std::string_view option : {"--cuda-path", "--rocm-path", "--hip-path"})
      toolkit_ = takeValue(flat, i, option).value_or(toolkit_);
    if (const auto forced = flat[i] == "-xhip" || flat[i] == "-xcuda" ? flat[i].substr(2)
                                                                      : takeValue(flat, i, "-x"))
      language_ = forced == "hip"             ? Dialect::Hip
                  : forced->starts_with("cu") ? Dialect::Cuda
                                              : Dialect::None;
  }
  isSycl_ |= compiler == "acpp" || compiler == "syclcc" || compiler == "dpcpp";
}

void GpuCommand::translateNvcc(Words &flat) {
  Words plain;
  const auto translate = [&](std::size_t &i) {
    for (const auto &[theirs, ours] : nvccLists) {
      if (const auto list = takeValue(flat, i, theirs)) {
        for (const std::string_view item : base::splitWords(*list, ours.empty() ? ", " : ","))
          append(plain, ours.empty() ? Words{std::string(item)}
                                     : Words{std::string(ours), std::string(item)});
        return;
      }
    }
    for (const std::string_view option : {"-ccbin", "--compiler-bindir"})
      if (const auto compiler = takeValue(flat, i, option))
        return void(hostCompiler_ = *compiler);
    for (const std::string_view option : {"-std", "--std"})
      if (const auto standard = takeValue(flat, i, option))
        return plain.push_back("-std=" + *standard);
    if (flat[i] == "--x")
      plain.push_back("-x");
    else if (!flat[i].starts_with("-maxrregcount") &&
             std::ranges::none_of(nvccOtherTools,
                                  [&](auto name) { return takeValue(flat, i, name).has_value(); }))
      plain.push_back(flat[i]);
  };
  for (std::size_t i = 0; i < flat.size(); ++i)
    translate(i);
  flat = std::move(plain);
}

void GpuCommand::addTo(ParseJob &job) const {
  if (isSycl_)
    for (const fs::path &prefix : prefixesOf(job.compiler))
      for (const char *below : {"include", "include/sycl", "include/AdaptiveCpp"})
        append(job.flags, {"-idirafter", prefix / below});
  const Dialect dialect = language_ != Dialect::None ? language_ : family_;
  if (dialect == Dialect::None)
    return;
  const bool isCuda = dialect == Dialect::Cuda;
  if (const auto headers = findHeaders(isCuda ? cudaToolkit : hipToolkit, job, toolkit_)) {
    append(job.flags, {"-isystem", *headers});
    if (isCuda)
      append(job.flags, {"-isystem", *headers / "cccl"});
  }
  if (!isCuda)
    job.flags.push_back("-D__HIP_PLATFORM_AMD__");
  if (language_ == Dialect::None)
    return;

  for (auto flag = job.flags.begin();
       (flag = std::find(flag, job.flags.end(), "-x")) != job.flags.end();)
    flag = job.flags.erase(flag, flag + 2);
  Words first = {"-x",
                 isCuda ? "cuda" : "hip",
                 "--cuda-host-only",
                 "-nogpuinc",
                 "-nogpulib",
                 "-isystem",
                 install::clangResourceDir() / "include/cuda_wrappers",
                 "-include",
                 isCuda ? "__clang_cuda_runtime_wrapper.h" : "__clang_hip_runtime_wrapper.h"};
  // The version says which function a launch of a kernel calls.
  if (isCuda)
    append(first, {"-Xclang", "-target-sdk-version=11.0", "-idirafter",
                   install::prefix() / "share/mpi-lint/cuda-headers"});
  else // Older HIP headers need these, which Clang 22 no longer defines.
    append(first, {"-D__AMDGCN_WAVEFRONT_SIZE=64", "-D__AMDGCN_WAVEFRONT_SIZE__=64"});
  if (isRelocatable_)
    first.push_back("-fgpu-rdc");
  job.flags.insert(job.flags.begin(), first.begin(), first.end());
}

std::optional<std::string> explainMissingToolkit(const std::string &errors) {
  const auto lacks = [&](std::string_view header) {
    return errors.find(fmt::format("'{}' file not found", header)) != errors.npos;
  };
  if (lacks("cuda.h") || lacks(cudaToolkit.header))
    return "CUDA's headers are missing; put nvcc on PATH, or set CUDA_HOME";
  if (lacks(hipToolkit.header))
    return "HIP's headers are missing; put hipcc on PATH, or set ROCM_PATH";
  if (lacks("sycl/sycl.hpp") || lacks("CL/sycl.hpp"))
    return "SYCL's headers are missing; put its compiler on PATH, or pass '-- -I FOLDER'";
  return std::nullopt;
}

} // namespace mpilint
