// Names for memory: a root and the steps from it, such as `this->mesh->cells.size()`.
#pragma once

#include "clang-plugin/ir/Ir.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <array>

namespace mpilint {

using PathId = std::uint32_t;

struct Path {
  enum class Kind : std::uint8_t {
    // Roots. A Local is relative to the function at hand.
    Local,
    Global,
    Fresh, ///< An object that the function made, or of which it knows nothing.
    Group, ///< What a communicator, window or file handle stands for.
    Function,
    Handle,
    Cell, ///< The root of all merged fields.
    // Steps.
    Field,
    Item,
    Size,
    Contents, ///< A digest of the whole object.
    Deref,
  };

  static constexpr bool namesSymbol(Kind kind) {
    return kind == Kind::Global || kind == Kind::Function || kind == Kind::Handle ||
           kind == Kind::Field;
  }

  Kind kind;
  std::uint8_t length = 0;
  std::uint8_t fields = 0;
  /// Whether some step is an Item, so that it names many objects at once.
  bool hasItem = false;
  bool hasDeref = false;
  /// A variable, a symbol, a group or any number, as the kind needs.
  std::uint32_t index = 0;
  PathId parent = none;
  PathId root = none;
  /// Remembered, since they are asked for all the time. Zero until then.
  PathId pointee = 0;
  std::array<PathId, 2> cells{};
  /// The same in every table.
  std::uint64_t hash = 0;
};

struct Group {
  enum class Kind : std::uint8_t {
    World,
    Self,
    Duplicate, ///< The members of its parent.
    Split,     ///< Those of one colour.
    Subset,    ///< Some of them, chosen in a way that we do not follow.
    Inter,
  };

  Kind kind;
  PathId parent = none;
  /// Whether it stands for all the communicators of an array.
  bool isOneOfMany = false;
  /// Tells it from the others with that parent.
  std::uint64_t site = 0;
};

class Paths {
public:
  /// `identities` has a number for each symbol.
  explicit Paths(std::span<const std::uint64_t> identities);

  const Path &operator[](PathId path) const { return paths_[path]; }
  Path::Kind rootKind(PathId path) const { return paths_[paths_[path].root].kind; }

  std::uint64_t hashOf(PathId path) const { return path == none ? 0 : paths_[path].hash; }

  /// A root or a step, taken as it is.
  PathId intern(PathId parent, Path::Kind kind, std::uint32_t index);
  PathId root(Path::Kind kind, std::uint32_t index);
  /// A path that grows too long starts again from a Fresh root.
  PathId child(PathId parent, Path::Kind kind, std::uint32_t index = 0);
  PathId fresh(std::uint64_t identity) { return root(Path::Kind::Fresh, identity >> 36); }
  /// `path` with its ancestor `from` replaced by `to`.
  PathId rebase(PathId path, PathId from, PathId to);

  bool isAncestor(PathId ancestor, PathId path) const;
  /// Whether `path` is a proper part of the object `whole`, with no pointer between them.
  bool isPartOf(PathId path, PathId whole) const;

  /// The cell that merges this field of all objects, or `none` for a path with no field or global.
  PathId cell(PathId path) { return cellOf(path, 1); }
  /// The same for the objects that one field or global owns; `cell` where the owner is unknown.
  PathId ownedCell(PathId path) { return cellOf(path, 2); }
  /// The last field or global on the path, or `none`.
  SymbolId lastName(PathId path) const;

  /// All fields and globals on the path, the last first.
  llvm::SmallVector<SymbolId, 4> names(PathId path) const;

  PathId group(Group::Kind kind, PathId parent, std::uint64_t site, bool isOneOfMany = false);
  /// Null for a communicator whose origin is unknown. Lasts until the next group is made.
  const Group *groupOf(PathId comm) const;
  /// The communicator that this one duplicates, or itself.
  PathId members(PathId comm) const;
  /// Whether all of `inner` are known to be in `outer`.
  bool isWithin(PathId inner, PathId outer) const;
  bool isSubgroup(PathId comm) const;
  bool isInter(PathId comm) const;

  PathId world = none;
  PathId self = none;
  /// The communicator of a collective that names none.
  PathId unnamed = none;

private:
  PathId cellOf(PathId path, unsigned names);
  PathId makeCell(PathId path, unsigned names);

  std::span<const std::uint64_t> identities_;
  std::vector<Path> paths_;
  llvm::DenseMap<std::uint64_t, PathId> ids_;
  std::vector<PathId> locals_;
  std::vector<Group> groups_;
  llvm::DenseMap<std::uint64_t, PathId> groupIds_;
};

} // namespace mpilint
