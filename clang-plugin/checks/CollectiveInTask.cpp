// collective-in-task: a blocking collective in a task or a thread, where several may run at once.
#include "clang-plugin/checks/CollectiveInTask.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"
#include "clang-plugin/checks/Evidence.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

bool hasOwnCommunicator(const Solver &solver, const ConcurrentCall &call) {
  const Group *group = solver.paths.groupOf(call.comm);
  return group ? group->isOneOfMany : call.indexed;
}

/// Whether the function that starts the thread goes on to a collective before it waits for one.
bool starterCarriesOn(const Solver &solver, const ConcurrentCall &thread) {
  const Function &starter = solver.program.functions[thread.site.function];
  for (const Instruction &call : llvm::drop_begin(starter.code, thread.site.position + 1)) {
    if (call.kind != Instruction::Kind::Call)
      continue;
    if (const SymbolId named = namedCallee(starter, call); named != none) {
      const llvm::StringRef name = solver.program.symbols[named].name;
      if (name.ends_with("join") || name.ends_with("future::get") || name.ends_with("future::wait"))
        return false;
      if (const CallInfo *info = solver.models.mpiCall(named); info && info->isCollective())
        return true;
    }
    const FunctionId callee = calleeOf(solver.program, starter, call);
    if (callee != none && !solver.summaries.of(callee).collectives.lanes.empty())
      return true;
  }
  return true;
}

bool hasCompany(const Solver &solver, const ConcurrentCall &call) {
  // Tasks that block can take every worker, whatever their communicators.
  if (Evidence(solver).instruction(call.site).has(Instruction::InTask))
    return true;
  if (hasOwnCommunicator(solver, call))
    return false;
  const auto isRival = [&](const ConcurrentCall &other) {
    return other.site.function == call.site.function && other.site != call.site &&
           other.startsThread && other.comm == call.comm;
  };
  return !call.startsThread || call.inLoop || llvm::any_of(solver.concurrentCalls, isRival) ||
         (call.comm == solver.paths.world && starterCarriesOn(solver, call));
}

} // namespace

void checkCollectiveInTask(const Solver &solver, std::vector<Finding> &findings) {
  const Evidence evidence(solver);
  for (const ConcurrentCall &call : solver.concurrentCalls) {
    if (!hasCompany(solver, call))
      continue;
    const std::vector<Site> calls = evidence.callsOf(call.chain);
    Finding &finding = findings.emplace_back();
    finding.place = evidence.place(call.site);
    finding.check = Check::CollectiveInTask;
    finding.message =
        fmt::format("{} '{}', which several threads may be in at once",
                    call.startsThread ? "this thread reaches" : "this OpenMP construct reaches",
                    evidence.calleeName(calls.back()));
    finding.function = solver.program.nameOf(call.site.function);
    finding.hint = "Make the call from one thread, or start it with its nonblocking form on a "
                   "communicator of its own.";
    evidence.explainCalls(calls, finding.notes);
  }
}

} // namespace mpilint
