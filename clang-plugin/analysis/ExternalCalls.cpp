// Calls of functions without a body: modelled ones, the standard library's, and unknown ones.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

namespace mpilint {
namespace {

/// Whether it only writes to a file, whose state nothing reads back.
bool onlyPrints(llvm::StringRef name) {
  name.consume_front("std::");
  return (name.contains("printf") && !name.contains("sprintf") && !name.contains("snprintf")) ||
         name.contains("put") || name.contains("flush") || name.ends_with("write") ||
         name == "fclose" || name.starts_with("ios_base") || name.starts_with("basic_ostream");
}

} // namespace

void Interpreter::setResult(const Instruction &call, ValueId value) {
  if (call.place == none)
    return;
  if (call.has(Instruction::ReturnsObject))
    memory_.fill(locate(call.place), value);
  else
    assign(call.place, value);
}

ValueId Interpreter::digestOf(ValueId argument) {
  const PathId target = values_[argument].known.target;
  if (target == none || paths_[target].kind == Path::Kind::Function ||
      paths_[target].kind == Path::Kind::Handle || paths_[target].kind == Path::Kind::Group)
    return argument;
  return memory_.contents(deref(argument));
}

void Interpreter::executeStandard(const Symbol &callee, CallFrame &frame) {
  const llvm::StringRef name = callee.name;
  const std::span<const Argument> arguments = function_.argumentsOf(frame.call);
  if (onlyPrints(name))
    return setResult(frame.call, values_.add(uniqueNumber()));
  // Files that ranks read under their own names often start with the same header.
  const float ownFile = solver_.distantBranch * solver_.distantBranch;
  // What an output held before does not matter, except to those that append or read on.
  const bool keepsOutputs = name.contains("cat") || name.contains("::");
  ValueId inputs = values_.add(llvm::xxh3_64bits(name));
  if (frame.object != none)
    inputs = values_.mix(inputs, digestOf(frame.object));
  llvm::SmallVector<Reference, 2> outputs;
  const ValueId parsed = arguments.empty() ? inputs : digestOf(frame.arguments.front());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ValueId argument = frame.arguments[i];
    const bool isOutput = (arguments[i].use & Argument::Writes) != 0 &&
                          !values_[argument].known.constant && (i == 0 || !name.contains("printf"));
    const bool isStream = i + 1 == arguments.size() ? name.contains("get") || name == "fread"
                                                    : i == 0 && name.starts_with("f") &&
                                                          name != "fgets" && name != "fread";
    if (isOutput && !isStream)
      outputs.push_back(deref(argument));
    const bool isRead = !isOutput || isStream || keepsOutputs || name.starts_with("strt");
    inputs = values_.mix(inputs, (arguments[i].use & Argument::Points) == 0 ? argument
                                 : isRead                                   ? digestOf(argument)
                                                                            : none);
  }
  const bool changesObject = frame.object != none && !frame.call.has(Instruction::ReadsObject);
  if (changesObject)
    outputs.push_back(deref(frame.object));
  for (const auto [i, output] : llvm::enumerate(outputs)) {
    const ValueId written = values_.add(uniqueNumber(i + 1), inputs);
    values_.inheritAgreement(written, parsed);
    if (name.contains("ifstream") || name.contains("filebuf"))
      values_[written].leaf.weight = ownFile;
    values_[written].step = {Step::Kind::Returned, site()};
    // A whole buffer is replaced, though its name stands for any one element.
    memory_.fill({output.path, output.picker, output.picker != none}, written);
  }
  const ValueId result =
      values_.add(outputs.empty() ? values_[inputs].number : uniqueNumber(), inputs);
  // A reference to the stream, or a pointer into the string.
  const ValueId first = frame.object != none ? frame.object : frame.argument(0);
  if (first != none && (name.contains("operator>>") || name.contains("getline")))
    values_[result].known.target = values_[first].known.target;
  if (name.ends_with("open") || name.ends_with("dup")) {
    values_[result].known.target = paths_.fresh(uniqueNumber());
    memory_.fill(deref(result), values_.weighted(values_.add(uniqueNumber(0xf1), inputs),
                                                 name.ends_with("dup") ? 1 : ownFile));
  } else {
    values_[result].picker = inputs;
  }
  if (arguments.size() == 1)
    values_.inheritAgreement(result, parsed);
  setResult(frame.call, result);
}

