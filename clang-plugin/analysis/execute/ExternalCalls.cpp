// Calls of functions without a body: modelled ones, the standard library's, and unknown ones.
#include "clang-plugin/analysis/execute/ExternalCalls.h"

#include "clang-plugin/analysis/execute/CalleeSummaries.h"
#include "clang-plugin/analysis/execute/Calls.h"
#include "clang-plugin/analysis/execute/Communicators.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/execute/MpiCalls.h"

#include "clang-plugin/analysis/program/TellingNames.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

void startThread(Execution &run, ValueId body, llvm::ArrayRef<ValueId> arguments,
                 const Instruction &call) {
  const auto functionIn = [&](ValueId value) {
    const PathId target = run.values[value].known.target;
    return target != none && run.paths[target].kind == Path::Kind::Function
               ? run.prepared.program.definition(run.paths[target].index)
               : none;
  };
  // C++ takes the callable and its arguments by reference.
  const bool isCxx = call.object != none || call.has(Instruction::ReturnsObject);
  const FunctionId callee =
      functionIn(body) != none ? functionIn(body) : functionIn(run.memory.load(deref(run, body)));
  const Summary *summary = callee == none ? nullptr : run.callees.summary(callee);
  if (!summary || run.purpose != Purpose::General || !run.isFinalRun)
    return;
  CallFrame frame{call, body, {}, llvm::DenseMap<PathId, Reference>()};
  for (const ValueId argument : arguments)
    frame.arguments.push_back(isCxx ? run.memory.load(deref(run, argument)) : argument);
  if (frame.arguments.size() > run.prepared.program.functions[callee].parameterCount) {
    frame.object = frame.arguments.front();
    frame.arguments.erase(frame.arguments.begin());
  }
  noteConcurrent(run, mapCollectives(run, summary->collectives, frame), true);
}

} // namespace

void setResult(Execution &run, const Instruction &call, ValueId value) {
  if (call.place == none)
    return;
  if (call.has(Instruction::ReturnsObject))
    run.memory.fill(locate(run, call.place), value);
  else
    assign(run, call.place, value);
}

ValueId digestOf(Execution &run, ValueId argument) {
  const PathId target = run.values[argument].known.target;
  if (target == none || run.paths[target].kind == Path::Kind::Function ||
      run.paths[target].kind == Path::Kind::Handle || run.paths[target].kind == Path::Kind::Group)
    return argument;
  return run.memory.contents(deref(run, argument));
}

// Where no role says otherwise, the outputs are what the types allow it to write.
void executeComputation(Execution &run, SymbolId callee, const FunctionModel &model,
                        CallFrame &frame) {
  const std::span<const Argument> arguments = run.function.argumentsOf(frame.call);
  // The C++ library takes by reference what it updates.
  const bool keepsOutputs = run.prepared.program.symbols[callee].name.starts_with("std::");
  const Assumptions ofFile = assumeIf(model.opensFile, Assumption::OwnFile);
  ValueId inputs = run.values.add(mixHash(0x57d, run.identityOf(callee)));
  if (frame.object != none)
    inputs = run.values.mix(inputs, digestOf(run, frame.object));
  llvm::SmallVector<Reference, 2> outputs;
  const ValueId parsed = arguments.empty() ? inputs : digestOf(run, frame.arguments.front());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ValueId argument = frame.arguments[i];
    const ModelRole role = i < model.parameters.size() || model.parameters.empty()
                               ? model.parameter(i)
                               : model.parameters.back();
    const bool isOutput = (arguments[i].use & Argument::Writes) != 0 &&
                          !run.values[argument].known.constant && role != ModelRole::In;
    if (isOutput)
      outputs.push_back(deref(run, argument));
    if ((arguments[i].use & Argument::Points) == 0)
      inputs = run.values.mix(inputs, argument);
    else if (!isOutput || keepsOutputs || role == ModelRole::InOut)
      inputs = run.values.mix(inputs, digestOf(run, argument));
  }
  if (frame.object != none && !frame.call.has(Instruction::ReadsObject))
    outputs.push_back(deref(run, frame.object));
  for (const auto [i, output] : llvm::enumerate(outputs)) {
    const ValueId written = run.values.add(run.uniqueNumber(i + 1), inputs);
    run.values.inheritAgreement(written, parsed);
    run.values[written].leaf.assumes = ofFile;
    run.values[written].step = {Step::Kind::Returned, run.site()};
    // A whole buffer is replaced, though its name stands for any one element.
    run.memory.fill({output.path, output.picker, output.picker != none}, written);
  }
  const ValueId result =
      run.values.add(outputs.empty() ? run.values[inputs].number : run.uniqueNumber(), inputs);
  run.values[result].mayBeNegative = true;
  const ValueId first = frame.object != none ? frame.object : frame.argument(0);
  if (first != none && model.result == ModelRole::First)
    run.values[result].known.target = run.values[first].known.target;
  if (model.result == ModelRole::NewObject) {
    run.values[result].known.target = run.paths.fresh(run.uniqueNumber());
    run.memory.fill(deref(run, result),
                    run.values.assuming(run.values.add(run.uniqueNumber(0xf1), inputs), ofFile));
  } else {
    run.values[result].picker = inputs;
  }
  if (arguments.size() == 1)
    run.values.inheritAgreement(result, parsed);
  setResult(run, frame.call, result);
}

