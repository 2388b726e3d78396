// What a call of MPI does to values and to the sequence of collectives, by its parameters' roles.
#include "clang-plugin/analysis/execute/MpiCalls.h"

#include "clang-plugin/analysis/execute/CalleeSummaries.h"
#include "clang-plugin/analysis/execute/Communicators.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/execute/ExternalCalls.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

// MPI_ROOT and MPI_PROC_NULL are negative, and no other root is.
bool isInterRoot(const Execution &run, ValueId root) {
  const auto choices = root == none ? std::nullopt : run.values.twoConstants(root);
  return choices && *choices->first.constant < 0 && *choices->second.constant < 0;
}

/// The roles of the count and the type that every rank must pass alike, if there are any.
std::optional<std::pair<Role, Role>> uniformBlock(const Execution &run, const CallInfo &info,
                                                  const CallFrame &frame) {
  const auto isPlain = [&](Role buffer) {
    const Value &pointer = run.values[frame.argument(info.find(buffer))];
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

void requireArguments(Execution &run, const CallInfo &info, PathId comm, TrailId chain,
                      CallFrame &frame) {
  const auto argument = [&](Role role) { return frame.argument(info.find(role)); };
  for (const Role role :
       {Role::Root, Role::Op, Role::Dimensions, Role::Nodes, Role::Reorder, Role::AccessMode,
        Role::FileSize, Role::Atomicity, Role::SharedOffset, Role::Whence})
    if (info.has(role))
      require(run, argument(role), comm, role, chain);
  for (const Role array : {info.family == Family::ReduceScatter ? Role::RecvCounts : Role::Extents,
                           Role::Periods, info.has(Role::NewFile) ? Role::Other : Role::RemainDims})
    // An array on the heap is often reused, and what it held before would count too.
    if (info.has(array) && run.paths.cell(deref(run, argument(array)).path) == none)
      require(run, digestOf(run, argument(array)), comm, array, chain);
  if (info.isReduction()) {
    if (info.has(Role::Count))
      require(run, argument(Role::Count), comm, Role::Count, chain);
    require(run, argument(Role::Type), comm, Role::Type, chain);
  } else if (const auto block = info.family == Family::Bcast ? std::pair(Role::Count, Role::Type)
                                                             : uniformBlock(run, info, frame)) {
    // Only the product must agree, so each counts only while the other is fixed.
    const Known count = knownArgument(run, argument(block->first));
    const Known type = knownArgument(run, argument(block->second));
    if (type.constant || type.entry != none)
      require(run, argument(block->first), comm, block->first, chain);
    else if (count.constant.value_or(0) != 0 && run.values[argument(block->second)].mayBeInPlace)
      require(run, argument(block->second), comm, block->second, chain);
  }

  const ValueId sent = argument(Role::SendBuffer);
  if (sent == none || !info.movesData())
    return;
  const bool isInPlace = run.values[sent].known.constant.value_or(0) != 0;
  if (isInPlace && (info.family == Family::Reduce || info.family == Family::Gather)) {
    Sink sink;
    sink.kind = Sink::Kind::InPlace;
    sink.site = run.site();
    sink.assumes = Assumption::NotOnlyRoot;
    sink.chain = chain;
    run.trace.sinks.push_back({sink, none, {run.block, comm}});
  } else if (run.values[sent].mayBeInPlace && !info.has(Role::Root)) {
    require(run, sent, comm, Role::SendBuffer, chain);
  }
  const TrailId reduced = run.trails.single({Step::Kind::Reduced, run.site()});
  // With a count for each rank, the buffer is a share of an array, and says nothing of one value.
  if (info.family != Family::Scatter && info.family != Family::Alltoall &&
      info.family != Family::Neighbor && !info.has(Role::RecvCounts))
    believeLocal(
        run, run.memory.load(deref(run, isInPlace ? argument(Role::RecvBuffer) : sent).path),
        info.has(Role::Op) ? std::optional(knownArgument(run, argument(Role::Op))) : std::nullopt,
        reduced, !isInPlace && info.family == Family::Allreduce);
  // The forms with a count for each rank are there because the counts differ.
  if (info.has(Role::SendCount) && info.has(Role::RecvCounts) && !isInPlace)
    believeLocal(run, argument(Role::SendCount), std::nullopt, reduced, false);
  if (info.has(Role::SendCounts) && info.has(Role::RecvCount))
    believeLocal(run, argument(Role::RecvCount), std::nullopt, reduced, false);
}

void recordCollective(Execution &run, const CallInfo &info, PathId comm, bool indexed,
                      CallFrame &frame) {
  const auto argument = [&](Role role) { return frame.argument(info.find(role)); };
  Event event{.kind = Event::kindOf(info.base),
              .comm = comm,
              .chain = run.trails.single({Step::Kind::Called, run.site()}),
              .blocks = info.mode == Mode::Blocking && info.family != Family::Free,
              .isReduction = info.isReduction(),
              .arguments = {}};
  for (std::size_t i = 0; i < std::size(comparedRoles); ++i) {
    const ValueId passed = argument(comparedRoles[i]);
    event.arguments[i] = knownArgument(run, passed);
    if (const auto choices = passed == none ? std::nullopt : run.values.twoConstants(passed))
      std::tie(event.arguments[i], event.alternatives[i]) = *choices;
  }
  if (const auto block = uniformBlock(run, info, frame)) {
    event.arguments[2] = knownArgument(run, argument(block->first));
    event.arguments[3] = knownArgument(run, argument(block->second));
  }
  const bool isLast = info.family == Family::Finalize;
  // Ranks enter such a barrier when they are done, and poll in the same loop until all have.
  const bool isConsensus = info.base == Call::Ibarrier && run.flow[run.block].inLoop;
  addEvent(run, event,
           {.sequence = isLast ? Sequence::last(event.kind) : Sequence::of(event.kind),
            .assumes = frame.assumes | assumeIf(isConsensus, Assumption::Consensus) |
                       assumeIf(info.family == Family::Free, Assumption::Release),
            .indexed = indexed,
            .waits = event.blocks && !isLast},
           frame.call);
  if (!run.paths.isInter(comm) && !isInterRoot(run, argument(Role::Root)))
    requireArguments(run, info, comm, event.chain, frame);
}

void writeReceived(Execution &run, const CallInfo &info, PathId comm, ValueId buffer,
                   CallFrame &frame) {
  if (run.values[buffer].known.constant)
    return;
  const Reference place = deref(run, buffer);
  if (!info.hasUniformResult()) {
    // A split call has filled the buffer as it began.
    if (info.family == Family::FileAccess && !info.has(Role::RecvCount))
      return;
    const bool isFile = info.family == Family::FileAccess && info.base != Call::File_read_ordered &&
                        info.base != Call::File_read_ordered_begin;
    const ValueId offset = frame.argument(info.find(Role::Other));
    // A process that is sent something may be sent what all the others are.
    run.memory.fill(place, isFile ? (offset != none ? offset : run.values.add(run.uniqueNumber()))
                                  : source(run, Step::Kind::Received, comm,
                                           assumeIf(!info.isCollective(), Assumption::Received)));
    return;
  }
  const ValueId from = frame.argument(info.find(Role::SendBuffer));
  const bool isInPlace = from == none || run.values[from].known.constant;
  const Reference given = isInPlace ? place : deref(run, from);
  const ValueId sent = run.values.mix(run.memory.load(given.path), run.memory.contents(given));
  const ValueId result = uniformOn(run, comm, run.uniqueNumber(0xa9));
  Value &value = run.values[result];
  value.agreement = info.family == Family::Bcast ? Agreement::Broadcast : Agreement::Reduction;
  value.sent = sent;
  value.agreedIn = run.block;
  // Several numbers from the address of one field are the fields that follow it too.
  const Known type = knownArgument(run, frame.argument(info.find(Role::Type)));
  const bool countsNumbers =
      type.target != none && run.memory.partsOf(place.path).empty() &&
      !llvm::is_contained(
          {"MPI_BYTE", "MPI_CHAR", "MPI_2INT"},
          llvm::StringRef(run.prepared.program.symbols[run.paths[type.target].index].name));
  const std::int64_t count =
      countsNumbers
          ? knownArgument(run, frame.argument(info.find(Role::Count))).constant.value_or(0)
          : 0;
  if (count > 0 && count <= UINT16_MAX && place.element != none)
    value.patch = {place.element, static_cast<std::uint32_t>(count), result,
                   run.memory.load(place.path)};
  if (count > 1 && run.paths[place.path].kind == Path::Kind::Field)
    for (const Slot &sibling : run.memory.partsOf(run.paths[place.path].parent))
      if (run.paths[sibling.path].parent == run.paths[place.path].parent &&
          !run.paths.groupOf(run.values[sibling.value].known.target) &&
          run.values[sibling.value].meaning == Meaning::None)
        storeAgreed(run, {sibling.path}, {.value = result});
  storeAgreed(run, place, {.value = result, .rest = result});
}

// By the function's end, the handle may hold one of several communicators.
void noteRankIn(Execution &run, PathId members, const Instruction &call) {
  const Expr &handle = run.function.exprs[run.function.argumentsOf(call).front().value];
  run.trace.ranked.emplace_back(
      members, handle.kind == Expr::Kind::Load ? nameOf(run.function.exprs[handle.a]) : none);
}

void writeOutputs(Execution &run, const CallInfo &info, PathId comm, CallFrame &frame) {
  ValueId inputs = none;
  if (info.has(Role::Size) || info.has(Role::Result))
    for (std::size_t i = 0; i < info.parameterCount; ++i)
      if (info.roles[i] == Role::Other)
        inputs = run.values.mix(
            inputs, (run.function.argumentsOf(frame.call)[i].use & Argument::Points) != 0
                        ? digestOf(run, frame.arguments[i])
                        : frame.arguments[i]);
  const PathId members = comm == none ? none : run.paths.members(comm);
  for (std::size_t i = 0; i < info.parameterCount; ++i) {
    const ValueId argument = frame.arguments[i];
    const std::uint64_t number = mixHash(static_cast<unsigned>(info.base), i);
    ValueId value = none;
    switch (info.roles[i]) {
    case Role::Buffer:
    case Role::RecvBuffer:
      writeReceived(run, info, comm, argument, frame);
      continue;
    case Role::NewComm:
    case Role::NewWin:
    case Role::NewFile:
      run.memory.assign({deref(run, argument).path, none, false},
                        newCommunicator(run, info, comm, deref(run, argument), frame));
      continue;
    case Role::Rank:
      value = source(run, Step::Kind::Rank, comm);
      // A neighbour may be MPI_PROC_NULL.
      run.values[value].mayBeNegative = comm != none && info.base != Call::Comm_rank;
      if (info.base == Call::Comm_rank) {
        run.values[value].number = mixHash(number, run.paths.hashOf(members));
        run.values[value].meaning = Meaning::Rank;
        noteRankIn(run, members, frame.call);
      }
      break;
    case Role::Status:
    case Role::Statuses:
    case Role::Flag:
    case Role::Index:
    case Role::VaryingResult:
      value = source(run, Step::Kind::Received, comm, Assumption::Received);
      break;
    case Role::Size:
      // The parts of a split are often of one size.
      value = run.values.mix(uniformOn(run, comm, mixHash(number, run.paths.hashOf(members)),
                                       Assumption::OtherCommunicator),
                             inputs);
      if (info.base == Call::Comm_size && !run.paths.isSubgroup(comm))
        run.values[value].meaning = Meaning::RankCount;
      break;
    case Role::Result:
      value = run.values.add(run.uniqueNumber(i), inputs);
      if (info.base == Call::Pack) {
        value = run.values.mix(value, run.memory.contents(deref(run, argument)));
      } else if (info.base == Call::Unpack) {
        run.values.inheritAgreement(value,
                                    run.memory.contents(deref(run, frame.arguments.front())));
      }
      break;
    default:
      continue;
    }
    if (info.base == Call::Cart_coords ||
        (info.base == Call::Cart_get && info.roles[i] == Role::Rank)) {
      value = run.values.add(run.uniqueNumber(i), value);
      run.values[value].leaf.isCoordinate = true;
    }
    if (!run.values[argument].known.constant)
      run.memory.fill(deref(run, argument), value);
  }
}

} // namespace

void executeMpi(Execution &run, const CallInfo &info, CallFrame &frame) {
  PathId comm = info.family == Family::Finalize ? run.paths.world : none;
  bool indexed = false;
  ValueId chooser = none;
  for (std::size_t i = 0; i < info.parameterCount && i < frame.arguments.size(); ++i) {
    const Role role = info.roles[i];
    if (role > Role::FreedFile)
      continue;
    const ValueId handle = role >= Role::FreedComm ? run.memory.load(deref(run, frame.arguments[i]))
                                                   : frame.arguments[i];
    comm = communicatorOf(run, handle);
    indexed = run.values[handle].picker != none;
    chooser = run.values[handle].commChooser;
    frame.assumes |= assumeIf(run.values[handle].isOneOfSeveral && chooser == none &&
                                  run.paths.members(comm) != run.paths.world,
                              Assumption::PickedHandle);
    break;
  }
  if (frame.arguments.size() >= info.parameterCount) {
    if (run.isFinalRun && info.isCollective() && info.family != Family::GroupCreate &&
        comm != none && canWaitOn(run, comm)) {
      recordCollective(run, info, comm, indexed, frame);
      if (chooser != none)
        require(run, chooser, comm, Role::Comm,
                run.trails.single({Step::Kind::Called, run.site()}));
    }
    if (info.has(Role::Destination) && info.has(Role::SendBuffer))
      run.trace.sentNumbers.push_back(
          run.values[run.memory.load(deref(run, frame.argument(info.find(Role::SendBuffer))).path)]
              .number);
    run.trace.sendsInLoop |= run.flow[run.block].inLoop && info.has(Role::Destination);
    run.trace.receivesInLoop |= run.flow[run.block].inLoop && info.has(Role::Source);
    writeOutputs(run, info, comm, frame);
  }
  // Unless a program asks otherwise, only the calls on files return when they fail.
  const bool canFail = info.has(Role::File) || info.has(Role::NewFile) ||
                       info.has(Role::FreedFile) || info.family == Family::Dynamic;
  setResult(run, frame.call,
            info.family == Family::Clock
                ? source(run, Step::Kind::MayVary, none, Assumption::Environment)
            : canFail ? run.values.add(0x5cce55)
                      : run.values.constant(0));
}

Known knownArgument(const Execution &run, ValueId value) {
  if (value == none)
    return {};
  const Known &known = run.values[value].known;
  // Packed data matches any type.
  if (known.target != none && run.paths[known.target].kind == Path::Kind::Handle &&
      run.prepared.program.symbols[run.paths[known.target].index].name == "MPI_PACKED")
    return {};
  return known.constant ? Known{known.constant, known.target} : Known{{}, none, known.entry};
}

void addEvent(Execution &run, Event event, Lane lane, const Instruction &call) {
  lane.comm = event.comm;
  lane.chain = event.chain;
  lane.kinds = std::uint64_t{1} << mixHash(event.kind, 3) % 64;
  addOccurrence(
      run, {.lanes = {lane}, .sequence = lane.sequence, .leading = {event}, .always = true}, call);
}

void require(Execution &run, ValueId value, PathId comm, Role role, TrailId chain,
             Assumptions assumes) {
  const Known &known = run.values[value].known;
  if (known.constant || (role == Role::Root && isInterRoot(run, value)))
    return;
  // The fault is then that of the wrapper's caller.
  if (known.entry != none && run.paths[known.entry].kind == Path::Kind::Local &&
      !reachOf(run, comm).includes(Assumption::UnknownCommunicator))
    return run.trace.forwarded.push_back({run.block, {known.entry, comm, role, chain, assumes}});
  run.trace.sinks.push_back({{.kind = Sink::Kind::Argument,
                              .site = run.site(),
                              .assumes = assumes,
                              .chain = chain,
                              .role = role},
                             value,
                             {run.block, comm}});
}

// A maximum or a minimum is often taken only to check that the ranks agree.
void believeLocal(Execution &run, ValueId value, std::optional<Known> operation, TrailId trail,
                  bool hasReducedCopy) {
  const Value &sent = run.values[value];
  const PathId entry = sent.known.entry;
  if (sent.agreement != Agreement::None || sent.dependsOnRankAlone())
    return;
  run.trace.reduced.push_back(value);
  // What a loop sends in each of its passes may be no more than its counter.
  if (entry == none && run.flow[run.block].inLoop)
    return;
  const bool isSum =
      !operation ||
      (operation->target != none && run.paths[operation->target].kind == Path::Kind::Handle &&
       run.prepared.program.symbols[run.paths[operation->target].index].name == "MPI_SUM");
  // Where we see how a value is made, that says more than what is done with it.
  const SymbolId name = run.paths.lastName(entry);
  const bool isUnseen = name != none
                            ? run.prepared.program.symbols[name].kind == Symbol::Kind::Field
                            : entry != none && run.prepared.calls.callers(run.id).empty() &&
                                  !run.prepared.program.isMain(run.id);
  const Assumptions assumes = isSum && isUnseen ? Assumption::Summed : Assumption::Compared;
  // A field's cell carries the belief, with all else that is known of the field.
  if (name == none)
    run.values.markReduced(value,
                           {trail, assumes, hasReducedCopy && entry == none ? run.block : none});
  if (entry == none)
    return;
  const PathId cell = run.paths.ownedCell(entry);
  if (const Path::Kind last = run.paths[entry].kind;
      isSum && last != Path::Kind::Item && last != Path::Kind::Deref)
    run.trace.extents.push_back(value);
  if (cell != none && !run.prepared.isSerial(run.id))
    run.facts.stores.push_back(
        {cell, cell != run.paths.cell(entry), {{.assumes = assumes, .trail = trail}}, isSum});
  if (cell == run.paths.cell(entry) && run.paths.rootKind(entry) == Path::Kind::Local &&
      run.isFinalRun)
    run.trace.beliefs.push_back({run.block, {entry, operation, trail}});
}

void storeAgreed(Execution &run, Reference to, Slot slot) {
  const bool isBroadcast = run.values[slot.value].agreement == Agreement::Broadcast;
  if (run.trace.agreeing.empty() || run.trace.agreeing.back() != run.block)
    run.trace.agreeing.push_back(run.block);
  if (run.isFinalRun) {
    if (isBroadcast)
      run.trace.lastBroadcast = run.block;
    const auto mark = [&](PathId path) {
      if (const PathId cell = run.paths.cell(path); cell != none)
        run.facts.agreed.push_back(cell);
    };
    mark(to.path);
    for (const Slot &part : run.memory.partsOf(to.path))
      mark(part.path);
  }
  // Whatever part of an array the call covers, the rest is not what the code goes on to test.
  run.memory.write({to.path}, slot);
}

} // namespace mpilint::execution