// It may be a broadcast for all we know, so what it can write counts as uniform.
void Interpreter::executeUnknown(SymbolId callee, CallFrame &frame) {
  const std::span<const Argument> arguments = function_.argumentsOf(frame.call);
  const TellingName told =
      callee == none ? TellingName() : tellingName(solver_.program.symbols[callee]);
  if (!told.name.empty() && !told.isAmbiguous && !frame.call.has(Instruction::ReturnsObject)) {
    const ValueId own = source(Step::Kind::Named, none, confidence::doubtful, callee);
    // Two calls give one rank, but a count is that of its arguments.
    if (told.kind == TellingName::Kind::LocalCount)
      values_[own].number = uniqueNumber(callee);
    if (arguments.empty() || !arguments.back().isOutputBuffer())
      return setResult(frame.call, own);
    memory_.assign(deref(frame.arguments.back()), own);
    return setResult(frame.call, values_.add(uniqueNumber()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value &pointer = values_[frame.arguments[i]];
    if ((arguments[i].use & Argument::Writes) == 0 || pointer.known.constant ||
        pointer.known.target == none)
      continue;
    const PathId target = pointer.known.target;
    const llvm::SmallVector<Slot, 4> parts = memory_.partsOf(target);
    // What the caller has in it stays unknown either way.
    if (memory_.isEntry(target) && parts.empty() && !memory_.find(memory_.state, target))
      continue;
    for (const Slot &part : parts)
      if (!paths_.groupOf(values_[part.value].known.target))
        memory_.put({.path = part.path, .value = values_.add(uniqueNumber(part.path))});
    const ValueId written = values_.add(uniqueNumber(i + 1));
    const Slot old = memory_.view(memory_.state, target);
    memory_.put({.path = target,
                 .value = written,
                 .rest = old.rest == none ? none : written,
                 .like = old.rest == none ? old.like : none});
  }
  setResult(frame.call, values_.add(uniqueNumber()));
}

void Interpreter::startThread(ValueId body, llvm::ArrayRef<ValueId> arguments,
                              const Instruction &call) {
  const auto functionIn = [&](ValueId value) {
    const PathId target = values_[value].known.target;
    return target != none && paths_[target].kind == Path::Kind::Function
               ? solver_.program.definition(paths_[target].index)
               : none;
  };
  // C++ takes the callable and its arguments by reference.
  const bool isCxx = call.object != none || call.has(Instruction::ReturnsObject);
  const FunctionId callee =
      functionIn(body) != none ? functionIn(body) : functionIn(memory_.load(deref(body)));
  const Summary *summary = callee == none ? nullptr : solver_.summary(callee);
  if (!summary || purpose_ != General || !isFinalRun_)
    return;
  CallFrame frame{call, body, {}, llvm::DenseMap<PathId, Reference>()};
  for (const ValueId argument : arguments)
    frame.arguments.push_back(isCxx ? memory_.load(deref(argument)) : argument);
  if (frame.arguments.size() > solver_.program.functions[callee].parameterCount) {
    frame.object = frame.arguments.front();
    frame.arguments.erase(frame.arguments.begin());
  }
  noteConcurrent(mapCollectives(summary->collectives, frame), true);
}

// Its body would show only messages, and a result that is received and so varies.
void Interpreter::executeHandMade(Family family, CallFrame &frame) {
  const PathId comm = paths_.fresh(mixHash(0xc0, 0));
  if (isFinalRun_ && !isSerial(frame)) {
    const Event event{.kind = mixHash(0x4a2d, static_cast<unsigned>(family)),
                      .comm = comm,
                      .chain = trails_.single({Step::Kind::Called, site()}),
                      .arguments = {}};
    // These two are often made by hand so that they can serve a part of the ranks.
    const bool mayBePartial = family == Family::Bcast || family == Family::Scan;
    addEvent(
        event,
        {.sequence = Sequence::of(event.kind), .weight = mayBePartial ? confidence::received : 1},
        frame.call);
  }
  const bool varies = family == Family::Scan || family == Family::Alltoall;
  const ValueId result =
      varies ? source(Step::Kind::Received, none, 1) : values_.add(uniqueNumber());
  if (!varies) {
    values_[result].agreement =
        family == Family::Bcast ? Agreement::Broadcast : Agreement::Reduction;
    values_[result].agreedIn = block_;
  }
  const std::span<const Argument> arguments = function_.argumentsOf(frame.call);
  for (std::size_t i = arguments.size(); i-- > 0;)
    if (arguments[i].isOutputBuffer() && !values_[frame.arguments[i]].known.constant) {
      if (varies)
        memory_.fill(deref(frame.arguments[i]), result);
      else
        storeAgreed(deref(frame.arguments[i]), {.value = result, .rest = result});
      return setResult(frame.call, values_.add(uniqueNumber(1)));
    }
  setResult(frame.call, result);
}

bool Interpreter::executeModel(const FunctionModel &model, SymbolId callee, CallFrame &frame) {
  const std::span<const Argument> arguments = function_.argumentsOf(frame.call);
  const auto isAddress = [&](std::size_t i) {
    return function_.exprs[arguments[i].value].kind == Expr::Kind::Address;
  };
  ValueId carrier = frame.object;
  for (std::size_t i = arguments.size(); i-- > 0;)
    if (model.parameter(i) == ModelRole::Communicator)
      carrier = isAddress(i) ? memory_.load(deref(frame.arguments[i])) : frame.arguments[i];
  const PathId comm = carrier != none ? communicatorOf(carrier) : paths_.fresh(mixHash(0xc0, 0));
  const bool isParallel = paths_.groupOf(comm) != nullptr;
  if (isFinalRun_ && canWaitOn(comm) &&
      (model.collective == ModelCollective::Always ||
       (model.collective == ModelCollective::IfParallel && isParallel))) {
    const Event event{.kind = mixHash(0x30de1, callee),
                      .comm = comm,
                      .chain = trails_.single({Step::Kind::Called, site()}),
                      .arguments = {}};
    addEvent(event, {.sequence = Sequence::of(event.kind)}, frame.call);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      if (model.parameter(i) == ModelRole::MustAgree)
        require((arguments[i].use & Argument::Points) != 0 ? digestOf(frame.arguments[i])
                                                           : frame.arguments[i],
                comm, Role::Other, event.chain);
  }

  const auto valueFor = [&](ModelRole role, std::uint64_t salt) -> ValueId {
    switch (role) {
    case ModelRole::Uniform: {
      const ValueId value = uniformOn(comm, uniqueNumber(salt));
      values_[value].agreement = Agreement::Broadcast;
      values_[value].agreedIn = block_;
      return value;
    }
    case ModelRole::MayVary:
      return source(Step::Kind::MayVary, none, confidence::doubtful);
    case ModelRole::RankDependent:
      return source(Step::Kind::Declared, carrier == none ? none : comm, 1);
    case ModelRole::CarriesCommunicator:
      // Given the communicator itself, it makes a handle that is parallel wherever that came from.
      return values_.pointerTo(!isParallel && salt != 0 && model.collective == ModelCollective::No
                                   ? paths_.group(Group::Kind::Duplicate, comm, uniqueNumber())
                                   : comm);
    default:
      return none;
    }
  };
  ValueId result = valueFor(model.result, 0);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ModelRole role = model.parameter(i);
    const Expr &written = function_.exprs[arguments[i].value];
    if (role == ModelRole::ThreadBody)
      startThread(frame.arguments[i], llvm::ArrayRef(frame.arguments).drop_front(i + 1),
                  frame.call);
    const ValueId value = valueFor(role, i + 1);
    if (value == none || values_[frame.arguments[i]].known.constant)
      continue;
    if ((arguments[i].use & Argument::Writes) == 0 && written.kind == Expr::Kind::Load)
      role == ModelRole::CarriesCommunicator ? assign(written.a, value) : void();
    else if (role == ModelRole::Uniform)
      storeAgreed(deref(frame.arguments[i]), {.value = value, .rest = value});
    else
      memory_.fill(deref(frame.arguments[i]), value);
  }
  if (!model.state.empty()) {
    const PathId state = paths_.root(Path::Kind::Global, solver_.models.stateOf(model));
    ValueId inputs = frame.arguments.empty() ? memory_.load(state) : none;
    for (const ValueId argument : frame.arguments)
      inputs = values_.mix(inputs, argument);
    result = values_.add(uniqueNumber(), inputs);
    values_[result].step = {Step::Kind::Returned, site()};
    memory_.assign({state}, result);
  }
  setResult(frame.call, result != none ? result : values_.add(uniqueNumber()));
  if (model.endsJob && !frame.arguments.empty())
    trace_.endsInOrder[block_] = values_[frame.arguments.front()].known.constant == 0;
  return !model.endsJob;
}

} // namespace mpilint
