#include "runtime/base/LoadedModules.h"
#include "runtime/paths/TableNotes.h"

#include "runtime/paths/SiteTables.h"

namespace mpilint::paths {
namespace {

bool indicesHold(const SiteTable &table) {
  bool hold = true;
  const auto check = [&](const auto &guards, const SiteTable::Routine &routine) {
    for (const SiteTable::Guard &guard : guards)
      hold &= guard.branch < routine.branches.size();
  };
  for (const SiteTable::Routine &routine : table.routines) {
    hold &= routine.file < table.files.size();
    for (const SiteTable::Branch &branch : routine.branches)
      check(branch.guards, routine);
  }
  for (const SiteTable::Function &function : table.functions) {
    hold &= function.routine < table.routines.size();
    for (std::size_t i = 0; i < function.places.size(); ++i) {
      hold &= function.places[i].inlinedAt <= i;
      check(function.places[i].guards, table.routines.at(function.places[i].routine));
    }
  }
  return hold;
}

} // namespace

void SiteTables::addNotes(ByteView notes) {
  forEachNote(notes, siteNoteOwner, siteTableVersion, [&](ByteView note) {
    if (std::optional<SiteTable> table = unpack<SiteTable>(note); table && indicesHold(*table))
      add(std::move(*table));
  });
}

void SiteTables::addLoadedModules() {
  forEachModule([&](const LoadedModule &module) {
    if (modules_.insert(module.path).second)
      for (const auto &segment : module.segments)
        if (holdsSiteNotes(segment))
          addNotes(module.bytesOf(segment));
  });
}

void SiteTables::addModule(const std::string &path) {
  if (modules_.insert(path).second)
    forEachNoteSegment(path, [&](ByteView notes) { addNotes(notes); });
}

void SiteTables::add(SiteTable table) {
  const SiteTable &kept = tables_.emplace_back(std::move(table));
  for (const SiteTable::Function &function : kept.functions)
    functions_.try_emplace(function.id, FunctionRef{&kept, &function});
  for (const SiteTable::Routine &routine : kept.routines)
    for (std::size_t i = 0; i < routine.branches.size(); ++i)
      if ((routine.branches[i].flags & SiteTable::Branch::Counted) != 0)
        branches_.try_emplace(routine.firstBranch + i,
                              BranchRef{&kept, &routine, &routine.branches[i]});
}

const SiteTables::FunctionRef *SiteTables::findFunction(FunctionId id) const {
  const auto found = functions_.find(id);
  return found == functions_.end() ? nullptr : &found->second;
}

const SiteTables::BranchRef *SiteTables::findBranch(BranchId id) const {
  const auto found = branches_.find(id);
  return found == branches_.end() ? nullptr : &found->second;
}

} // namespace mpilint::paths
