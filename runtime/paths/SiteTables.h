// The site tables of a program and its libraries.
#pragma once

#include "runtime/record/Chunks.h"

#include <deque>
#include <mpilint/SiteTable.h>
#include <set>
#include <string>
#include <unordered_map>

namespace mpilint::paths {

class SiteTables {
public:
  struct FunctionRef {
    const SiteTable *table = nullptr;
    const SiteTable::Function *function = nullptr;
  };
  struct BranchRef {
    const SiteTable *table = nullptr;
    const SiteTable::Routine *routine = nullptr;
    const SiteTable::Branch *branch = nullptr;
  };

  /// Reads each file once. One that is missing or holds no tables adds nothing.
  void addModule(const std::string &path);
  /// The same for this process, from its memory.
  void addLoadedModules();

  [[nodiscard]] const FunctionRef *findFunction(FunctionId id) const;
  [[nodiscard]] const BranchRef *findBranch(BranchId id) const;

private:
  void addNotes(ByteView notes);
  void add(SiteTable table);

  std::set<std::string> modules_;
  std::deque<SiteTable> tables_;
  std::unordered_map<FunctionId, FunctionRef> functions_;
  std::unordered_map<BranchId, BranchRef> branches_;
};

} // namespace mpilint::paths
