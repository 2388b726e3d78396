// What a call of MPI does to values and to the sequence of collectives, by its parameters' roles.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

PathId Interpreter::communicatorOf(ValueId handle) {
  const PathId target = values_[handle].known.target;
  return target != none ? target : deref(handle).path;
}

bool Interpreter::canWaitOn(PathId comm) const {
  return paths_.rootKind(comm) != Path::Kind::Handle && paths_.members(comm) != paths_.self &&
         !isInSerialObject(paths_.members(comm));
}

bool Interpreter::mayBeSubgroup(PathId comm) const {
  const PathId members = paths_.members(comm);
  return members != paths_.self &&
         (paths_.isSubgroup(comm) || (memory_.isEntry(members) && paths_[members].fields <= 1));
}

ValueId Interpreter::uniformOn(PathId comm, std::uint64_t number, float weight) {
  if (comm == none || !mayBeSubgroup(comm))
    return values_.add(number);
  const ValueId value = values_.leaf(
      {.kind = Leaf::Kind::Membership, .uniformOn = paths_.members(comm), .weight = weight},
      ~number);
  values_[value].step = {Step::Kind::Membership, site()};
  return values_.add(number, value);
}

void Interpreter::executeMpi(const CallInfo &info, CallFrame &frame) {
  PathId comm = info.family == Family::Finalize ? paths_.world : none;
  bool indexed = false;
  ValueId chooser = none;
  for (std::size_t i = 0; i < info.parameterCount && i < frame.arguments.size(); ++i) {
    const Role role = info.roles[i];
    if (role > Role::FreedFile)
      continue;
    const ValueId handle =
        role >= Role::FreedComm ? memory_.load(deref(frame.arguments[i])) : frame.arguments[i];
    comm = communicatorOf(handle);
    indexed = values_[handle].picker != none;
    chooser = values_[handle].commChooser;
    break;
  }
  if (frame.arguments.size() >= info.parameterCount) {
    if (isFinalRun_ && info.isCollective() && info.family != Family::GroupCreate && comm != none &&
        canWaitOn(comm)) {
      recordCollective(info, comm, indexed, frame);
      if (chooser != none)
        require(chooser, comm, Role::Comm, trails_.single({Step::Kind::Called, site()}));
    }
    if (info.has(Role::Destination) && info.has(Role::SendBuffer))
      trace_.sentNumbers.push_back(
          values_[memory_.load(deref(frame.argument(info.find(Role::SendBuffer))).path)].number);
    writeOutputs(info, comm, frame);
  }
  setResult(frame.call, info.family == Family::Clock
                            ? source(Step::Kind::MayVary, none, confidence::doubtful)
                            : values_.add(0x5cce55));
}

Known Interpreter::knownArgument(ValueId value) const {
  if (value == none)
    return {};
  const Known &known = values_[value].known;
  // Packed data matches any type.
  if (known.target != none && paths_[known.target].kind == Path::Kind::Handle &&
      solver_.program.symbols[paths_[known.target].index].name == "MPI_PACKED")
    return {};
  return known.constant ? Known{known.constant, known.target} : Known{{}, none, known.entry};
}

void Interpreter::addEvent(Event event, Lane lane, const Instruction &call) {
  lane.comm = event.comm;
  lane.chain = event.chain;
  lane.kinds = std::uint64_t{1} << mixHash(event.kind, 3) % 64;
  addOccurrence({.lanes = {lane}, .sequence = lane.sequence, .leading = {event}, .always = true},
                call);
}

// MPI_ROOT and MPI_PROC_NULL are negative, and no other root is.
bool Interpreter::isInterRoot(ValueId root) const {
  const auto choices = root == none ? std::nullopt : values_.twoConstants(root);
  return choices && *choices->first.constant < 0 && *choices->second.constant < 0;
}

