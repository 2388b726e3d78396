// What a function has stored so far on one path through it.
#pragma once

#include "clang-plugin/analysis/values/Values.h"

namespace mpilint {

struct Slot {
  PathId path = none;
  PathId root = none;
  ValueId value = none;
  /// For a whole object. Each part without a slot of its own depends on `rest`, and holds what the
  /// same part of `like` held on entry.
  ValueId rest = none;
  PathId like = none;
  /// How many of the path's last names a callee has already recorded this store under.
  std::uint8_t recordedNames = 0;

  bool covers() const { return rest != none || like != none; }
  std::uint64_t key() const { return std::uint64_t{root} << 32 | path; }
  bool holdsSame(const Slot &other) const {
    return value == other.value && rest == other.rest && like == other.like;
  }
};

/// Sorted by key.
using State = std::vector<Slot>;

/// An evaluated place.
struct Reference {
  PathId path = none;
  /// What picks it from an array, if anything does.
  ValueId picker = none;
  /// Whether it is one of many that share the path, so that a store leaves the others as they were.
  bool isOneOfMany = false;
  /// Which of them, if that is a constant.
  std::uint32_t element = none;
};

class Memory {
public:
  Memory(Paths &paths, Values &values, const Function &function, const Context &context,
         std::function<Meaning(const Path &)> meaningOf);

  /// What a path held when the function was called.
  ValueId initial(PathId path);
  bool isEntry(PathId path) const;

  const Slot *find(const State &state, PathId path) const;
  /// The slot for this path, made up from what covers it if there is none.
  Slot view(const State &state, PathId path);
  /// Whether anything is known of the path in this state: not so for an object that is yet to be
  /// made.
  bool exists(const State &state, PathId path) const;
  ValueId load(PathId path);
  ValueId load(Reference from);
  /// Depends on all parts of the object.
  ValueId contents(Reference from);

  void assign(Reference to, ValueId value);
  void fill(Reference to, ValueId value);
  void copy(Reference to, Reference from);
  /// Replaces the whole object if the slot covers it.
  void write(Reference to, Slot slot);
  /// Sets one slot, and leaves those of its parts.
  void put(Slot slot);
  void forgetParts(PathId whole);
  llvm::SmallVector<Slot, 4> partsOf(PathId whole) const;

  State state;
  /// The paths written, and whether as whole objects, since the caller last cleared it.
  std::vector<std::pair<PathId, bool>> written;

private:
  const Slot *findCover(const State &state, PathId path) const;
  ValueId blend(ValueId old, ValueId added, ValueId picker);

  Paths &paths_;
  Values &values_;
  const Function &function_;
  const Context &context_;
  std::function<Meaning(const Path &)> meaningOf_;
  llvm::DenseMap<PathId, ValueId> initials_;
};

} // namespace mpilint
