#include "tools/prediction/GuardTables.h"

#include "runtime/paths/TableNotes.h"

#include <dlfcn.h>
#include <mpilint/SiteTable.h>

namespace mpilint::diagnosis {
namespace {

using Side = GuardTable::Side;
using Step = GuardTable::Step;

constexpr unsigned deepestCall = 64;

bool indicesHold(const GuardTable &table) {
  bool hold = true;
  const auto texts = [&](auto... indices) { hold &= (... && (indices < table.texts.size())); };
  for (const GuardTable::Routine &routine : table.routines) {
    const auto steps = [&](const Side &side) {
      for (const std::uint32_t step : allStepsOf(side))
        hold &= step < routine.steps.size();
    };
    texts(routine.symbol, routine.name, routine.file);
    for (const Step &step : routine.steps)
      texts(step.symbol);
    steps(routine.body);
    for (const GuardTable::Guard &guard : routine.guards)
      std::ranges::for_each(guard.sides, steps);
  }
  for (const GuardTable::Comparison &comparison : table.comparisons) {
    texts(comparison.left, comparison.right, comparison.file);
    hold &= comparison.unit != 0;
  }
  return hold;
}

/// A free is left out, since it waits for nobody.
std::optional<Call> collectiveNamed(std::string_view symbol) {
  const std::optional<Call> call = findCall(symbol);
  return call && callInfo(*call).isCollective() && callInfo(*call).family != Family::Free
             ? call
             : std::nullopt;
}

/// This process has the C and C++ libraries too, and no MPI.
bool isKnownToBeLocal(const std::string &symbol) {
  return findCall(symbol) || (!symbol.empty() && dlsym(RTLD_DEFAULT, symbol.c_str()) != nullptr);
}

} // namespace

std::vector<std::uint32_t> allStepsOf(const Side &side) {
  std::vector<std::uint32_t> steps = side.certain;
  steps.insert(steps.end(), side.possible.begin(), side.possible.end());
  return steps;
}

void GuardTables::addModule(const std::string &path) {
  forEachNoteSegment(path, [&](ByteView notes) {
    forEachNote(notes, siteNoteOwner, guardNoteType, [&](ByteView note) {
      if (std::optional<GuardTable> table = unpack<GuardTable>(note); table && indicesHold(*table))
        add(std::move(*table));
    });
  });
}

void GuardTables::add(GuardTable table) {
  const GuardTable &kept = tables_.emplace_back(std::move(table));
  mentionsSelf_ |= kept.mentionsSelf != 0;
  for (const GuardTable::Routine &routine : kept.routines) {
    const bool isLocal = (routine.flags & GuardTable::Routine::Local) != 0;
    routines_.try_emplace({isLocal ? &kept : nullptr, kept.texts[routine.symbol]},
                          RoutineRef{&kept, &routine});
    for (const GuardTable::Guard &guard : routine.guards)
      if (wantedIds_.contains(guard.id))
        guards_.try_emplace(guard.id, GuardRef{{&kept, &routine}, &guard});
  }
  for (const GuardTable::Comparison &comparison : kept.comparisons)
    if (wantedIds_.contains(comparison.id))
      comparisons_.try_emplace(comparison.id, ComparisonRef{&kept, &comparison});
}

const GuardTables::GuardRef *GuardTables::findGuard(GuardId id) const {
  const auto found = guards_.find(id);
  return found == guards_.end() ? nullptr : &found->second;
}

const GuardTables::ComparisonRef *GuardTables::findComparison(ComparisonId id) const {
  const auto found = comparisons_.find(id);
  return found == comparisons_.end() ? nullptr : &found->second;
}

const RoutineRef *GuardTables::calleeOf(RoutineRef owner, const Step &step) const {
  // A program's own `MPI_Barrier` is a profiler, which passes the call on.
  if (!findCall(owner.text(step.symbol)))
    for (const GuardTable *scope : {owner.table, static_cast<const GuardTable *>(nullptr)})
      if (const auto found = routines_.find({scope, owner.text(step.symbol)});
          found != routines_.end())
        return &found->second;
  return nullptr;
}

Prospects GuardTables::prospectsOf(RoutineRef owner, std::span<const std::uint32_t> steps) const {
  Prospects prospects;
  std::set<const GuardTable::Routine *> seen;
  std::vector<std::pair<RoutineRef, std::uint32_t>> pending;
  for (const std::uint32_t step : steps)
    pending.emplace_back(owner, step);
  while (!pending.empty()) {
    const auto [caller, index] = pending.back();
    pending.pop_back();
    const Step &step = caller.step(index);
    if ((step.flags & Step::PassesSelf) != 0)
      continue;
    if (const RoutineRef *callee = calleeOf(caller, step)) {
      if (seen.insert(callee->routine).second)
        for (const std::uint32_t inner : allStepsOf(callee->routine->body))
          pending.emplace_back(*callee, inner);
    } else if (const std::optional<Call> call = collectiveNamed(caller.text(step.symbol))) {
      prospects.families |= 1U << static_cast<unsigned>(callInfo(*call).family);
    } else if ((step.flags & Step::EndsJob) == 0) {
      prospects.leavesTables |= !isKnownToBeLocal(caller.text(step.symbol));
    }
  }
  return prospects;
}

std::optional<SureCollective> GuardTables::sureCollectiveOf(RoutineRef owner, const Side &side,
                                                            unsigned depth) const {
  const auto [entry, isNew] = sure_.try_emplace(&side);
  if (!isNew || depth == deepestCall)
    return entry->second;
  for (const std::uint32_t index : side.certain) {
    const Step &step = owner.step(index);
    const std::string &symbol = owner.text(step.symbol);
    std::optional<SureCollective> found;
    if (const RoutineRef *callee = calleeOf(owner, step))
      found = sureCollectiveOf(*callee, callee->routine->body, depth + 1);
    if (!found && (collectiveNamed(symbol) || (step.flags & Step::Collective) != 0))
      found = {symbol, 0, findCall(symbol) == Call::Finalize};
    if (found && (found->isOnWorld || (step.flags & Step::PassesSelf) == 0))
      return entry->second = {found->name, index,
                              found->isOnWorld || (step.flags & Step::PassesWorld) != 0};
  }
  return std::nullopt;
}

bool GuardTables::endsJob(RoutineRef owner, const Side &side, unsigned depth) const {
  const auto [entry, isNew] = ends_.try_emplace(&side);
  if (!isNew || depth == deepestCall)
    return entry->second;
  return entry->second = std::ranges::any_of(side.certain, [&](std::uint32_t index) {
           const RoutineRef *callee = calleeOf(owner, owner.step(index));
           return (owner.step(index).flags & Step::EndsJob) != 0 ||
                  (callee && ((callee->routine->flags & GuardTable::Routine::NeverReturns) != 0 ||
                              endsJob(*callee, callee->routine->body, depth + 1)));
         });
}

std::optional<std::vector<Call>> GuardTables::sequenceOf(RoutineRef owner, const Side &side,
                                                         unsigned depth) const {
  const auto leadsNowhere = [&](std::span<const std::uint32_t> steps) {
    const Prospects prospects = prospectsOf(owner, steps);
    return prospects.families == 0 && !prospects.leavesTables;
  };
  if (depth == deepestCall || !leadsNowhere(side.possible))
    return std::nullopt;
  std::vector<Call> sequence;
  for (const std::uint32_t &index : side.certain) {
    if (leadsNowhere({&index, 1}))
      continue;
    const RoutineRef *callee = calleeOf(owner, owner.step(index));
    const std::optional<Call> call = collectiveNamed(owner.text(owner.step(index).symbol));
    const auto inner = callee ? sequenceOf(*callee, callee->routine->body, depth + 1)
                       : call ? std::optional(std::vector{callInfo(*call).base})
                              : std::nullopt;
    if (!inner)
      return std::nullopt;
    sequence.insert(sequence.end(), inner->begin(), inner->end());
  }
  return sequence;
}

} // namespace mpilint::diagnosis
