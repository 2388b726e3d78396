// The entry point of the analysis: from lowered units to findings.
#include "clang-plugin/checks/RunChecks.h"

#include "clang-plugin/analysis/facts/Policy.h"
#include "clang-plugin/analysis/facts/SummaryText.h"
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
    const Collectives collectives = solver.summaries.of(id).collectives;
    // Conditions on the way do not matter here, however many there are.
    const auto isFarFetched = [](const AssumptionInfo &info) { return isDoubtful(info.id); };
    if (function.implicit || collectives.lanes.empty() ||
        llvm::any_of(collectives.lanes.front().assumes.list(), isFarFetched))
      continue;
    const Place place = solver.program.place(function.where);
    if (!project.excludes(place.file))
      list.push_back(
          {place, solver.program.nameOf(id), collectives.always,
           evidence.calleeName(solver.summaries.lastStep(collectives.lanes.front().chain).site)});
  }
  sortUnique(list);
  return list;
}

} // namespace

std::string listSummaries(Program program, const Project &project,
                          llvm::function_ref<bool(const std::string &)> isWanted) {
  RecordCache cache;
  Solver solver(program, project, {}, cache);
  solver.solve();
  std::vector<std::pair<Place, std::string>> texts;
  for (FunctionId id = 0; id < program.functions.size(); ++id)
    if (const Place place = program.place(program.functions[id].where);
        !program.functions[id].implicit && isWanted(place.file))
      texts.emplace_back(place, summaryText(program, solver.paths, id,
                                            solver.summaries.of(id, Record::Part::Whole)));
  sortUnique(texts);
  std::string all;
  for (const auto &[place, text] : texts)
    all += text;
  return all;
}

Results runChecks(Program program, const Project &project, CheckSet checks,
                  bool listVaryingBranches, RecordCache *cache) {
  Results results;
  results.findings = std::move(program.localFindings);
  if (checks.has(Check::DirectMpiCall))
    checkDirectMpiCall(program, project, results.findings);

  RecordCache empty;
  Solver solver(program, project,
                {checks.has(Check::MaybeDivergent) || listVaryingBranches, listVaryingBranches},
                cache ? *cache : empty);
  solver.solve();
  checkDivergence(solver, checks, results.findings);
  checkCollectiveInTask(solver, results.findings);
  keepWanted(results.findings, project, checks);
  results.collectiveFunctions = listCollectiveFunctions(solver, project);

  for (const Dependences::LinkedSink &linked : solver.dependences.sinks())
    if (linked.sink.kind == Sink::Kind::Observed)
      if (const auto witness = solver.witness(linked);
          witness && !witness->assumes.includes(Assumption::Truncated))
        results.varyingBranches.push_back(Evidence(solver).place(linked.sink.site));
  sortUnique(results.varyingBranches);
  for (SymbolId id = 0; id < program.symbols.size(); ++id)
    if (const FunctionModel *model = solver.models.function(id);
        model && model->collective != ModelCollective::No)
      results.modelledCollectives.push_back(program.symbols[id].name);
  sortUnique(results.modelledCollectives);
  for (const FunctionId id : solver.refused)
    results.refusals.push_back(
        {program.place(program.functions[id].where),
         "'" + program.nameOf(id) +
             "' has too many branches around its collectives to check them all"});
  sortUnique(results.refusals);
  return results;
}

} // namespace mpilint
