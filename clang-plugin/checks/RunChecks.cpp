// The entry point of the analysis: from lowered units to findings.
#include "clang-plugin/checks/RunChecks.h"

#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/checks/CollectiveInTask.h"
#include "clang-plugin/checks/DirectMpiCall.h"
#include "clang-plugin/checks/Divergence.h"
#include "clang-plugin/checks/Evidence.h"
#include "clang-plugin/checks/Filter.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

template <class Element> void sortUnique(std::vector<Element> &elements) {
  llvm::sort(elements);
  elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
}

std::vector<CollectiveFunction> listCollectiveFunctions(const Solver &solver,
                                                        const Project &project) {
  const Evidence evidence(solver);
  std::vector<CollectiveFunction> list;
  for (FunctionId id = 0; id < solver.program.functions.size(); ++id) {
    const Function &function = solver.program.functions[id];
    const Collectives &collectives = solver.summary(id)->collectives;
    if (function.implicit || collectives.lanes.empty() ||
        collectives.lanes.front().weight < confidence::certain)
      continue;
    const Place place = solver.program.place(function.where);
    if (!project.excludes(place.file))
      list.push_back(
          {place, solver.program.nameOf(id), collectives.always,
           evidence.calleeName(solver.trails.last(collectives.lanes.front().chain).site)});
  }
  sortUnique(list);
  return list;
}

} // namespace

Results runChecks(Program program, const Project &project, CheckSet checks,
                  bool listVaryingBranches) {
  Results results;
  results.findings = std::move(program.localFindings);
  if (checks.has(Check::DirectMpiCall))
    checkDirectMpiCall(program, project, results.findings);

  Solver solver(program, project, listVaryingBranches);
  solver.solve();
  checkDivergence(solver, checks, results.findings);
  checkCollectiveInTask(solver, results.findings);
  keepWanted(results.findings, project, checks);
  results.collectiveFunctions = listCollectiveFunctions(solver, project);

  for (const Sink &sink : solver.sinks)
    if (sink.kind == Sink::Kind::Observed && solver.confidenceOf(sink) >= confidence::possible)
      results.varyingBranches.push_back(Evidence(solver).place(sink.site));
  sortUnique(results.varyingBranches);
  for (const FunctionId id : solver.refused)
    results.refusals.push_back(
        {program.place(program.functions[id].where),
         "'" + program.nameOf(id) +
             "' has too many branches around its collectives to check them all"});
  sortUnique(results.refusals);
  return results;
}

} // namespace mpilint
