// Finds the sizes that a function treats as each rank's own.
#include "clang-plugin/analysis/summarize/Extents.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace mpilint::execution {

void collectExtents(Execution &run) {
  if (run.prepared.isSerial(run.id))
    return;
  llvm::SmallSetVector<ValueId, 8> extents(run.trace.extents.begin(), run.trace.extents.end());
  for (const ValueId sum : run.trace.reduced)
    for (const ValueId extent : run.values.extentsOf(sum))
      extents.insert(extent);
  const Assumptions direct{Assumption::OnePath, Assumption::SeveralPaths, Assumption::Counted,
                           Assumption::BranchChain};
  for (const ValueId extent : extents)
    for (const Leaf &leaf : run.values.leavesOf(extent, {run.flow.end()})) {
      // A bound may be parsed from a text, but that does not make the text a size.
      if (leaf.kind != Leaf::Kind::Entry || run.paths[leaf.path].kind == Path::Kind::Contents ||
          !direct.includes(leaf.assumes) ||
          run.prepared.rankVariables.ofName(run.paths.lastName(leaf.path)) != Meaning::None)
        continue;
      const PathId cell = run.paths.ownedCell(leaf.path);
      std::vector<PathId> &known = cell != none ? run.facts.extents : run.summary.extents;
      if (const PathId path = cell != none ? cell : leaf.path; !llvm::is_contained(known, path))
        known.push_back(path);
    }
}

} // namespace mpilint::execution
