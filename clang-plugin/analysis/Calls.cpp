// Finds out what a call reaches, and which of its summaries fits.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/analysis/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

bool Interpreter::executeCall(const Instruction &call) {
  CallFrame frame{call,
                  call.object == none ? none : evaluate(call.object),
                  {},
                  llvm::DenseMap<PathId, Reference>()};
  for (const Argument &argument : function_.argumentsOf(call))
    frame.arguments.push_back(evaluate(argument.value));

  SymbolId named = namedCallee(function_, call);
  FunctionId callee = calleeOf(solver_.program, function_, call);
  ValueId chooser = call.has(Instruction::Virtual) ? frame.object : none;
  if (named == none) {
    chooser = evaluate(call.value);
    const PathId target = values_[chooser].known.target;
    if (target != none && paths_[target].kind == Path::Kind::Function) {
      named = paths_[target].index;
      callee = solver_.program.definition(named);
    } else {
      steerBy(chooser);
    }
  }

  if (call.has(Instruction::Virtual) && callee != none && solver_.summary(callee) &&
      solver_.summary(callee)->targetsDiffer && solver_.models.dynamicType != none) {
    const ValueId type = memory_.load(
        paths_.child(deref(frame.object).path, Path::Kind::Field, solver_.models.dynamicType));
    const PathId target = values_[type].known.target;
    steerBy(type);
    if (target != none && paths_[target].kind == Path::Kind::Function &&
        !values_[frame.object].pointsToMany && !values_[frame.object].isOneOfSeveral)
      if (const SymbolId exact = overriderFor(solver_.program, solver_.program.functions[callee],
                                              paths_[target].index);
          exact != none)
        callee = solver_.program.definition(named = exact);
  }

  if (const CallInfo *info = solver_.models.mpiCall(named)) {
    executeMpi(*info, frame);
    return info->family != Family::Abort;
  }
  if (const FunctionModel *model = solver_.models.function(named))
    return executeModel(*model, named, frame);
  if (callee != none && solver_.handMade.contains(callee)) {
    executeHandMade(solver_.handMade.at(callee), frame);
    return true;
  }
  const Summary *summary = callee == none ? nullptr : chooseSummary(callee, frame);
  if (!summary) {
    if (named != none && solver_.program.symbols[named].standard)
      executeStandard(solver_.program.symbols[named], frame);
    else if (callee == none)
      executeUnknown(named, frame);
    else
      setResult(call, values_.add(uniqueNumber()));
    return true;
  }

  applySummary(*summary, frame);
  noteSerialOutputs(frame);
  if (summary->targetsDiffer && chooser != none && !trace_.occurrences.empty() &&
      trace_.occurrences.back().position == position_) {
    const Lane &lane = trace_.occurrences.back().collectives.lanes.front();
    Sink sink;
    sink.kind = Sink::Kind::Dispatch;
    sink.site = site();
    sink.weight = lane.weight * confidence::mergedField;
    sink.chain = lane.chain;
    trace_.sinks.push_back({sink, chooser, {block_, lane.comm}});
  }
  if (isFinalRun_ && purpose_ != Draft && solver_.summary(callee)->returnsStatus) {
    const bool hasResult = call.place != none && !call.has(Instruction::ReturnsObject);
    trace_.statuses.push_back({callee, hasResult ? values_[loadPlace(call.place)].number : 0});
  }
  trace_.endsInOrder[block_] = summary->endsInOrder;
  return summary->returns;
}

// An object often keeps its communicator where we cannot follow it, such as behind an attribute.
bool Interpreter::isInSerialObject(PathId path) const {
  return llvm::any_of(trace_.serialObjects,
                      [&](PathId object) { return paths_.isAncestor(object, path); });
}

