// The site tables of a program and its libraries, read from their files.
#pragma once

#include <deque>
#include <mpilint/SiteTable.h>
#include <set>
#include <string>
#include <unordered_map>

namespace mpilint {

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

  [[nodiscard]] const FunctionRef *findFunction(FunctionId id) const;
  [[nodiscard]] const BranchRef *findBranch(BranchId id) const;

private:
  void add(SiteTable table);

  std::set<std::string> modules_;
  std::deque<SiteTable> tables_;
  std::unordered_map<FunctionId, FunctionRef> functions_;
  std::unordered_map<BranchId, BranchRef> branches_;
};

} // namespace mpilint