void Interpreter::recordCollective(const CallInfo &info, PathId comm, bool indexed,
                                   CallFrame &frame) {
  const auto argument = [&](Role role) { return frame.argument(info.find(role)); };
  Event event{.kind = static_cast<std::uint64_t>(info.base) + 1,
              .comm = comm,
              .chain = trails_.single({Step::Kind::Called, site()}),
              .blocks = info.mode == Mode::Blocking && info.family != Family::Free,
              .isReduction = info.isReduction(),
              .arguments = {}};
  for (std::size_t i = 0; i < std::size(comparedRoles); ++i) {
    const ValueId passed = argument(comparedRoles[i]);
    event.arguments[i] = knownArgument(passed);
    if (const auto choices = passed == none ? std::nullopt : values_.twoConstants(passed))
      std::tie(event.arguments[i], event.alternatives[i]) = *choices;
  }
  if (const auto block = uniformBlock(info, frame)) {
    event.arguments[2] = knownArgument(argument(block->first));
    event.arguments[3] = knownArgument(argument(block->second));
  }
  const bool isLast = info.family == Family::Finalize;
  // Ranks enter such a barrier when they are done, and poll in the same loop until all have.
  const bool isConsensus = info.base == Call::Ibarrier && flow_[block_].inLoop;
  addEvent(event,
           {.sequence = isLast ? Sequence::last(event.kind) : Sequence::of(event.kind),
            .weight = isConsensus                   ? confidence::doubtful
                      : info.family == Family::Free ? confidence::mergedField
                                                    : 1,
            .indexed = indexed,
            .waits = event.blocks && !isLast},
           frame.call);
  if (!paths_.isInter(comm) && !isInterRoot(argument(Role::Root)))
    requireArguments(info, comm, event.chain, frame);
}

std::optional<std::pair<Role, Role>> Interpreter::uniformBlock(const CallInfo &info,
                                                               const CallFrame &frame) const {
  const auto isPlain = [&](Role buffer) {
    const Value &pointer = values_[frame.argument(info.find(buffer))];
    return !pointer.mayBeInPlace && pointer.known.constant.value_or(0) == 0;
  };
  if (!info.has(Role::SendCount) || !info.has(Role::RecvCount) || !info.movesData())
    return std::nullopt;
  // A root's other side, and the side of a buffer that is in place, are ignored.
  if (info.family != Family::Scatter && isPlain(Role::SendBuffer))
    return std::pair(Role::SendCount, Role::SendType);
  if (info.family != Family::Gather && isPlain(Role::RecvBuffer))
    return std::pair(Role::RecvCount, Role::RecvType);
  return std::nullopt;
}

void Interpreter::requireArguments(const CallInfo &info, PathId comm, TrailId chain,
                                   CallFrame &frame) {
  const auto argument = [&](Role role) { return frame.argument(info.find(role)); };
  for (const Role role :
       {Role::Root, Role::Op, Role::Dimensions, Role::Nodes, Role::Reorder, Role::AccessMode,
        Role::FileSize, Role::Atomicity, Role::SharedOffset, Role::Whence})
    if (info.has(role))
      require(argument(role), comm, role, chain);
  for (const Role array : {info.family == Family::ReduceScatter ? Role::RecvCounts : Role::Extents,
                           Role::Periods, info.has(Role::NewFile) ? Role::Other : Role::RemainDims})
    // An array on the heap is often reused, and what it held before would count too.
    if (info.has(array) && paths_.cell(deref(argument(array)).path) == none)
      require(digestOf(argument(array)), comm, array, chain);
  if (info.isReduction()) {
    if (info.has(Role::Count))
      require(argument(Role::Count), comm, Role::Count, chain);
    require(argument(Role::Type), comm, Role::Type, chain);
  } else if (const auto block = info.family == Family::Bcast ? std::pair(Role::Count, Role::Type)
                                                             : uniformBlock(info, frame)) {
    // Only the product must agree, so each counts only while the other is fixed.
    const Known count = knownArgument(argument(block->first));
    const Known type = knownArgument(argument(block->second));
    if (type.constant || type.entry != none)
      require(argument(block->first), comm, block->first, chain);
    else if (count.constant.value_or(0) != 0 && values_[argument(block->second)].mayBeInPlace)
      require(argument(block->second), comm, block->second, chain);
  }

  const ValueId sent = argument(Role::SendBuffer);
  if (sent == none || !info.movesData())
    return;
  const bool isInPlace = values_[sent].known.constant.value_or(0) != 0;
  if (isInPlace && (info.family == Family::Reduce || info.family == Family::Gather)) {
    Sink sink;
    sink.kind = Sink::Kind::InPlace;
    sink.site = site();
    sink.weight = confidence::doubtful;
    sink.chain = chain;
    trace_.sinks.push_back({sink, none, {block_, comm}});
  } else if (values_[sent].mayBeInPlace && !info.has(Role::Root)) {
    require(sent, comm, Role::SendBuffer, chain);
  }
  if (info.family != Family::Scatter && info.family != Family::Alltoall &&
      info.family != Family::Neighbor)
    believeLocal(memory_.load(deref(isInPlace ? argument(Role::RecvBuffer) : sent).path),
                 trails_.single({Step::Kind::Reduced, site()}),
                 !isInPlace && info.family == Family::Allreduce);
}

