// The stages from one function to its summary and its facts.
#include "clang-plugin/analysis/summarize/Summarize.h"

#include "clang-plugin/analysis/execute/Blocks.h"
#include "clang-plugin/analysis/summarize/Demands.h"
#include "clang-plugin/analysis/summarize/Exports.h"
#include "clang-plugin/analysis/summarize/Extents.h"
#include "clang-plugin/analysis/summarize/Imbalances.h"
#include "clang-plugin/analysis/summarize/Modes.h"
#include "clang-plugin/analysis/summarize/Statuses.h"
#include "clang-plugin/analysis/summarize/Stores.h"

namespace mpilint {

Summarized summarize(const Task &task) {
  execution::Execution run(task);
  executeFunction(run);
  exportEffects(run);

  std::optional<Balance> balance = balanceOf(run);
  if (balance) {
    addImbalances(run, *balance);
    if (task.purpose != Purpose::Draft)
      applyModes(run, task);
    exportCollectives(run, *balance);
    run.facts.gaveUp = balance->gaveUp() && task.purpose == Purpose::General;
  }

  collectDemands(run, balance ? &*balance : nullptr);
  if (task.purpose == Purpose::General)
    collectStores(run);
  collectExtents(run);
  recordStatusUses(run);
  llvm::sort(run.facts.cut);
  run.facts.cut.erase(std::unique(run.facts.cut.begin(), run.facts.cut.end()), run.facts.cut.end());
  return {std::move(run.summary), std::move(run.facts)};
}

} // namespace mpilint
