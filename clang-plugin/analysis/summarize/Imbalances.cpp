// Turns the branches whose arms differ into sinks, with what the idioms make them assume.
#include "clang-plugin/analysis/summarize/Imbalances.h"

#include "clang-plugin/analysis/execute/Calls.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/summarize/Statuses.h"

#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {

void addImbalances(Execution &run, Balance &balance) {
  const std::vector<Imbalance> imbalances = balance.findImbalances();
  if (run.isDispatcher) {
    run.summary.targetsDiffer = !imbalances.empty();
    return;
  }
  const IdiomScope scope{run.function,         run.prepared.models,   run.flow,  run.values,
                         run.trace.conditions, run.trace.occurrences, imbalances};
  for (const Imbalance &imbalance : imbalances) {
    const ValueId subject = subjectOf(run, imbalance.block);
    steerBy(run, subject);
    if (run.flow[imbalance.block].guards.empty())
      run.trace.latches.push_back(run.values[subject].known.entry);
    Sink sink = imbalance.sink;
    for (const auto pass : idiomPasses)
      sink.assumes |= pass(scope, imbalance);
    if (!sink.returnsStatus)
      sink.returnsStatus =
          returnsStatus(run, imbalance.emptyArm, imbalance.block, &sink.reportsError);
    const bool throws = scope.testOf(imbalance.block).kind == Instruction::Kind::Call ||
                        llvm::any_of(run.flow[imbalance.block].successors,
                                     [&](BlockId arm) { return run.flow[arm].onlyThrows; });
    if (throws && (imbalance.callBlock == none || !run.flow[imbalance.callBlock].onlyThrows))
      sink.assumes |= {Assumption::ErrorPath, Assumption::Thrown};
    sink.origin = run.values.originOf(subject);
    run.summary.returnsStatus |= sink.returnsStatus;
    run.trace.sinks.push_back({std::move(sink),
                               run.trace.conditions[imbalance.block],
                               {imbalance.block, imbalance.comm}});
  }
}

} // namespace mpilint::execution
