// What is known of the communicator behind a handle or an object.
#include "clang-plugin/analysis/execute/Communicators.h"

#include "clang-plugin/analysis/execute/Expressions.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {

PathId communicatorOf(Execution &run, ValueId handle) {
  const PathId target = run.values[handle].known.target;
  return target != none ? target : deref(run, handle).path;
}

// An object often keeps its communicator where we cannot follow it, such as behind an attribute.
bool isInSerialObject(const Execution &run, PathId path) {
  return llvm::any_of(run.trace.serialObjects,
                      [&](PathId object) { return run.paths.isAncestor(object, path); });
}

bool isSerial(const Execution &run, const CallFrame &frame) {
  const auto isSerialValue = [&](ValueId value) {
    const PathId target = value == none ? none : run.values[value].known.target;
    return target != none &&
           (run.paths.members(target) == run.paths.self || isInSerialObject(run, target));
  };
  return isSerialValue(frame.object) || llvm::any_of(frame.arguments, isSerialValue);
}

void noteSerialOutputs(Execution &run, const CallFrame &frame) {
  if (frame.arguments.empty() || run.values[frame.arguments.front()].known.target != run.paths.self)
    return;
  const auto note = [&](ValueId pointer) {
    const PathId target = run.values[pointer].known.target;
    if (target != none && run.paths.rootKind(target) != Path::Kind::Group &&
        run.paths.rootKind(target) != Path::Kind::Handle)
      run.trace.serialObjects.push_back(target);
  };
  const std::span<const Argument> arguments = run.function.argumentsOf(frame.call);
  if (frame.call.place != none && !frame.call.has(Instruction::ReturnsObject))
    note(loadPlace(run, frame.call.place));
  if (frame.object != none && !run.memory.isEntry(deref(run, frame.object).path))
    note(frame.object);
  if ((arguments.back().use & Argument::Writes) != 0 && arguments.size() > 1) {
    const ValueId handle = run.memory.load(deref(run, frame.arguments.back()).path);
    if (run.values[handle].known.target == none)
      run.values[handle].known.target = deref(run, handle).path;
    note(handle);
  }
}

bool canWaitOn(const Execution &run, PathId comm) {
  return run.paths.rootKind(comm) != Path::Kind::Handle &&
         run.paths.members(comm) != run.paths.self &&
         !isInSerialObject(run, run.paths.members(comm));
}

bool mayBeSubgroup(const Execution &run, PathId comm) {
  const PathId members = run.paths.members(comm);
  return members != run.paths.self &&
         (run.paths.isSubgroup(comm) ||
          (run.memory.isEntry(members) && run.paths[members].fields <= 1));
}

// What it takes for `comm` to hold several ranks, once no caller can tell more.
Assumptions reachOf(const Execution &run, PathId comm) {
  const PathId members = run.paths.members(comm);
  if (run.paths.groupOf(members) || members == run.paths.unnamed)
    return {};
  if (!run.memory.isEntry(members))
    return Assumption::UnknownCommunicator;
  return assumeIf(run.paths[members].fields > 1, Assumption::InnerObject);
}

ValueId uniformOn(Execution &run, PathId comm, std::uint64_t number, Assumptions assumes) {
  if (comm == none || !mayBeSubgroup(run, comm))
    return run.values.add(number);
  const ValueId value = run.values.leaf(
      {.kind = Leaf::Kind::Membership, .uniformOn = run.paths.members(comm), .assumes = assumes},
      ~number);
  run.values[value].step = {Step::Kind::Membership, run.site()};
  return run.values.add(number, value);
}

ValueId newCommunicator(Execution &run, const CallInfo &info, PathId parent, Reference place,
                        CallFrame &frame) {
  const ValueId colour = frame.argument(info.find(Role::Color));
  Group::Kind kind = Group::Kind::Subset;
  if (info.family == Family::Duplicate || info.family == Family::Open ||
      info.family == Family::Topology)
    kind = Group::Kind::Duplicate;
  else if (colour != none && !run.values[colour].known.constant)
    kind = Group::Kind::Split;
  else if (info.base == Call::Intercomm_create || info.base == Call::Intercomm_create_from_groups ||
           info.base == Call::Comm_get_parent || info.family == Family::Dynamic)
    kind = Group::Kind::Inter;
  const bool outgrowsParent =
      parent == none || info.family == Family::Join || kind == Group::Kind::Inter;
  // Named after its variable, so that the two arms of a branch make the same one.
  const std::uint64_t name = kind == Group::Kind::Duplicate
                                 ? run.ownNumber(run.paths.hashOf(place.path))
                                 : run.uniqueNumber();
  const PathId comm = run.paths.group(kind, outgrowsParent ? run.paths.world : parent, name,
                                      place.isOneOfMany || run.paths[place.path].hasItem);
  if (kind == Group::Kind::Inter && run.paths.lastName(place.path) != none)
    run.facts.holders.push_back({run.paths.lastName(place.path), kind});
  if (info.base == Call::Cart_create && run.paths.lastName(place.path) != none)
    run.facts.holders.push_back({run.paths.lastName(place.path), Group::Kind::World});
  if (info.base == Call::Cart_sub && run.paths.lastName(place.path) != none)
    run.facts.gridParts.push_back(run.paths.lastName(place.path));
  if (kind == Group::Kind::Split && run.flow[run.block].inLoop)
    run.trace.narrowed.push_back(parent);
  if (kind == Group::Kind::Split && run.isFinalRun)
    run.values.markColour(colour, comm);
  const ValueId handle = outgrowsParent ? run.values.add(run.uniqueNumber(1))
                                        : uniformOn(run, comm, run.uniqueNumber(1));
  run.values[handle].known.target = comm;
  return handle;
}

} // namespace mpilint::execution
