// Names for memory: a root and the steps from it.
#include "clang-plugin/analysis/facts/Paths.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace mpilint {

Paths::Paths(std::span<const std::uint64_t> identities) : identities_(identities) {
  world = group(Group::Kind::World, none, 0);
  self = group(Group::Kind::Self, none, 1);
  unnamed = fresh(0);
}

PathId Paths::intern(PathId parent, Path::Kind kind, std::uint32_t index) {
  const std::uint64_t key =
      std::uint64_t{parent + 1} << 32 | std::uint64_t{index} << 4 | static_cast<unsigned>(kind);
  const auto [found, isNew] = ids_.try_emplace(key, paths_.size());
  if (isNew) {
    Path path{.kind = kind, .index = index, .parent = parent, .root = found->second};
    if (parent != none) {
      const Path &outer = paths_[parent];
      path.length = outer.length + 1;
      path.fields = outer.fields + (kind == Path::Kind::Field);
      path.hasItem = outer.hasItem || kind == Path::Kind::Item;
      path.hasDeref = outer.hasDeref || kind == Path::Kind::Deref;
      path.root = outer.root;
    }
    path.hash = mixHash(hashOf(parent) + static_cast<unsigned>(kind),
                        Path::namesSymbol(kind) ? identities_[index] : index);
    paths_.push_back(path);
  }
  return found->second;
}

PathId Paths::root(Path::Kind kind, std::uint32_t index) {
  if (kind != Path::Kind::Local)
    return intern(none, kind, index);
  while (locals_.size() <= index)
    locals_.push_back(intern(none, kind, locals_.size()));
  return locals_[index];
}

PathId Paths::child(PathId parent, Path::Kind kind, std::uint32_t index) {
  constexpr unsigned maxLength = 12;
  if (kind == Path::Kind::Deref && paths_[parent].pointee != 0)
    return paths_[parent].pointee;
  const PathId path =
      intern(paths_[parent].length < maxLength ? parent : fresh(hashOf(parent)), kind, index);
  if (kind == Path::Kind::Deref)
    paths_[parent].pointee = path;
  return path;
}

PathId Paths::rebase(PathId path, PathId from, PathId to) {
  if (path == from || from == to)
    return path == from ? to : path;
  const Path step = paths_[path];
  return child(rebase(step.parent, from, to), step.kind, step.index);
}

bool Paths::isAncestor(PathId ancestor, PathId path) const {
  while (paths_[path].length > paths_[ancestor].length)
    path = paths_[path].parent;
  return path == ancestor;
}

bool Paths::isPartOf(PathId path, PathId whole) const {
  while (paths_[path].length > paths_[whole].length && paths_[path].kind != Path::Kind::Deref) {
    path = paths_[path].parent;
    if (path == whole)
      return true;
  }
  return false;
}

SymbolId Paths::lastName(PathId path) const {
  for (; path != none; path = paths_[path].parent)
    if (paths_[path].kind == Path::Kind::Field || paths_[path].kind == Path::Kind::Global)
      return paths_[path].index;
  return none;
}

llvm::SmallVector<SymbolId, 4> Paths::names(PathId path) const {
  llvm::SmallVector<SymbolId, 4> found;
  for (; path != none; path = paths_[path].parent)
    if (paths_[path].kind == Path::Kind::Field || paths_[path].kind == Path::Kind::Global)
      found.push_back(paths_[path].index);
  return found;
}

PathId Paths::cellOf(PathId path, unsigned names) {
  if (path == none)
    return none;
  if (paths_[path].cells[names - 1] == 0) {
    const PathId cell = makeCell(path, names);
    paths_[path].cells[names - 1] = cell;
  }
  return paths_[path].cells[names - 1];
}

PathId Paths::makeCell(PathId path, unsigned names) {
  llvm::SmallVector<std::pair<Path::Kind, std::uint32_t>, 8> steps;
  unsigned found = 0;
  for (; path != none && found < names; path = paths_[path].parent) {
    const Path &step = paths_[path];
    if (step.kind == Path::Kind::Field || step.kind == Path::Kind::Global) {
      steps.emplace_back(Path::Kind::Field, step.index);
      ++found;
    } else if (found == 0) {
      steps.emplace_back(step.kind, 0);
    }
  }
  if (found == 0)
    return none;
  PathId cell = root(Path::Kind::Cell, 0);
  for (const auto &[kind, index] : llvm::reverse(steps))
    cell = intern(cell, kind, index);
  return cell;
}

PathId Paths::group(Group::Kind kind, PathId parent, std::uint64_t site, bool isOneOfMany) {
  const std::uint64_t hash = mixHash(site, hashOf(parent));
  const auto [found, isNew] = groupIds_.try_emplace(hash >> 1);
  if (isNew) {
    found->second = root(Path::Kind::Group, groups_.size());
    paths_[found->second].hash = hash;
    groups_.push_back({kind, parent, isOneOfMany, site});
  }
  return found->second;
}

const Group *Paths::groupOf(PathId comm) const {
  return comm != none && paths_[comm].kind == Path::Kind::Group ? &groups_[paths_[comm].index]
                                                                : nullptr;
}

PathId Paths::members(PathId comm) const {
  // What is cached on a communicator is a duplicate of it.
  if (comm != none && rootKind(comm) == Path::Kind::Group)
    comm = paths_[comm].root;
  while (const Group *group = groupOf(comm)) {
    if (group->kind != Group::Kind::Duplicate)
      return group->parent != none && members(group->parent) == self ? self : comm;
    comm = group->parent;
  }
  return comm;
}

bool Paths::isWithin(PathId inner, PathId outer) const {
  outer = members(outer);
  while (inner != outer && groupOf(inner))
    inner = groupOf(inner)->parent;
  return inner == outer || outer == world;
}

bool Paths::isSubgroup(PathId comm) const {
  comm = members(comm);
  return comm != world && groupOf(comm);
}

bool Paths::isInter(PathId comm) const {
  const Group *group = groupOf(members(comm));
  return group && group->kind == Group::Kind::Inter;
}

} // namespace mpilint