void Interpreter::require(ValueId value, PathId comm, Role role, TrailId chain) {
  const Known &known = values_[value].known;
  if (known.constant)
    return;
  // The fault is then that of the wrapper's caller.
  if (known.entry != none && paths_[known.entry].kind == Path::Kind::Local)
    return trace_.forwarded.push_back({block_, {known.entry, comm, role, chain}});
  Sink sink;
  sink.kind = Sink::Kind::Argument;
  sink.site = site();
  sink.chain = chain;
  sink.role = role;
  trace_.sinks.push_back({sink, value, {block_, comm}});
}

void Interpreter::believeLocal(ValueId value, TrailId trail, bool hasReducedCopy) {
  constexpr std::size_t maxBeliefs = 4;
  const Value &sent = values_[value];
  const PathId entry = sent.known.entry;
  if (sent.agreement != Agreement::None)
    return;
  values_.markReduced(value, trail, hasReducedCopy && entry == none ? block_ : none);
  if (entry == none)
    return;
  const PathId cell = paths_.ownedCell(entry);
  if (cell != none)
    solver_.dependences.markReduced(cell, trail);
  if (cell == paths_.cell(entry) && paths_.rootKind(entry) == Path::Kind::Local &&
      summary_->beliefs.size() < maxBeliefs)
    summary_->beliefs.push_back({entry, trail});
}

void Interpreter::storeAgreed(Reference to, Slot slot) {
  const bool isBroadcast = values_[slot.value].agreement == Agreement::Broadcast;
  if (isFinalRun_ && (isBroadcast || paths_[to.path].kind == Path::Kind::Field)) {
    if (isBroadcast)
      trace_.lastBroadcast = block_;
    const auto mark = [&](PathId path) {
      if (const PathId cell = paths_.cell(path); cell != none)
        solver_.dependences.markAgreed(cell);
    };
    mark(to.path);
    for (const Slot &part : memory_.partsOf(to.path))
      mark(part.path);
  }
  // Whatever part of an array the call covers, the rest is not what the code goes on to test.
  memory_.write({to.path}, slot);
}

void Interpreter::writeReceived(const CallInfo &info, PathId comm, ValueId buffer,
                                CallFrame &frame) {
  if (values_[buffer].known.constant)
    return;
  const Reference place = deref(buffer);
  if (!info.hasUniformResult()) {
    // A split call has filled the buffer as it began.
    if (info.family == Family::FileAccess && !info.has(Role::RecvCount))
      return;
    const bool isFile = info.family == Family::FileAccess && info.base != Call::File_read_ordered &&
                        info.base != Call::File_read_ordered_begin;
    const ValueId offset = frame.argument(info.find(Role::Other));
    // A process that is sent something may be sent what all the others are.
    memory_.fill(place, isFile ? (offset != none ? offset : values_.add(uniqueNumber()))
                               : source(Step::Kind::Received, comm,
                                        info.isCollective() ? 1 : confidence::received));
    return;
  }
  const ValueId from = frame.argument(info.find(Role::SendBuffer));
  const bool isInPlace = from == none || values_[from].known.constant;
  const Reference given = isInPlace ? place : deref(from);
  const ValueId sent = values_.mix(memory_.load(given.path), memory_.contents(given));
  const ValueId result = uniformOn(comm, uniqueNumber(0xa9));
  Value &value = values_[result];
  value.agreement = info.family == Family::Bcast ? Agreement::Broadcast : Agreement::Reduction;
  value.sent = sent;
  value.agreedIn = block_;
  // Several numbers from the address of one field are the fields that follow it too.
  const Known type = knownArgument(frame.argument(info.find(Role::Type)));
  const bool countsNumbers =
      type.target != none && memory_.partsOf(place.path).empty() &&
      !llvm::is_contained({"MPI_BYTE", "MPI_CHAR", "MPI_2INT"},
                          llvm::StringRef(solver_.program.symbols[paths_[type.target].index].name));
  const std::int64_t count =
      countsNumbers ? knownArgument(frame.argument(info.find(Role::Count))).constant.value_or(0)
                    : 0;
  if (count > 0 && count <= UINT16_MAX && place.element != none)
    value.patch = {place.element, static_cast<std::uint32_t>(count), result,
                   memory_.load(place.path)};
  if (count > 1 && paths_[place.path].kind == Path::Kind::Field)
    for (const Slot &sibling : memory_.partsOf(paths_[place.path].parent))
      if (paths_[sibling.path].parent == paths_[place.path].parent &&
          !paths_.groupOf(values_[sibling.value].known.target) &&
          values_[sibling.value].meaning == Meaning::None)
        storeAgreed({sibling.path}, {.value = result});
  storeAgreed(place, {.value = result, .rest = result});
}

