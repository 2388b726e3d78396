// Builds a unit's site table from debug locations, and stores it in the module.
#include "clang-plugin/instrument/TableBuilder.h"

#include "clang-plugin/instrument/TableNotes.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace mpilint {

void TableBuilder::beginFunction(const Function &function) {
  places_.clear();
  table_.functions.push_back({0, routineIndex(*function.getSubprogram()), {}});
}

unsigned TableBuilder::addSite(const CallBase &call, bool movesStack) {
  SmallVector<const DILocation *> chain;
  for (const DILocation *link = call.getDebugLoc(); link; link = link->getInlinedAt())
    if (!survey_.standard.contains(link->getScope()->getSubprogram()) ||
        (chain.empty() && !link->getInlinedAt()))
      chain.push_back(link);
  if (chain.empty())
    chain.push_back(DILocation::get(call.getContext(), 0, 0, call.getFunction()->getSubprogram()));

  std::optional<std::uint32_t> index;
  for (const DILocation *link : reverse(chain))
    index = placeIndex(*link, index);
  table_.functions.back().places[*index].movesStack |= movesStack;
  return *index;
}

std::uint32_t TableBuilder::placeIndex(const DILocation &location,
                                       std::optional<std::uint32_t> caller) {
  const DISubprogram *source = location.getScope()->getSubprogram();
  const Survey::CallKey key = Survey::keyOf(location);
  std::vector<SiteTable::Place> &places = table_.functions.back().places;
  const auto [entry, added] =
      places_.try_emplace({source, key, caller ? *caller + 1 : 0}, places.size());
  if (added) {
    SiteTable::Place &place = places.emplace_back();
    place.routine = routineIndex(*source);
    place.line = location.getLine();
    place.inlinedAt = caller ? entry->second - *caller : 0;
    if (const auto found = survey_.routines.find(source); found != survey_.routines.end())
      place.guards = found->second.guards.lookup(key);
  }
  return entry->second;
}

// Two units may compile one inline function differently, so the places are part of its identity.
FunctionId TableBuilder::endFunction(const Function &function) {
  SiteTable::Function &entry = table_.functions.back();
  std::string identity;
  raw_string_ostream out(identity);
  out << function.getName() << sys::path::filename(function.getSubprogram()->getFilename());
  for (const SiteTable::Place &place : entry.places)
    out << table_.routines[place.routine].name << place.line << ':' << place.inlinedAt;
  entry.id = static_cast<FunctionId>(xxh3_64bits(identity));
  return entry.id;
}

std::uint32_t TableBuilder::routineIndex(const DISubprogram &source) {
  const auto [entry, added] = routines_.try_emplace(&source, table_.routines.size());
  if (!added)
    return entry->second;
  if (table_.directory.empty())
    table_.directory = source.getUnit()->getDirectory();
  SmallString<128> path;
  if (!sys::path::is_absolute(source.getFilename()) && source.getDirectory() != table_.directory)
    path = source.getDirectory();
  sys::path::append(path, source.getFilename());
  const auto [file, isNewFile] = files_.try_emplace(path, table_.files.size());
  if (isNewFile)
    table_.files.emplace_back(path);

  SiteTable::Routine &routine = table_.routines.emplace_back();
  routine.file = file->second;
  routine.line = source.getLine();
  const auto found = survey_.routines.find(&source);
  if (found == survey_.routines.end()) {
    routine.name = survey_.standard.contains(&source) ? "(standard library)"
                                                      : withoutBrackets(source.getName());
  } else {
    routine.name = displayName(source, found->second.symbol);
    routine.firstBranch = found->second.firstBranch;
    routine.branches = found->second.branches;
  }
  return entry->second;
}

std::size_t TableBuilder::emit(Module &module) {
  for (const auto &[source, routine] : survey_.routines)
    if (routine.firstBranch != 0)
      routineIndex(*source);
  if (table_.routines.empty())
    return 0;

  if (all_of(table_.files, [](StringRef file) { return sys::path::is_absolute(file); }))
    table_.directory.clear();

  return storeTable(module, table_, siteTableVersion);
}

} // namespace mpilint