// It may be a broadcast for all we know, so what it can write counts as uniform.
void executeUnknown(Execution &run, SymbolId callee, CallFrame &frame) {
  const std::span<const Argument> arguments = run.function.argumentsOf(frame.call);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value &pointer = run.values[frame.arguments[i]];
    if ((arguments[i].use & Argument::Writes) == 0 || pointer.known.constant ||
        pointer.known.target == none)
      continue;
    const PathId target = pointer.known.target;
    const llvm::SmallVector<Slot, 4> parts = run.memory.partsOf(target);
    // What the caller has in it stays unknown either way.
    if (run.memory.isEntry(target) && parts.empty() && !run.memory.find(run.memory.state, target))
      continue;
    for (const Slot &part : parts)
      if (!run.paths.groupOf(run.values[part.value].known.target))
        run.memory.put({.path = part.path, .value = run.values.add(run.uniqueNumber(part.path))});
    const ValueId written = run.values.add(run.uniqueNumber(i + 1));
    const Slot old = run.memory.view(run.memory.state, target);
    run.memory.put({.path = target,
                    .value = written,
                    .rest = old.rest == none ? none : written,
                    .like = old.rest == none ? old.like : none});
  }
  setResult(run, frame.call, run.values.add(run.uniqueNumber()));

  const TellingName told =
      callee == none ? TellingName() : tellingName(run.prepared.program.symbols[callee]);
  if (told.name.empty() || told.isAmbiguous || frame.call.has(Instruction::ReturnsObject))
    return;
  const ValueId own = source(run, Step::Kind::Named, none, Assumption::Name, callee);
  run.values[own].number = run.uniqueNumber(0x4a3);
  if (arguments.empty() || !arguments.back().isOutputBuffer())
    setResult(run, frame.call, own);
  else
    run.memory.assign(deref(run, frame.arguments.back()), own);
}

// Only its name says that it is collective, so it takes no part in the order of the others.
void noteHandMade(Execution &run, Family family, CallFrame &frame) {
  if (!run.isFinalRun || isSerial(run, frame))
    return;
  const Lane lane{.comm = run.paths.root(Path::Kind::Fresh, 1),
                  .sequence = Sequence::of(mixHash(0x4a2d, static_cast<unsigned>(family))),
                  .chain = run.trails.single({Step::Kind::Called, run.site()}),
                  .assumes = Assumption::Name};
  addOccurrence(run, {.lanes = {lane}}, frame.call);
}

