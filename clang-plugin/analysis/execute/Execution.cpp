// The state of one function that runs on abstract values.
#include "clang-plugin/analysis/execute/Execution.h"

namespace mpilint::execution {

Execution::Execution(const Task &task)
    : prepared(task.prepared), callees(task.callees), paths(task.paths), trails(task.trails),
      id(task.function), function(prepared.program.functions[id]), context(task.context),
      purpose(task.purpose),
      observeBranches(task.wanted.branches && task.purpose == Purpose::General),
      wantsDoubtful(task.wanted.doubtful), flow(id, function, prepared.calls),
      values(paths, trails, task.wanted.doubtful),
      memory(paths, values, function, context,
             [this](const Path &path) {
               if (path.kind == Path::Kind::Field || path.kind == Path::Kind::Global)
                 return prepared.rankVariables.ofName(path.index);
               return path.kind == Path::Kind::Local
                          ? prepared.rankVariables.ofLocal(id, path.index)
                          : Meaning::None;
             }),
      isDispatcher(function.code.front().has(Instruction::Dispatch)),
      locals(function.locals.size()) {
  // Callers in the same cycle already feed the draft's inputs.
  if (purpose == Purpose::General && callees.summary(id))
    summary.inputs = callees.summary(id)->inputs;
}

} // namespace mpilint::execution
