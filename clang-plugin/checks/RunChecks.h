// The entry point of the analysis: from lowered units to findings.
#pragma once

#include "clang-plugin/analysis/store/RecordCache.h"
#include "clang-plugin/ir/Program.h"
#include "clang-plugin/project/CheckList.h"
#include "clang-plugin/project/Project.h"

#include <string>
#include <vector>

namespace mpilint {

struct CollectiveFunction {
  Place place;
  std::string name;
  /// Whether every path that returns makes a collective call.
  bool always = false;
  /// One that it reaches, such as "MPI_Allreduce".
  std::string collective;

  auto operator<=>(const CollectiveFunction &) const = default;
};

/// Each list is sorted by place and has no duplicates.
struct Results {
  /// Without those that the project excludes or a comment suppresses.
  std::vector<Finding> findings;
  std::vector<CollectiveFunction> collectiveFunctions;
  /// Conditions that depend on the rank, whether or not they guard a collective. Only on request.
  std::vector<Place> varyingBranches;
  /// The functions that a model or an annotation calls collective.
  std::vector<std::string> modelledCollectives;
  /// Functions past a limit of the analysis, which were not checked. The message names both.
  std::vector<Note> refusals;
};

/// The summary of each function that is written in a file that `isWanted` accepts, as text.
std::string listSummaries(Program program, const Project &project,
                          llvm::function_ref<bool(const std::string &)> isWanted);

/// A `cache` must have been filled under the same models.
Results runChecks(Program program, const Project &project, CheckSet checks,
                  bool listVaryingBranches = false, RecordCache *cache = nullptr);

} // namespace mpilint
