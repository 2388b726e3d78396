// Collects what a function leaves in fields and globals: values, ranks and communicators.
#include "clang-plugin/analysis/summarize/Stores.h"

#include "clang-plugin/analysis/execute/Communicators.h"
#include "clang-plugin/analysis/summarize/Demands.h"
#include "clang-plugin/analysis/summarize/Exports.h"

#include "clang-plugin/analysis/facts/Policy.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

void recordStore(Execution &run, PathId path, ValueId value, bool isOwn) {
  const PathId cell = run.paths.cell(path);
  if (cell == none)
    return;
  const Value &stored = run.values[value];
  if (stored.meaning == Meaning::Rank &&
      run.prepared.rankVariables.ofName(run.paths.lastName(cell)) != Meaning::None)
    run.facts.ranks.push_back(cell);
  if (run.values.isCoordinate(value))
    run.facts.coordinates.push_back(run.paths.lastName(cell));
  Origins origins = originsOf(run, {value, {run.flow.end(), none, isOwn}});
  // Every caller passes a rank, though the store may be too far down for any of them to see.
  if (origins.empty() && isOwn && stored.known.entry != none && stored.meaning == Meaning::Rank)
    origins.push_back({.trail = run.trails.single(stored.step)});
  const PathId owned = run.paths.ownedCell(path);
  std::erase_if(origins, [&](const Origin &origin) {
    return origin.kind == Origin::Kind::Cell && origin.path == owned;
  });
  for (Origin &origin : origins)
    if (origin.assumes.includes(Assumption::ChosenByBranch) && !stored.isNewOrNull)
      origin.assumes |= Assumption::StoredUnderBranch;
  if (!run.wantsDoubtful)
    std::erase_if(origins, [](const Origin &origin) { return isDoubtful(origin.assumes); });
  const bool isCount =
      isOwn && run.memory.isEntry(path) && run.values.growsFrom(value, run.memory.initial(path));
  if (!origins.empty() || owned != cell || isCount)
    run.facts.stores.push_back({owned, isOwn, std::move(origins), isCount});
}

void recordRankStore(Execution &run, const Slot &rank) {
  const SymbolId name = run.paths.lastName(rank.path);
  const Meaning meaning = run.values[rank.value].meaning;
  // As in `if (size > 1) id = rank`, where the other way leaves what was there.
  const bool mayBeRank = !run.trace.ranked.empty() && rank.recordedNames == 0;
  if (name == none || (meaning != Meaning::Rank && meaning != Meaning::RankOrNone && !mayBeRank))
    return;
  for (const Leaf &leaf : run.values.leavesOf(rank.value, {run.flow.end()})) {
    if (leaf.kind != Leaf::Kind::Source || leaf.path == none)
      continue;
    run.facts.ranksIn.emplace_back(name, run.paths.lastName(leaf.path));
    for (const auto &[comm, holder] : run.trace.ranked)
      if (comm == leaf.path && holder != none)
        run.facts.ranksIn.emplace_back(name, holder);
    for (const Slot &handle : run.trace.exitState)
      if (const PathId comm = run.values[handle.value].known.target;
          comm != none && run.paths.members(comm) == leaf.path)
        run.facts.ranksIn.emplace_back(name, run.paths.lastName(handle.path));
  }
}

// A callee that names a field stores there whatever communicator it is given. So only the function
// that names the field tells what kind it holds.
void recordHolder(Execution &run, const Slot &slot) {
  const PathId target = run.values[slot.value].known.target;
  const SymbolId name = run.paths.lastName(slot.path);
  if (target == none || name == none)
    return;
  const auto note = [&](PathId comm, SymbolId holder) {
    if (comm == none || !run.paths.groupOf(comm))
      return;
    if (run.paths.members(comm) == run.paths.self)
      run.facts.holders.push_back({holder, Group::Kind::Self});
    else if (run.paths.members(comm) == run.paths.world)
      run.facts.holders.push_back({holder, Group::Kind::World});
    else if (run.paths.isSubgroup(comm))
      run.facts.holders.push_back(
          {holder, run.paths.isInter(comm) ? Group::Kind::Inter : Group::Kind::Subset});
  };
  if (run.paths.members(target) == run.paths.self)
    run.facts.mixed.push_back(name);
  const unsigned named = std::max(slot.recordedNames, run.writers.lookup(slot.path).recordedNames);
  // An object that is a member of another has no pointer of its own.
  if (const auto names = run.paths.names(slot.path); named == 1 && names.size() > 1)
    note(target, names[1]);
  if (named != 0)
    return;
  note(target, name);
  if (run.paths[target].kind != Path::Kind::Fresh)
    return;
  if (isInSerialObject(run, target))
    note(run.paths.self, name);
  for (const Slot &part : run.trace.exitState)
    if (run.paths[part.path].fields == 1 && run.paths.isPartOf(part.path, target))
      note(run.values[part.value].known.target, name);
}

} // namespace

void collectStores(Execution &run) {
  const State &state = run.trace.exitState;
  llvm::DenseMap<PathId, PathId> owners;
  for (const Slot &slot : state)
    if (const PathId target = run.values[slot.value].known.target;
        target != none && run.paths[target].kind == Path::Kind::Fresh &&
        run.paths.lastName(slot.path) != none)
      owners.try_emplace(target, run.paths.child(slot.path, Path::Kind::Deref));
  for (const Slot &slot : state) {
    recordRankStore(run, slot);
    recordHolder(run, slot);
    const PathId path = owners.contains(slot.root) && run.paths[slot.path].fields <= 1
                            ? run.paths.rebase(slot.path, slot.root, owners.lookup(slot.root))
                            : slot.path;
    const bool isOwn = slot.recordedNames == 0 && run.writers.lookup(slot.path).recordedNames == 0;
    // A variable of ours is seen wherever we pass it. Only those of `main` last long enough to be
    // lost.
    const bool isPrivate = run.paths.rootKind(path) == Path::Kind::Local && !isVisible(run, path);
    if (run.paths.cell(path) == none || (isPrivate && !run.prepared.program.isMain(run.id)) ||
        isInSerialObject(run, slot.path))
      continue;
    recordStore(run, path, slot.value, isOwn);
    const bool isCopy = slot.like != none && slot.like != slot.path;
    if (!isCopy && (slot.rest == none || run.values[slot.rest].inputs.empty()))
      continue;
    for (const Path::Kind kind : {Path::Kind::Item, Path::Kind::Size})
      if (const PathId part = run.paths.child(slot.path, kind); !run.memory.find(state, part))
        recordStore(run, run.paths.child(path, kind), run.memory.view(state, part).value, isOwn);
  }
}

} // namespace mpilint::execution