bool Interpreter::isSerial(const CallFrame &frame) const {
  const auto isSerialValue = [&](ValueId value) {
    const PathId target = value == none ? none : values_[value].known.target;
    return target != none && (paths_.members(target) == paths_.self || isInSerialObject(target));
  };
  return isSerialValue(frame.object) || llvm::any_of(frame.arguments, isSerialValue);
}

void Interpreter::noteSerialOutputs(const CallFrame &frame) {
  if (frame.arguments.empty() || values_[frame.arguments.front()].known.target != paths_.self)
    return;
  const auto note = [&](ValueId pointer) {
    const PathId target = values_[pointer].known.target;
    if (target != none && paths_.rootKind(target) != Path::Kind::Group &&
        paths_.rootKind(target) != Path::Kind::Handle)
      trace_.serialObjects.push_back(target);
  };
  const std::span<const Argument> arguments = function_.argumentsOf(frame.call);
  if (frame.call.place != none && !frame.call.has(Instruction::ReturnsObject))
    note(loadPlace(frame.call.place));
  if (frame.object != none && !memory_.isEntry(deref(frame.object).path))
    note(frame.object);
  if ((arguments.back().use & Argument::Writes) != 0 && arguments.size() > 1) {
    const ValueId handle = memory_.load(deref(frame.arguments.back()).path);
    if (values_[handle].known.target == none)
      values_[handle].known.target = deref(handle).path;
    note(handle);
  }
}

void Interpreter::steerBy(ValueId value) {
  constexpr std::size_t maxSteering = 6;
  if (const Value &bits = values_[value];
      bits.op == Operator::BitAnd && values_[bits.inputs[1]].known.constant)
    value = bits.inputs[0];
  const PathId entry = values_[value].known.entry;
  if (entry != none && summary_->steering.size() < maxSteering &&
      !llvm::is_contained(summary_->steering, entry))
    summary_->steering.push_back(entry);
}

const Summary *Interpreter::chooseSummary(FunctionId callee, CallFrame &frame) {
  const Summary *general = solver_.summary(callee);
  if (!general || (!isFinalRun_ && flow_[block_].inLoop))
    return general;
  Context context;
  for (const PathId path : general->steering) {
    const ValueId value = mapValue(path, frame);
    const Value &passed = values_[value];
    const PathId target = passed.known.target;
    // What a callee has left in memory may have been cut from its summary.
    const bool isReliable = !passed.mayBeStale || paths_[path].fields <= 1;
    if (paths_[path].kind == Path::Kind::Field) {
      const PathId owner = paths_[path].parent;
      if (mapPlace(owner, frame).isOneOfMany ||
          (paths_[owner].kind == Path::Kind::Deref &&
           values_[mapValue(paths_[owner].parent, frame)].isOneOfSeveral))
        continue;
    }
    if (passed.known.constant && isReliable)
      context.emplace_back(path, Known{.constant = passed.known.constant});
    else if (target != none && paths_[target].kind == Path::Kind::Function)
      context.emplace_back(path, Known{.constant = {}, .target = target});
    else if (paths_[path].fields == 0 || paths_[path].kind == Path::Kind::Field)
      steerBy(value);
  }
  return solver_.summary(callee, context);
}

// The last owner runs the destructor, so a rank with one more owner runs it later than the others.
void Interpreter::executeShare(const Instruction &share) {
  const FunctionId destructor = calleeOf(solver_.program, function_, share);
  const Summary *summary = destructor == none ? nullptr : solver_.summary(destructor);
  if (!isFinalRun_ || !summary || summary->collectives.lanes.empty())
    return;
  const Lane &lane = summary->collectives.lanes.front();
  Sink sink;
  sink.kind = Sink::Kind::Sharing;
  sink.site = site();
  // A single pointer is often dropped again in time.
  sink.weight = lane.weight * (share.has(Instruction::Collected) ? 1 : confidence::doubtful);
  sink.chain = lane.chain;
  trace_.sinks.push_back({sink, none, {block_, paths_.fresh(uniqueNumber())}});
}

} // namespace mpilint
