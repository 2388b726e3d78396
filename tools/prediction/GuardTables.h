// The guard tables of a program and its libraries, and what their calls lead to.
#pragma once

#include "tools/diagnosis/Layer.h"

#include <deque>
#include <map>
#include <mpilint/Calls.h>
#include <mpilint/GuardTable.h>
#include <set>
#include <span>
#include <unordered_set>

namespace mpilint::diagnosis {

struct RoutineRef {
  const GuardTable *table = nullptr;
  const GuardTable::Routine *routine = nullptr;

  const std::string &text(std::uint32_t index) const { return table->texts[index]; }
  const GuardTable::Step &step(std::uint32_t index) const { return routine->steps[index]; }
};

/// The collectives that some steps may lead to.
struct Prospects {
  std::uint32_t families = 0; ///< A bit for each.
  bool leavesTables = false;  ///< A call goes through a pointer, or into a prebuilt library.
};

/// The first collective that a side is sure to reach.
struct SureCollective {
  std::string name;
  std::uint32_t step = 0;
  bool isOnWorld = false;
};

class GuardTables {
public:
  struct GuardRef : RoutineRef {
    const GuardTable::Guard *guard = nullptr;
  };
  struct ComparisonRef {
    const GuardTable *table = nullptr;
    const GuardTable::Comparison *comparison = nullptr;
  };

  /// A large library has very many guards and comparisons, so only these can be found later.
  explicit GuardTables(std::unordered_set<std::uint32_t> wantedIds)
      : wantedIds_(std::move(wantedIds)) {}

  void addModule(const std::string &path);

  const GuardRef *findGuard(GuardId id) const;
  const ComparisonRef *findComparison(ComparisonId id) const;
  bool mentionsSelf() const { return mentionsSelf_; }

  Prospects prospectsOf(RoutineRef owner, std::span<const std::uint32_t> steps) const;
  std::optional<SureCollective> sureCollectiveOf(RoutineRef owner, const GuardTable::Side &side,
                                                 unsigned depth = 0) const;
  bool endsJob(RoutineRef owner, const GuardTable::Side &side, unsigned depth = 0) const;
  /// Nothing unless every way through the side makes the same collectives.
  std::optional<std::vector<Call>> sequenceOf(RoutineRef owner, const GuardTable::Side &side,
                                              unsigned depth = 0) const;

private:
  void add(GuardTable table);
  const RoutineRef *calleeOf(RoutineRef owner, const GuardTable::Step &step) const;

  std::unordered_set<std::uint32_t> wantedIds_;
  std::deque<GuardTable> tables_;
  /// By the table that they are local to, if any, and by symbol.
  std::map<std::pair<const GuardTable *, std::string_view>, RoutineRef> routines_;
  std::unordered_map<GuardId, GuardRef> guards_;
  std::unordered_map<ComparisonId, ComparisonRef> comparisons_;
  bool mentionsSelf_ = false;
  mutable std::map<const GuardTable::Side *, std::optional<SureCollective>> sure_;
  mutable std::map<const GuardTable::Side *, bool> ends_;
};

std::vector<std::uint32_t> allStepsOf(const GuardTable::Side &side);

} // namespace mpilint::diagnosis