ValueId Interpreter::newCommunicator(const CallInfo &info, PathId parent, Reference place,
                                     CallFrame &frame) {
  const ValueId colour = frame.argument(info.find(Role::Color));
  Group::Kind kind = Group::Kind::Subset;
  if (info.family == Family::Duplicate || info.family == Family::Open ||
      info.family == Family::Topology)
    kind = Group::Kind::Duplicate;
  else if (colour != none && !values_[colour].known.constant)
    kind = Group::Kind::Split;
  else if (info.base == Call::Intercomm_create || info.base == Call::Intercomm_create_from_groups ||
           info.base == Call::Comm_get_parent || info.family == Family::Dynamic)
    kind = Group::Kind::Inter;
  const bool outgrowsParent =
      parent == none || info.family == Family::Join || kind == Group::Kind::Inter;
  // Named after its variable, so that the two arms of a branch make the same one.
  const std::uint64_t name =
      kind == Group::Kind::Duplicate ? mixHash(id_, place.path) : uniqueNumber();
  const PathId comm = paths_.group(kind, outgrowsParent ? paths_.world : parent, name,
                                   place.isOneOfMany || paths_[place.path].hasItem);
  if (kind == Group::Kind::Inter && paths_.lastName(place.path) != none)
    solver_.dependences.noteIntercommunicator(paths_.lastName(place.path));
  if (kind == Group::Kind::Split && flow_[block_].inLoop)
    trace_.narrowed.push_back(parent);
  if (kind == Group::Kind::Split && isFinalRun_)
    values_.markColour(colour, comm);
  const ValueId handle =
      outgrowsParent ? values_.add(uniqueNumber(1)) : uniformOn(comm, uniqueNumber(1));
  values_[handle].known.target = comm;
  return handle;
}

void Interpreter::writeOutputs(const CallInfo &info, PathId comm, CallFrame &frame) {
  ValueId inputs = none;
  if (info.has(Role::Size) || info.has(Role::Result))
    for (std::size_t i = 0; i < info.parameterCount; ++i)
      if (info.roles[i] == Role::Other)
        inputs =
            values_.mix(inputs, (function_.argumentsOf(frame.call)[i].use & Argument::Points) != 0
                                    ? digestOf(frame.arguments[i])
                                    : frame.arguments[i]);
  const PathId members = comm == none ? none : paths_.members(comm);
  for (std::size_t i = 0; i < info.parameterCount; ++i) {
    const ValueId argument = frame.arguments[i];
    const std::uint64_t number = mixHash(static_cast<unsigned>(info.base), i);
    ValueId value = none;
    switch (info.roles[i]) {
    case Role::Buffer:
    case Role::RecvBuffer:
      writeReceived(info, comm, argument, frame);
      continue;
    case Role::NewComm:
    case Role::NewWin:
    case Role::NewFile:
      memory_.assign({deref(argument).path, none, false},
                     newCommunicator(info, comm, deref(argument), frame));
      continue;
    case Role::Rank:
      value = source(Step::Kind::Rank, comm, 1);
      if (info.base == Call::Comm_rank) {
        values_[value].number = mixHash(number, members == paths_.world ? 0 : members);
        values_[value].meaning = Meaning::Rank;
      }
      break;
    case Role::Status:
    case Role::Statuses:
    case Role::Flag:
    case Role::Index:
    case Role::VaryingResult:
      value = source(Step::Kind::Received, comm, confidence::received);
      break;
    case Role::Size:
      // The parts of a split are often of one size.
      value = values_.mix(uniformOn(comm, mixHash(number, members), confidence::doubtful), inputs);
      if (info.base == Call::Comm_size && !paths_.isSubgroup(comm))
        values_[value].meaning = Meaning::RankCount;
      break;
    case Role::Result:
      value = values_.add(uniqueNumber(i), inputs);
      if (info.base == Call::Pack) {
        value = values_.mix(value, memory_.contents(deref(argument)));
      } else if (info.base == Call::Unpack) {
        values_.inheritAgreement(value, memory_.contents(deref(frame.arguments.front())));
      }
      break;
    default:
      continue;
    }
    if (!values_[argument].known.constant)
      memory_.fill(deref(argument), value);
  }
}

} // namespace mpilint
