// Proposes lines of a project file.
#include "clang-plugin/checks/Conventions.h"

#include "clang-plugin/analysis/program/TellingNames.h"
#include "clang-plugin/analysis/solve/Solver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace mpilint {
namespace {

using ProjectLines = std::set<std::string>;

bool canBeModelled(const Solver &solver, SymbolId id) {
  const Symbol &symbol = solver.program.symbols[id];
  return !symbol.standard && !solver.models.mpiCall(id) && !solver.models.function(id) &&
         solver.models.variable(id) == ModelRole::None && !symbol.name.starts_with("std::") &&
         !symbol.name.ends_with(':') && symbol.name.find_first_of(" <>*?,{}") == std::string::npos;
}

/// Those that are called first thing in an arm that fails, in most of their several calls.
ProjectLines findErrorRoutines(const Solver &solver) {
  constexpr unsigned several = 3;
  llvm::DenseMap<SymbolId, std::pair<unsigned, unsigned>> uses;
  for (const Function &function : solver.program.functions) {
    std::set<std::uint32_t> failing;
    for (const auto [position, at] : llvm::enumerate(function.code)) {
      if (at.kind == Instruction::Kind::Branch && at.outcomeOfSuccess())
        failing.insert(*at.outcomeOfSuccess() ? at.otherwise : at.jump);
      if (at.kind != Instruction::Kind::Call || namedCallee(function, at) == none)
        continue;
      auto &[inFailure, all] = uses[namedCallee(function, at)];
      inFailure += failing.contains(position);
      ++all;
    }
  }
  ProjectLines lines;
  for (const auto &[id, count] : uses)
    if (count.first >= several && 2 * count.first > count.second && canBeModelled(solver, id))
      lines.insert(fmt::format("function {} ends-job", solver.program.symbols[id].name));
  return lines;
}

ProjectLines findLocalSizes(const Solver &solver) {
  std::set<SymbolId> summed;
  for (const PathId cell : solver.dependences.summedCells())
    if (solver.paths[cell].kind == Path::Kind::Field && solver.paths[cell].fields == 1)
      summed.insert(solver.paths[cell].index);
  ProjectLines lines;
  for (SymbolId id = 0; id < solver.program.symbols.size(); ++id) {
    const Symbol &symbol = solver.program.symbols[id];
    const TellingName told = tellingName(symbol);
    const bool isNamed = !told.name.empty() && !told.isAmbiguous;
    if ((!isNamed && !summed.contains(id)) || !canBeModelled(solver, id))
      continue;
    const char *role = told.kind == TellingName::Kind::Rank ? "rank" : "rank-dependent";
    if (symbol.kind == Symbol::Kind::Field || symbol.kind == Symbol::Kind::Global)
      lines.insert(fmt::format("variable {} {}", symbol.name, role));
    else if (symbol.kind == Symbol::Kind::Function && symbol.parameterCount == 0 &&
             solver.program.definition(id) == none)
      lines.insert(fmt::format("function {}() returns {}", symbol.name, role));
  }
  return lines;
}

ProjectLines findHandMade(const Solver &solver) {
  ProjectLines lines;
  for (const auto &[id, family] : solver.prepared.handMade) {
    const Function &function = solver.program.functions[id];
    if (!canBeModelled(solver, function.symbol))
      continue;
    const char *role =
        family == Family::Bcast || family == Family::Allreduce || family == Family::Allgather
            ? "uniform"
            : "rank-dependent";
    std::vector<const char *> roles(function.parameterCount, "_");
    bool returnsData = false;
    for (const Effect &effect : solver.summaries.of(id, Record::Part::Whole).effects) {
      const Path &root = solver.paths[solver.paths[effect.path].root];
      if (root.kind != Path::Kind::Local || effect.value.leaves.empty() ||
          solver.paths[effect.path].fields > 0)
        continue;
      returnsData |= root.index == Function::resultLocal;
      if (root.index >= Function::firstParameter)
        roles[root.index - Function::firstParameter] = role;
    }
    lines.insert(fmt::format("function {}({}) collective{}{}", solver.program.nameOf(id),
                             fmt::join(roles, ", "), returnsData ? " returns " : "",
                             returnsData ? role : ""));
  }
  return lines;
}

} // namespace

std::string inferConventions(Program program, const Project &project) {
  RecordCache cache;
  Solver solver(program, project, {}, cache);
  solver.solve();
  std::string text = "# Proposed by 'mpi-lint infer'. Keep the lines that are right.\n";
  const auto add = [&](const char *heading, const ProjectLines &lines) {
    if (!lines.empty())
      text += fmt::format("\n# {}\n{}\n", heading, fmt::join(lines, "\n"));
  };
  add("Error routines. Keep one if a rank that calls it is lost to the job.",
      findErrorRoutines(solver));
  add("Ranks and local sizes, by their names or because the code sums them.",
      findLocalSizes(solver));
  add("Collectives built from messages. Write 'comm' for the parameter that is the communicator.",
      findHandMade(solver));
  return text;
}

} // namespace mpilint
