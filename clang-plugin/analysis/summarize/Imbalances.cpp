// Turns the branches whose arms differ into sinks, with what the idioms make them assume.
#include "clang-plugin/analysis/summarize/Imbalances.h"

#include "clang-plugin/analysis/execute/Calls.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/facts/Policy.h"
#include "clang-plugin/analysis/idioms/Idioms.h"
#include "clang-plugin/analysis/summarize/Statuses.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {

namespace {

// Each communicator is compared by itself. In an object library, each call may name a few more,
// most of them of unknown origin.
void mergeSurplusLanes(Execution &run) {
  constexpr std::size_t maxLanes = 12;
  using Standing = std::tuple<bool, bool, Assumptions>;
  llvm::MapVector<PathId, Standing> standings;
  for (const Occurrence &occurrence : run.trace.occurrences)
    for (const Lane &lane : occurrence.collectives.lanes) {
      const Standing standing{isDoubtful(lane.assumes),
                              run.paths.rootKind(run.paths.members(lane.comm)) == Path::Kind::Fresh,
                              lane.assumes};
      Standing &best = standings.insert({lane.comm, standing}).first->second;
      best = std::min(best, standing);
    }
  if (standings.size() <= maxLanes)
    return;

  auto kept = standings.takeVector();
  llvm::stable_sort(kept, llvm::less_second());
  kept.truncate(maxLanes - 1);
  for (Occurrence &occurrence : run.trace.occurrences) {
    std::optional<Lane> surplus;
    llvm::erase_if(occurrence.collectives.lanes, [&](const Lane &lane) {
      if (llvm::is_contained(llvm::make_first_range(kept), lane.comm))
        return false;
      surplus ? surplus->absorb(lane) : void(surplus = lane);
      return true;
    });
    if (surplus)
      occurrence.collectives.lanes.emplace_back(*surplus).comm =
          run.paths.fresh(run.ownNumber(0x5a9));
  }
}

} // namespace

std::optional<Balance> balanceOf(Execution &run) {
  if (run.trace.occurrences.empty())
    return std::nullopt;
  mergeSurplusLanes(run);
  return std::optional<Balance>(std::in_place, run.paths, run.id, run.function, run.flow,
                                run.trace.occurrences, run.values, run.trace.conditions,
                                run.trace.endsInOrder);
}

void addImbalances(Execution &run, Balance &balance) {
  const std::vector<Imbalance> imbalances = balance.findImbalances();
  if (run.isDispatcher) {
    run.summary.targetsDiffer = !imbalances.empty();
    return;
  }
  const IdiomScope scope{
      run.function,         run.prepared.models,   run.paths, run.flow, run.values,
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
