// Finds out what a call reaches, and which of its summaries fits.
#include "clang-plugin/analysis/execute/Calls.h"

#include "clang-plugin/analysis/execute/CalleeSummaries.h"
#include "clang-plugin/analysis/execute/Communicators.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/execute/ExternalCalls.h"
#include "clang-plugin/analysis/execute/MpiCalls.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

const Summary *chooseSummary(Execution &run, FunctionId callee, CallFrame &frame) {
  const Summary *general = run.callees.summary(callee);
  if (!general || !run.trustsConstants)
    return general;
  const auto isUnknownFile = [&](PathId handle) {
    return llvm::any_of(general->collectives.lanes, [&](const Lane &lane) {
      return lane.assumes.includes(Assumption::UnknownFile) &&
             run.paths[lane.comm].parent == handle;
    });
  };
  Context context;
  for (const PathId path : general->steering) {
    const ValueId value = mapValue(run, path, frame);
    const Value &passed = run.values[value];
    const PathId target = passed.known.target;
    // What a callee has left in memory may have been cut from its summary.
    const bool isReliable = !passed.mayBeStale || run.paths[path].fields <= 1;
    if (run.paths[path].kind == Path::Kind::Field) {
      const PathId owner = run.paths[path].parent;
      if (mapPlace(run, owner, frame).isOneOfMany ||
          (run.paths[owner].kind == Path::Kind::Deref &&
           run.values[mapValue(run, run.paths[owner].parent, frame)].isOneOfSeveral))
        continue;
    }
    if (passed.known.constant && isReliable)
      context.emplace_back(path, Known{.constant = passed.known.constant});
    else if (target != none && run.paths[target].kind == Path::Kind::Function)
      context.emplace_back(path, Known{.constant = {}, .target = target});
    else if (run.paths.groupOf(target) && isUnknownFile(path))
      context.emplace_back(path, Known{.constant = {}, .entry = path});
    else if (run.paths[path].fields == 0 || run.paths[path].kind == Path::Kind::Field)
      steerBy(run, value);
  }
  if (const Summary *special = run.callees.summary(callee, context))
    return special;
  // No constant could have ruled out a collective that is on every path.
  frame.assumes |= assumeIf(!general->collectives.always, Assumption::Truncated);
  return general;
}

} // namespace

bool executeCall(Execution &run, const Instruction &call) {
  if (call.has(Instruction::ReportsError))
    return false;
  CallFrame frame{call,
                  call.object == none ? none : evaluate(run, call.object),
                  {},
                  llvm::DenseMap<PathId, Reference>()};
  for (const Argument &argument : run.function.argumentsOf(call))
    frame.arguments.push_back(evaluate(run, argument.value));

  SymbolId named = namedCallee(run.function, call);
  FunctionId callee = calleeOf(run.prepared.program, run.function, call);
  ValueId chooser = call.has(Instruction::Virtual) ? frame.object : none;
  if (named == none) {
    chooser = evaluate(run, call.value);
    const PathId target = run.values[chooser].known.target;
    if (target != none && run.paths[target].kind == Path::Kind::Function) {
      named = run.paths[target].index;
      callee = run.prepared.program.definition(named);
    } else {
      steerBy(run, chooser);
    }
  }

  if (call.has(Instruction::Virtual) && callee != none && run.callees.summary(callee) &&
      run.callees.summary(callee)->targetsDiffer && run.prepared.models.dynamicType != none) {
    const ValueId type = run.memory.load(run.paths.child(
        deref(run, frame.object).path, Path::Kind::Field, run.prepared.models.dynamicType));
    const PathId target = run.values[type].known.target;
    steerBy(run, type);
    if (target != none && run.paths[target].kind == Path::Kind::Function &&
        !run.values[frame.object].pointsToMany && !run.values[frame.object].isOneOfSeveral)
      if (const SymbolId exact =
              overriderFor(run.prepared.program, run.prepared.program.functions[callee],
                           run.paths[target].index);
          exact != none)
        callee = run.prepared.program.definition(named = exact);
  }

  if (const CallInfo *info = run.prepared.models.mpiCall(named)) {
    executeMpi(run, *info, frame);
    return info->family != Family::Abort;
  }
  if (const FunctionModel *model = run.prepared.models.function(named))
    return executeModel(run, *model, named, frame);
  if (callee != none && run.prepared.handMade.contains(callee))
    noteHandMade(run, run.prepared.handMade.at(callee), frame);
  const Summary *summary = callee == none ? nullptr : chooseSummary(run, callee, frame);
  if (!summary) {
    if (named != none && run.prepared.program.symbols[named].standard)
      executeComputation(run, named, {}, frame);
    else if (callee == none)
      executeUnknown(run, named, frame);
    else
      setResult(run, call, run.values.add(run.uniqueNumber()));
    return true;
  }

  applySummary(run, *summary, frame);
  noteSerialOutputs(run, frame);
  if (summary->targetsDiffer && chooser != none && !run.trace.occurrences.empty() &&
      run.trace.occurrences.back().position == run.position) {
    const Lane &lane = run.trace.occurrences.back().collectives.lanes.front();
    Sink sink;
    sink.kind = Sink::Kind::Dispatch;
    sink.site = run.site();
    sink.assumes = lane.assumes;
    sink.chain = lane.chain;
    run.trace.sinks.push_back({sink, chooser, {run.block, lane.comm}});
  }
  if (run.isFinalRun && run.callees.summary(callee)->returnsStatus) {
    const bool hasResult = call.place != none && !call.has(Instruction::ReturnsObject);
    run.trace.statuses.push_back(
        {callee, hasResult ? run.values[loadPlace(run, call.place)].number : 0});
  }
  run.trace.endsInOrder[run.block] = summary->endsInOrder;
  return summary->returns;
}

void steerBy(Execution &run, ValueId value) {
  constexpr std::size_t maxSteering = 6;
  if (const Value &bits = run.values[value];
      bits.op == Operator::BitAnd && run.values[bits.inputs[1]].known.constant)
    value = bits.inputs[0];
  const PathId entry = run.values[value].known.entry;
  if (entry != none && run.summary.steering.size() < maxSteering &&
      !llvm::is_contained(run.summary.steering, entry))
    run.summary.steering.push_back(entry);
}

// The last owner runs the destructor, so a rank with one more owner runs it later than the others.
void executeShare(Execution &run, const Instruction &share) {
  const FunctionId destructor = calleeOf(run.prepared.program, run.function, share);
  const Summary *summary = destructor == none ? nullptr : run.callees.summary(destructor);
  if (!run.isFinalRun || !summary || summary->collectives.lanes.empty())
    return;
  const Lane &lane = summary->collectives.lanes.front();
  Sink sink;
  sink.kind = Sink::Kind::Sharing;
  sink.site = run.site();
  // A single pointer is often dropped again in time.
  sink.assumes = lane.assumes | assumeIf(!share.has(Instruction::Collected), Assumption::KeptAlive);
  sink.chain = lane.chain;
  run.trace.sinks.push_back({sink, none, {run.block, run.paths.unnamed}});
}

} // namespace mpilint::execution
