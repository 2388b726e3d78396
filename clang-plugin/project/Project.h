// The project file, `.mpi-lint`: checks, paths, the MPI wrapper, and models of functions.
#pragma once

#include "clang-plugin/project/Model.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Error.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint {

/// Immutable once made, so threads may share one.
class Project {
public:
  /// No project file: the default checks and the shipped models.
  Project() = default;

  /// Errors read "FILE:LINE: cause". Patterns are relative to the folder of `path`.
  static llvm::Expected<Project> parse(std::string_view text, const std::string &path);
  static llvm::Expected<Project> load(const std::string &path);
  /// Loads the nearest `.mpi-lint` in or above `start`, a file or a folder, if there is one.
  static llvm::Expected<Project> discover(const std::string &start);

  /// The file that this was read from, or empty.
  const std::string &path() const { return path_; }
  /// The `checks` setting, in the syntax of `--checks`, or empty. Its names are valid.
  const std::string &checks() const { return checks_; }

  /// Whether findings in this file, given by its absolute path, are left out. It is still analysed.
  bool excludes(std::string_view file) const;

  bool hasWrapper() const { return !wrapperFiles_.empty() || !wrapperScopes_.empty(); }
  /// Whether `function`, a qualified name, in `file`, an absolute path, may call MPI directly.
  bool isWrapper(std::string_view file, std::string_view function) const;

  /// `name` is qualified, without template arguments or inline namespaces:
  /// "std::filesystem::exists", "std::thread::thread". `parameterCount` is that of the declaration,
  /// without `this` and `...`.
  const FunctionModel *findFunction(std::string_view name, std::size_t parameterCount) const;
  /// Of a global or a field, such as "Comm::me": Uniform, MayVary, RankDependent or None.
  ModelRole findVariable(std::string_view name) const;

  /// Changes with any model, shipped or not: part of the key of whatever is cached under them.
  std::uint64_t modelFingerprint() const;

private:
  friend class ProjectParser;

  struct Overload {
    FunctionModel model;
    /// Whether it also fits a function with more parameters than the model lists.
    bool open = true;
  };

  static const Project &shipped();
  const FunctionModel *findOwnFunction(std::string_view name, std::size_t parameterCount) const;
  bool matchesPath(const std::vector<std::string> &patterns, std::string_view file) const;

  std::string path_;
  std::string checks_;
  std::vector<std::string> excluded_;
  std::vector<std::string> wrapperFiles_;
  std::vector<std::string> wrapperScopes_;
  llvm::StringMap<std::vector<Overload>> functions_;
  llvm::StringMap<ModelRole> variables_;
  std::uint64_t fingerprint_ = 0;
};

} // namespace mpilint
