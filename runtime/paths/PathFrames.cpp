// A call path as the source has it: one step for each call, inlined or not, with its guards.
#include "runtime/paths/PathFrames.h"

#include "runtime/paths/SiteTables.h"

#include <algorithm>
#include <deque>

namespace mpilint::paths {
namespace {

bool sameCall(const PathFrame &a, const PathFrame &b) {
  if (a.place == nullptr || b.place == nullptr || !sameRoutine(a, b))
    return false;
  // Within one routine of one unit, copies of a call in several functions differ in nothing else.
  return a.place->line == b.place->line && a.place->guards == b.place->guards;
}

bool hasOwnCondition(const PathFrame &step, const PathFrame &other, bool loopsCount) {
  const std::map<std::uint32_t, Condition> others = conditionsOf(other);
  return std::ranges::any_of(conditionsOf(step), [&](const auto &entry) {
    const auto found = others.find(entry.first);
    if (found != others.end())
      return (entry.second.ways & ~found->second.ways) != 0;
    return loopsCount || (step.routine->branches[entry.first].flags & SiteTable::Branch::Loop) == 0;
  });
}

bool mayBeSkipped(const PathFrame &step, const Trail &trail) {
  return std::ranges::any_of(conditionsOf(step), [&](const auto &entry) {
    const unsigned flags = step.routine->branches[entry.first].flags;
    const BranchCount *count = (flags & SiteTable::Branch::Counted) != 0
                                   ? findCount(&trail, step.routine->firstBranch + entry.first)
                                   : nullptr;
    return count == nullptr ||
           count->sum != static_cast<std::uint16_t>(unsigned{count->last} * count->evaluations);
  });
}

} // namespace

std::vector<PathFrame> framesOf(const RawPath &path, const SiteTables &tables) {
  std::vector<PathFrame> steps;
  bool lost = false;
  for (const FrameWord &word : path.frames) {
    const SiteTables::FunctionRef *found = tables.findFunction(word.function);
    if (found == nullptr) {
      lost = true;
      continue;
    }
    const auto &[table, function] = *found;
    const bool callerMovesStack =
        !steps.empty() && steps.back().place != nullptr && steps.back().place->movesStack != 0;
    const std::size_t outermost = steps.size();
    if (isCall(word.site) && siteIndex(word.site) < function->places.size()) {
      for (const SiteTable::Place *place = &function->places[siteIndex(word.site)];;
           place -= place->inlinedAt) {
        steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(outermost),
                     {table, &table->routines[place->routine], place});
        if (place->inlinedAt == 0)
          break;
      }
    } else {
      steps.push_back({table, &table->routines[function->routine]});
    }
    steps[outermost].function = word.function;
    steps[outermost].gapBelow = lost || (word.detached != 0 && !callerMovesStack);
    lost = false;
  }
  return steps;
}

const BranchCount *findCount(const Trail *trail, BranchId branch) {
  if (trail == nullptr)
    return nullptr;
  const auto found = std::ranges::find(trail->branches, branch, &BranchCount::branch);
  return found == trail->branches.end() ? nullptr : &*found;
}

std::string fileOf(const SiteTable &table, const SiteTable::Routine &routine) {
  const std::string &file = table.files[routine.file];
  return file.starts_with('/') || table.directory.empty() ? file : table.directory + '/' + file;
}

bool sameRoutine(const PathFrame &a, const PathFrame &b) {
  return a.routine == b.routine ||
         (a.routine->line == b.routine->line && a.routine->name == b.routine->name &&
          a.routine->branches.size() == b.routine->branches.size());
}

std::size_t sharedFrames(std::span<const PathFrame> a, std::span<const PathFrame> b) {
  return std::ranges::mismatch(a, b, sameCall).in1 - a.begin();
}

std::map<std::uint32_t, Condition> conditionsOf(const PathFrame &step) {
  std::map<std::uint32_t, Condition> conditions;
  std::deque<std::pair<const std::vector<SiteTable::Guard> *, unsigned>> pending;
  if (step.place != nullptr)
    pending.emplace_back(&step.place->guards, 0);
  for (; !pending.empty(); pending.pop_front()) {
    const auto [guards, distance] = pending.front();
    for (const SiteTable::Guard &guard : *guards) {
      const auto [entry, added] = conditions.try_emplace(guard.branch, Condition{0, distance});
      entry->second.ways |= std::uint64_t{1} << (guard.way % 64);
      if (added)
        pending.emplace_back(&step.routine->branches[guard.branch].guards, distance + 1);
    }
  }
  return conditions;
}

bool areOppositeArms(std::span<const PathFrame> a, std::span<const PathFrame> b) {
  const std::size_t shared = sharedFrames(a, b);
  if (shared == a.size() || shared == b.size() || !sameRoutine(a[shared], b[shared]))
    return false;
  const std::map<std::uint32_t, Condition> others = conditionsOf(b[shared]);
  return std::ranges::any_of(conditionsOf(a[shared]), [&](const auto &entry) {
    const auto found = others.find(entry.first);
    return found != others.end() && (entry.second.ways & found->second.ways) == 0;
  });
}

bool areAlternatives(std::span<const PathFrame> a, std::span<const PathFrame> b,
                     const Trail *trail) {
  const std::size_t shared = sharedFrames(a, b);
  if (shared == a.size() || shared == b.size())
    return shared == a.size() && shared == b.size();
  const auto isChoice = [&](std::span<const PathFrame> own, std::span<const PathFrame> other) {
    return hasOwnCondition(own[shared], other[shared], trail != nullptr) ||
           (trail != nullptr &&
            std::ranges::any_of(own.subspan(shared + 1),
                                [&](const PathFrame &step) { return mayBeSkipped(step, *trail); }));
  };
  return sameRoutine(a[shared], b[shared]) && isChoice(a, b) && isChoice(b, a);
}

} // namespace mpilint::paths
