// Summarises every function, callees first, and then finds out which of the sinks vary.
#include "clang-plugin/analysis/Solver.h"

#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/analysis/ErrorExits.h"
#include "clang-plugin/analysis/HandMade.h"
#include "clang-plugin/analysis/IndirectCalls.h"
#include "clang-plugin/analysis/Interpreter.h"

#include <llvm/ADT/DenseSet.h>

namespace mpilint {
namespace {

Program &prepared(Program &program) {
  markErrorExits(program);
  resolveIndirectCalls(program);
  return program;
}

} // namespace

Solver::Solver(Program &program, const Project &project, bool observeBranches)
    : program(prepared(program)), models(program, project), calls(program, models),
      rankVariables(program, models), handMade(findHandMadeCollectives(program, models, calls)),
      observeBranches(observeBranches),
      distantBranch(confidence::distantBranch(program.functions.size())),
      summaries_(program.functions.size()), settled_(program.functions.size()) {}

// Drafts stand in for the calls that close a cycle. One is redone when a callee turns out to be
// collective, so that this is known all the way round.
void Solver::draft(const std::vector<FunctionId> &cycle) {
  const auto isCollective = [&](FunctionId function) {
    return summaries_[function] && !summaries_[function]->collectives.lanes.empty();
  };
  std::deque<FunctionId> pending(cycle.begin(), cycle.end());
  llvm::DenseSet<FunctionId> redone;
  for (; !pending.empty(); pending.pop_front()) {
    const FunctionId function = pending.front();
    summaries_[function] = Interpreter(*this, function, {}, Interpreter::Draft).run();
    if (isCollective(function))
      for (const FunctionId caller : calls.callers(function))
        if (summaries_[caller] && !isCollective(caller) && redone.insert(caller).second)
          pending.push_back(caller);
  }
}

void Solver::solve() {
  for (const CallGraph::Component &component : calls.components()) {
    if (component.recursive)
      draft(component.functions);
    for (const FunctionId function : component.functions)
      summaries_[function] = Interpreter(*this, function, {}, Interpreter::General).run();
    for (const FunctionId function : component.functions)
      settled_[function] = true;
  }
  dependences.solve();
  followStatuses();
}

const Summary *Solver::summary(FunctionId function, const Context &context) {
  constexpr std::size_t maxVersions = 32;
  constexpr unsigned maxDepth = 6;
  if (context.empty() || !settled_[function])
    return summary(function);
  for (const auto &[known, version] : special_[function])
    if (known == context)
      return version.get();
  if (special_[function].size() >= maxVersions || specialDepth_ >= maxDepth)
    return summary(function);
  ++specialDepth_;
  std::unique_ptr<Summary> version =
      Interpreter(*this, function, context, Interpreter::Special).run();
  --specialDepth_;
  return special_[function].emplace_back(context, std::move(version)).second.get();
}

void Solver::followStatuses() {
  using enum StatusUse::Kind;
  statusFates_.assign(program.functions.size(), EndsJob);
  for (const CallGraph::Component &component : llvm::reverse(calls.components()))
    for (const FunctionId function : llvm::reverse(component.functions)) {
      StatusUse::Kind &fate = statusFates_[function];
      const auto uses = statusUses.find(function);
      if (uses == statusUses.end()) {
        fate = program.nameOf(function) == "main" ? CarriesOn : PassesOn;
        continue;
      }
      for (const StatusUse &use : uses->second)
        fate = std::max(fate, use.kind == PassesOn ? statusFates_[use.caller] : use.kind);
    }
}

TellingName Solver::tellingNameOf(const Sink &sink) const {
  if (sink.kind != Sink::Kind::Branch)
    return {};
  const TellingName found = nameTestedAt(program, sink.site, sink.origin);
  const bool isRank = found.kind == TellingName::Kind::Rank;
  // A test of the rank may be what picks the members of a communicator.
  if (found.name.empty() || (isRank && !sink.includesOthers))
    return {};
  const bool isUnseen =
      sink.origin != none && program.symbols[sink.origin].kind == Symbol::Kind::Function;
  // A whole program shows where its values come from, and they may be equal on all ranks.
  const bool counts = dependences.likelihood(sink.vertex) >= confidence::negligible
                          ? !isRank || sink.testsRank || (isUnseen && !found.isAmbiguous)
                          : (!isRank || dependences.likelihood(sink.vertex) == 0) &&
                                !found.isAmbiguous && dependences.isOpen(sink.vertex);
  return counts ? found : TellingName();
}

float Solver::confidenceOf(const Sink &sink) const {
  float varies = sink.vertex == none ? 1 : dependences.likelihood(sink.vertex);
  if (!tellingNameOf(sink).name.empty())
    varies = std::max(varies, confidence::received);
  // Local work often calls code that is collective only in a state that the caller has ruled out.
  // A test of the rank itself gives no such excuse.
  float weight = sink.weight * varies;
  if (!sink.testsRank && sink.kind == Sink::Kind::Branch)
    weight = std::max(weight * std::pow(sink.weight, confidence::conditionsHeld(distantBranch)),
                      std::min(weight * sink.weight, confidence::possible));
  weight *= dependences.doubtFrom(sink.excuse);
  // Its two groups pass different arguments, and often call from different places.
  if (dependences.holdsIntercommunicator(sink.commName))
    weight *= sink.kind == Sink::Kind::Branch ? confidence::doubtful : 0;
  // Where only the root can fail, the others are sure to be left waiting.
  if (sink.isFailure && !sink.testsRank)
    weight *= confidence::doubtful;
  if (sink.returnsStatus) {
    const StatusUse::Kind fate = statusFates_[sink.site.function];
    if (fate == StatusUse::Kind::EndsJob)
      return 0;
    if (fate == StatusUse::Kind::PassesOn && sink.reportsError &&
        (!sink.isFailure || sink.testsRank))
      weight *= confidence::doubtful;
  }
  return weight;
}

} // namespace mpilint
