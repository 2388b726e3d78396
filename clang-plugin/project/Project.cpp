// Finds a project file and answers questions from it and from the shipped models.
#include "clang-plugin/project/Project.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>
#include <fnmatch.h>

namespace mpilint {

namespace fs = std::filesystem;

static constexpr std::string_view shippedModels =
#include "ShippedModels.inc"
    ;

static fs::path absoluteNormal(const fs::path &path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

static fs::path withoutLinks(const fs::path &path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored);
}

llvm::Expected<Project> Project::load(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createStringError(file.getError(), path + ": " + file.getError().message());
  return parse((*file)->getBuffer(), absoluteNormal(path));
}

llvm::Expected<Project> Project::discover(const std::string &start) {
  for (fs::path folder = absoluteNormal(start.empty() ? "." : start);;
       folder = folder.parent_path()) {
    std::error_code ignored;
    if (const fs::path file = folder / ".mpi-lint"; fs::is_regular_file(file, ignored))
      return load(file);
    if (!folder.has_relative_path())
      return Project();
  }
}

const Project &Project::shipped() {
  static const Project models = [] {
    Project project = llvm::cantFail(parse(shippedModels, "shipped models"));
    for (auto &function : project.functions_)
      for (Overload &overload : function.second)
        overload.model.shipped = true;
    return project;
  }();
  return models;
}

bool Project::matchesPath(const std::vector<std::string> &patterns, std::string_view file) const {
  if (patterns.empty())
    return false;
  const auto matchesFrom = [&](const fs::path &path, const fs::path &folder) {
    const fs::path relative = path.lexically_relative(folder);
    return llvm::any_of(patterns, [&](const std::string &pattern) {
      const fs::path &subject = pattern.starts_with('/') ? path : relative;
      return fnmatch(pattern.c_str(), subject.c_str(), FNM_LEADING_DIR) == 0;
    });
  };
  // The build may reach the sources through a link, and the sources may hold links of their own.
  const fs::path folder = fs::path(path_).parent_path();
  return matchesFrom(absoluteNormal(file), folder) ||
         matchesFrom(withoutLinks(file), withoutLinks(folder));
}

bool Project::excludes(std::string_view file) const { return matchesPath(excluded_, file); }

bool Project::isWrapper(std::string_view file, std::string_view function) const {
  const auto encloses = [&](const std::string &scope) {
    llvm::StringRef rest = function;
    return rest.consume_front(scope) && (rest.empty() || rest.starts_with("::") ||
                                         rest.starts_with("<") || rest.starts_with("("));
  };
  return llvm::any_of(wrapperScopes_, encloses) || matchesPath(wrapperFiles_, file);
}

const FunctionModel *Project::findOwnFunction(std::string_view name,
                                              std::size_t parameterCount) const {
  const auto found = functions_.find(name);
  if (found == functions_.end())
    return nullptr;
  for (const Overload &overload : llvm::reverse(found->second)) {
    const std::size_t listed = overload.model.parameters.size();
    if (listed == parameterCount || (overload.open && listed < parameterCount))
      return &overload.model;
  }
  return nullptr;
}

const FunctionModel *Project::findFunction(std::string_view name,
                                           std::size_t parameterCount) const {
  if (const FunctionModel *own = findOwnFunction(name, parameterCount))
    return own;
  return shipped().findOwnFunction(name, parameterCount);
}

ModelRole Project::findVariable(std::string_view name) const {
  const auto own = variables_.find(name);
  return own != variables_.end() ? own->second : shipped().variables_.lookup(name);
}

std::uint64_t Project::modelFingerprint() const { return fingerprint_ + shipped().fingerprint_; }

} // namespace mpilint