bool executeModel(Execution &run, const FunctionModel &model, SymbolId callee, CallFrame &frame) {
  if (model.computes) {
    executeComputation(run, callee, model, frame);
    return true;
  }
  const std::span<const Argument> arguments = run.function.argumentsOf(frame.call);
  const auto isAddress = [&](std::size_t i) {
    return run.function.exprs[arguments[i].value].kind == Expr::Kind::Address;
  };
  ValueId carrier = frame.object;
  for (std::size_t i = arguments.size(); i-- > 0;)
    if (model.parameter(i) == ModelRole::Communicator)
      carrier = isAddress(i) ? run.memory.load(deref(run, frame.arguments[i])) : frame.arguments[i];
  const PathId comm = carrier != none ? communicatorOf(run, carrier) : run.paths.unnamed;
  const bool isParallel = run.paths.groupOf(comm) != nullptr;
  // Where a wrapper is handed the file, its callers know how that was opened.
  const bool mayBeSerial = model.collective == ModelCollective::IfParallel && !isParallel;
  // The test that makes a handle parallel often picks the arguments too, such as a file's name.
  const bool isPicked = carrier != none && run.values.isPickedHandle(carrier);
  if (run.isFinalRun && canWaitOn(run, comm) && model.collective != ModelCollective::No &&
      (!mayBeSerial || run.memory.isEntry(comm))) {
    const Event event{.kind = mixHash(0x30de1, run.identityOf(callee)),
                      .comm = comm,
                      .chain = run.trails.single({Step::Kind::Called, run.site()}),
                      .arguments = {}};
    addEvent(run, event,
             {.sequence = Sequence::of(event.kind),
              .assumes = assumeIf(mayBeSerial, Assumption::UnknownFile)},
             frame.call);
    if (mayBeSerial)
      steerBy(run, carrier);
    for (std::size_t i = 0; i < arguments.size() && !mayBeSerial; ++i)
      if (model.parameter(i) == ModelRole::MustAgree)
        require(run,
                (arguments[i].use & Argument::Points) != 0 ? digestOf(run, frame.arguments[i])
                                                           : frame.arguments[i],
                comm, Role::Other, event.chain, assumeIf(isPicked, Assumption::PickedHandle));
  }

  const auto valueFor = [&](ModelRole role, std::uint64_t salt) -> ValueId {
    switch (role) {
    case ModelRole::Uniform: {
      const ValueId value = uniformOn(run, comm, run.uniqueNumber(salt));
      run.values[value].agreement = Agreement::Broadcast;
      run.values[value].agreedIn = run.block;
      return value;
    }
    case ModelRole::MayVary:
      return source(run, Step::Kind::MayVary, none, Assumption::Environment);
    case ModelRole::RankDependent:
      return source(run, Step::Kind::Declared, carrier == none ? none : comm);
    case ModelRole::Rank: {
      const ValueId rank = source(run, Step::Kind::Rank, carrier == none ? none : comm);
      run.values[rank].number = mixHash(run.identityOf(callee), run.paths.hashOf(comm));
      run.values[rank].meaning = Meaning::Rank;
      return rank;
    }
    case ModelRole::CarriesCommunicator:
      // Given the communicator itself, it makes a handle that is parallel wherever that came from.
      return run.values.pointerTo(
          !isParallel && salt != 0 && model.collective == ModelCollective::No
              ? run.paths.group(Group::Kind::Duplicate, comm, run.uniqueNumber())
              : comm);
    default:
      return none;
    }
  };
  ValueId result = valueFor(model.result, 0);
  if (model.result == ModelRole::CarriesCommunicator)
    run.values[result].isOneOfSeveral = isPicked;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ModelRole role = model.parameter(i);
    const Expr &written = run.function.exprs[arguments[i].value];
    if (role == ModelRole::ThreadBody)
      startThread(run, frame.arguments[i], llvm::ArrayRef(frame.arguments).drop_front(i + 1),
                  frame.call);
    const ValueId value = valueFor(role, i + 1);
    if (value == none || run.values[frame.arguments[i]].known.constant)
      continue;
    if ((arguments[i].use & Argument::Writes) == 0 && written.kind == Expr::Kind::Load)
      role == ModelRole::CarriesCommunicator ? assign(run, written.a, value) : void();
    else if (role == ModelRole::Uniform)
      storeAgreed(run, deref(run, frame.arguments[i]), {.value = value, .rest = value});
    else
      run.memory.fill(deref(run, frame.arguments[i]), value);
  }
  if (!model.state.empty()) {
    const PathId state = run.paths.root(Path::Kind::Global, run.prepared.models.stateOf(model));
    ValueId inputs = frame.arguments.empty() ? run.memory.load(state) : none;
    for (const ValueId argument : frame.arguments)
      inputs = run.values.mix(inputs, argument);
    result = run.values.add(run.uniqueNumber(), inputs);
    run.values[result].step = {Step::Kind::Returned, run.site()};
    run.memory.assign({state}, result);
  }
  setResult(run, frame.call, result != none ? result : run.values.add(run.uniqueNumber()));
  if (model.endsJob && !frame.arguments.empty())
    run.trace.endsInOrder[run.block] = run.values[frame.arguments.front()].known.constant == 0;
  return !model.endsJob;
}

} // namespace mpilint::execution
