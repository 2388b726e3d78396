// What a function has stored so far on one path through it.
#include "clang-plugin/analysis/values/Memory.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

template <class Slots> auto lowerBound(Slots &state, PathId root, PathId path) {
  return llvm::partition_point(state, [key = std::uint64_t{root} << 32 | path](const Slot &slot) {
    return slot.key() < key;
  });
}

} // namespace

Memory::Memory(Paths &paths, Values &values, const Function &function, const Context &context,
               std::function<Meaning(const Path &)> meaningOf)
    : paths_(paths), values_(values), function_(function), context_(context),
      meaningOf_(std::move(meaningOf)) {}

bool Memory::isEntry(PathId path) const {
  const Path &root = paths_[paths_[path].root];
  return root.kind == Path::Kind::Global ||
         (root.kind == Path::Kind::Local && root.index >= Function::thisLocal &&
          root.index < Function::firstParameter + function_.parameterCount);
}

ValueId Memory::initial(PathId path) {
  const auto [found, isNew] = initials_.try_emplace(path);
  if (!isNew)
    return found->second;
  const std::uint64_t number = mixHash(0xe7, paths_.hashOf(path));
  const auto bound =
      llvm::find_if(context_, [&](const auto &given) { return given.first == path; });
  if (bound != context_.end() && bound->second.entry == none)
    return found->second = bound->second.constant ? values_.constant(*bound->second.constant)
                                                  : values_.pointerTo(bound->second.target);

  const bool isVariable = paths_[path].kind == Path::Kind::Local;
  const ValueId id = isEntry(path) ? values_.leaf({.kind = Leaf::Kind::Entry, .path = path}, number)
                     : paths_[path].fields > 0
                         ? values_.leaf({.kind = Leaf::Kind::Cell, .path = path}, number)
                         : values_.add(number);
  if (values_[id].isLeaf)
    values_[id].meaning = meaningOf_(paths_[path]);
  if (isEntry(path))
    values_[id].known.entry = path;
  if (isEntry(path) || !isVariable)
    values_[id].known.target = paths_.child(path, Path::Kind::Deref);
  if (bound != context_.end())
    values_[id].known.target =
        paths_.group(Group::Kind::Duplicate, values_[id].known.target, number);
  return found->second = id;
}

const Slot *Memory::find(const State &in, PathId path) const {
  const auto found = lowerBound(in, paths_[path].root, path);
  return found != in.end() && found->path == path ? &*found : nullptr;
}

const Slot *Memory::findCover(const State &in, PathId path) const {
  while (paths_[path].parent != none && paths_[path].kind != Path::Kind::Deref) {
    path = paths_[path].parent;
    if (const Slot *slot = find(in, path); slot && slot->covers())
      return slot;
  }
  return nullptr;
}

bool Memory::exists(const State &in, PathId path) const {
  if (isEntry(path) || find(in, path) || findCover(in, path))
    return true;
  // A part of a local object that is there, and that a constructor has left alone.
  const auto first = lowerBound(in, paths_[path].root, 0);
  return first != in.end() && first->root == paths_[path].root;
}

Slot Memory::view(const State &in, PathId path) {
  const Slot *own = find(in, path);
  if (own && own->covers())
    return *own;
  Slot slot{.path = path, .root = paths_[path].root, .like = path};
  if (const Slot *cover = findCover(in, path)) {
    slot.rest = cover->rest;
    slot.like = cover->like == none ? none : paths_.rebase(path, cover->path, cover->like);
  }
  if (own) {
    slot.value = own->value;
    slot.recordedNames = own->recordedNames;
  } else if (slot.rest == none) {
    slot.value = initial(slot.like);
  } else {
    slot.value = values_.alias(slot.rest);
    Value &part = values_[slot.value];
    part.known = {.constant = part.known.constant,
                  .target = paths_.groupOf(part.known.target) ? part.known.target : none};
    part.mayBeStale = true;
    part.leaf.assumes = assumeIf(paths_[path].kind == Path::Kind::Field, Assumption::WholeObject);
    if (slot.like != none) {
      const ValueId before = initial(slot.like);
      slot.value = values_.mix(slot.value, before);
      values_[slot.value].known.target = values_[before].known.target;
    }
  }
  return slot;
}

ValueId Memory::load(PathId path) {
  const Slot *slot = find(state, path);
  return slot ? slot->value : findCover(state, path) ? view(state, path).value : initial(path);
}

ValueId Memory::load(Reference from) {
  ValueId value = load(from.path);
  while (from.element != none && values_[value].patch.count != 0) {
    const Value::Patch patch = values_[value].patch;
    if (from.element - patch.first < patch.count)
      return patch.inside;
    value = patch.outside;
  }
  if (from.picker == none)
    return value;
  const ValueId picked = values_.alias(value);
  Value &result = values_[picked];
  result.inputs.push_back(values_.asPicker(from.picker));
  result.number = mixHash(result.number, values_[from.picker].number);
  result.known.constant.reset();
  result.known.entry = none;
  result.picker = values_.mix(result.picker, from.picker);
  result.pointsToMany = true;
  return picked;
}

