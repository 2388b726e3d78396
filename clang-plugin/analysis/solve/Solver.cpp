// Summarises every function, callees first, links their facts, and finds out which sinks vary.
#include "clang-plugin/analysis/solve/Solver.h"

#include "clang-plugin/analysis/facts/Policy.h"

#include <llvm/ADT/DenseSet.h>

namespace mpilint {

Solver::Solver(Program &program, const Project &project, Wanted wanted, RecordCache &cache)
    : prepared(program, project),
      summaries(prepared, paths, wanted, cache, std::bind_front(&Solver::link, this)),
      dependences(program, paths, wanted.doubtful), isRecursive_(program.functions.size()) {}

void Solver::link(FunctionId function, Purpose purpose, const Summary &summary, Facts facts) {
  for (const auto &[callee, fate] : facts.statuses)
    statusUses_[callee].emplace_back(function, fate);
  llvm::append_range(concurrentCalls, facts.concurrentCalls);
  if (facts.gaveUp)
    refused.push_back(function);
  // The callers within a cycle may have seen only a draft.
  const bool hasUnseenCallers =
      purpose == Purpose::General &&
      (isRecursive_[function] ||
       (prepared.calls.callers(function).empty() && !program.isMain(function)));
  dependences.link(summary, std::move(facts), hasUnseenCallers);
}

// Drafts stand in for the calls that close a cycle. One is redone when a callee turns out to be
// collective, when that is beyond doubt, and when it holds on every path, so that each is known all
// the way round.
void Solver::draft(const std::vector<FunctionId> &cycle) {
  const auto standingOf = [&](FunctionId function) {
    const Collectives made = summaries.of(function).collectives;
    if (made.lanes.empty())
      return 0U;
    if (isDoubtful(made.lanes.front().assumes))
      return 1U;
    return made.always ? 3U : 2U;
  };
  std::deque<FunctionId> pending(cycle.begin(), cycle.end());
  llvm::DenseSet<FunctionId> isPending(cycle.begin(), cycle.end());
  llvm::DenseMap<FunctionId, unsigned> standings;
  llvm::DenseMap<FunctionId, unsigned> announced;
  for (; !pending.empty(); pending.pop_front()) {
    const FunctionId function = pending.front();
    isPending.erase(function);
    summaries.update(function, Purpose::Draft);
    const unsigned standing = standings[function] = standingOf(function);
    if (standing <= announced[function])
      continue;
    announced[function] = standing;
    for (const FunctionId caller : prepared.calls.callers(function))
      if (standings.contains(caller) && standings.lookup(caller) < standing &&
          isPending.insert(caller).second)
        pending.push_back(caller);
  }
}

void Solver::solve() {
  for (const CallGraph::Component &component : prepared.calls.components()) {
    if (component.recursive)
      draft(component.functions);
    for (const FunctionId function : component.functions) {
      isRecursive_[function] = component.recursive;
      summaries.update(function, Purpose::General);
    }
  }
  dependences.solve();
  followStatuses();
}

void Solver::followStatuses() {
  using enum StatusFate;
  statusFates_.assign(program.functions.size(), EndsJob);
  for (bool changed = true; std::exchange(changed, false);)
    for (const CallGraph::Component &component : llvm::reverse(prepared.calls.components()))
      for (const FunctionId function : llvm::reverse(component.functions)) {
        StatusFate fate = EndsJob;
        if (const auto uses = statusUses_.find(function); uses == statusUses_.end())
          fate = program.isMain(function) ? CarriesOn : PassesOn;
        else
          for (const auto &[caller, use] : uses->second)
            fate = std::max(fate, use == PassesOn ? statusFates_[caller] : use);
        changed |= std::exchange(statusFates_[function], fate) != fate;
      }
}

std::optional<Witness> Solver::witness(const Dependences::LinkedSink &linked) const {
  const Sink &sink = linked.sink;
  Assumptions assumes =
      sink.assumes | assumeIf(sink.kind == Sink::Kind::Argument, Assumption::UntriedCall);
  // The two groups of an intercommunicator pass different arguments.
  if (sink.kind != Sink::Kind::Branch && assumes.includes(Assumption::Intercommunicator))
    return std::nullopt;
  if (sink.returnsStatus) {
    const StatusFate fate = statusFates_[sink.site.function];
    if (fate == StatusFate::EndsJob)
      return std::nullopt;
    if (fate == StatusFate::PassesOn && sink.reportsError)
      assumes |= {Assumption::ErrorPath, Assumption::StatusUnseen};
  }
  return dependences.witness(linked.vertex, assumes);
}

} // namespace mpilint