llvm::SmallVector<Slot, 4> Memory::partsOf(PathId whole) const {
  llvm::SmallVector<Slot, 4> parts;
  const PathId root = paths_[whole].root;
  for (auto slot = lowerBound(state, root, whole); slot != state.end() && slot->root == root;
       ++slot)
    if (paths_.isPartOf(slot->path, whole))
      parts.push_back(*slot);
  return parts;
}

ValueId Memory::contents(Reference from) {
  const Slot *own = find(state, from.path);
  const bool isReplaced = find(state, paths_.child(from.path, Path::Kind::Item)) &&
                          find(state, paths_.child(from.path, Path::Kind::Size));
  ValueId result = own && !isReplaced ? own->value : none;
  if (!isReplaced && (!own || (own->covers() && (own->rest != own->value || own->like != none))))
    result = values_.mix(result, load(paths_.child(from.path, Path::Kind::Contents)));
  for (const Slot &part : partsOf(from.path))
    result = values_.mix(result, paths_[part.path].kind == Path::Kind::Field
                                     ? values_.assuming(part.value, Assumption::WholeObject)
                                     : part.value);
  return values_.mix(result, from.picker);
}

void Memory::put(Slot slot) {
  slot.root = paths_[slot.path].root;
  written.emplace_back(slot.path, slot.rest != none);
  const auto found = lowerBound(state, slot.root, slot.path);
  if (found != state.end() && found->path == slot.path)
    *found = slot;
  else
    state.insert(found, slot);
}

void Memory::forgetParts(PathId whole) {
  const PathId root = paths_[whole].root;
  const auto first = lowerBound(state, root, whole);
  const auto last =
      std::find_if(first, state.end(), [&](const Slot &slot) { return slot.root != root; });
  state.erase(std::remove_if(first, last,
                             [&](const Slot &slot) {
                               if (!paths_.isPartOf(slot.path, whole))
                                 return false;
                               written.emplace_back(slot.path, false);
                               return true;
                             }),
              last);
}

ValueId Memory::blend(ValueId old, ValueId added, ValueId picker) {
  if (old == none || added == none)
    return old == none ? added : old;
  if (picker == none && values_[old].number == values_[added].number)
    return old;
  const ValueId id = values_.oneOf({added, old}, values_.asPicker(picker),
                                   mixHash(values_[old].number, values_[added].number));

  values_[id].agreement = values_[added].agreement;
  values_[id].sent = values_[added].sent;
  return id;
}

void Memory::write(Reference to, Slot slot) {
  const Path::Kind root = paths_.rootKind(to.path);
  if (root != Path::Kind::Local && root != Path::Kind::Global && root != Path::Kind::Fresh)
    return;
  slot.path = to.path;
  if (!to.isOneOfMany) {
    if (slot.covers()) {
      forgetParts(to.path);
    } else if (const Slot *old = find(state, to.path)) {
      slot.rest = old->rest;
      slot.like = old->like;
    }
    return put(slot);
  }
  const Slot old = view(state, to.path);
  const Slot *own = find(state, to.path);
  const ValueId stored = std::exchange(slot.value, blend(old.value, slot.value, to.picker));
  if (!slot.covers()) {
    if (to.element != none) {
      slot.value = values_.alias(slot.value);
      values_[slot.value].patch = {to.element, 1, stored, old.value};
    }
    slot.rest = own ? own->rest : none;
    slot.like = own ? own->like : none;
    return put(slot);
  }
  if (slot.rest != none && !values_[slot.rest].inputs.empty())
    for (Slot part : partsOf(to.path)) {
      part.value = blend(part.value, slot.rest, to.picker);
      put(part);
    }
  slot.rest = blend(old.rest, slot.rest, to.picker);
  if (slot.like == none)
    slot.like = old.like;
  put(slot);
}

void Memory::assign(Reference to, ValueId value) { write(to, {.value = value}); }

void Memory::fill(Reference to, ValueId value) { write(to, {.value = value, .rest = value}); }

void Memory::copy(Reference to, Reference from) {
  if (to.path == from.path)
    return;
  // It may be a copy of many elements.
  from.element = none;
  Slot whole = view(state, from.path);
  const llvm::SmallVector<Slot, 4> parts = partsOf(from.path);
  whole.value = load(from);
  whole.rest = values_.mix(whole.rest, from.picker);
  whole.recordedNames = 0;
  write(to, whole);
  for (Slot part : parts) {
    part.value = from.picker == none ? part.value : values_.mix(part.value, from.picker);
    part.path = paths_.rebase(part.path, from.path, to.path);
    part.recordedNames = 1;
    if (to.isOneOfMany)
      write({part.path, to.picker, true}, part);
    else
      put(part);
  }
}

} // namespace mpilint
