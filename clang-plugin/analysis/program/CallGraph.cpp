// Who calls whom, the order in which to summarise, and where an exception can be caught.
#include "clang-plugin/analysis/program/CallGraph.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"

#include <llvm/ADT/GraphTraits.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

struct Vertex {
  FunctionId function = none;
  std::vector<const Vertex *> callees;
};

void spread(std::vector<bool> &marked, const std::vector<std::vector<FunctionId>> &edges) {
  std::vector<FunctionId> pending;
  for (FunctionId id = 0; id < marked.size(); ++id)
    if (marked[id])
      pending.push_back(id);
  while (!pending.empty()) {
    const FunctionId from = pending.back();
    pending.pop_back();
    for (const FunctionId to : edges[from])
      if (!marked[to]) {
        marked[to] = true;
        pending.push_back(to);
      }
  }
}

/// Whether the function does more once its handlers, which start at `position`, are done. If not,
/// it only turns the exception into a status, as the C interface of a library does.
bool goesOnAfter(const Function &function, std::uint32_t position) {
  const std::uint32_t end = function.code[std::max(position, 1U) - 1].jump;
  for (std::uint32_t at = end; at < function.code.size(); ++at) {
    const Instruction &later = function.code[at];
    if (later.kind == Instruction::Kind::Call ? !later.has(Instruction::Cleanup) : later.jump < end)
      return true;
  }
  return false;
}

/// Whether an exception from this call leads past a collective in the same `try`.
bool skipsCollective(const Models &models, const Function &function, const Instruction &call) {
  return std::any_of(&call + 1, std::max(&call + 1, function.code.data() + call.jump),
                     [&](const Instruction &later) {
                       const CallInfo *info = later.kind == Instruction::Kind::Call
                                                  ? models.mpiCall(namedCallee(function, later))
                                                  : nullptr;
                       return info && info->isCollective();
                     });
}

bool startsThread(const Models &models, const Function &function) {
  return llvm::any_of(function.exprs, [&](const Expr &named) {
    const FunctionModel *model =
        named.kind == Expr::Kind::Function ? models.function(named.a) : nullptr;
    return model && llvm::is_contained(model->parameters, ModelRole::ThreadBody);
  });
}

/// Whether the code at `position` ends the job before its first jump: the usual last resort.
bool endsJob(const Program &program, const Models &models, const Function &function,
             std::uint32_t position, unsigned depth = 2) {
  for (; position < function.code.size(); ++position) {
    const Instruction &instruction = function.code[position];
    if (instruction.kind == Instruction::Kind::Stop || instruction.kind == Instruction::Kind::Throw)
      return true;
    if (instruction.kind == Instruction::Kind::Jump ||
        instruction.kind == Instruction::Kind::Return)
      return false;
    if (instruction.kind != Instruction::Kind::Call)
      continue;
    const SymbolId named = namedCallee(function, instruction);
    const FunctionId callee = calleeOf(program, function, instruction);
    if ((models.mpiCall(named) && models.mpiCall(named)->family == Family::Abort) ||
        (models.function(named) && models.function(named)->endsJob) ||
        (callee != none && depth > 0 &&
         endsJob(program, models, program.functions[callee], 0, depth - 1)))
      return true;
  }
  return false;
}

} // namespace
} // namespace mpilint

template <> struct llvm::GraphTraits<const mpilint::Vertex *> {
  using NodeRef = const mpilint::Vertex *;
  using ChildIteratorType = std::vector<NodeRef>::const_iterator;
  static NodeRef getEntryNode(NodeRef root) { return root; }
  // NOLINTBEGIN(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef node) { return node->callees.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

namespace mpilint {

CallGraph::CallGraph(const Program &program, const Models &models)
    : program_(program), callees_(program.functions.size()), callers_(callees_.size()),
      throws_(callees_.size()), caught_(callees_.size()) {
  for (FunctionId id = 0; id < callees_.size(); ++id) {
    const Function &function = program.functions[id];
    std::vector<FunctionId> &callees = callees_[id];
    for (const Instruction &call : function.code)
      if ((call.kind == Instruction::Kind::Call && !call.has(Instruction::ReportsError)) ||
          call.kind == Instruction::Kind::Share)
        if (const FunctionId callee = calleeOf(program, function, call); callee != none)
          callees.push_back(callee);
    llvm::sort(callees);
    callees.erase(std::unique(callees.begin(), callees.end()), callees.end());
    for (const FunctionId callee : callees)
      if (callee != id)
        callers_[callee].push_back(id);
    // A thread's body is summarised before the function that starts it.
    if (startsThread(models, function))
      for (const Expr &named : function.exprs)
        if (named.kind == Expr::Kind::Function && program.definition(named.a) != none)
          callees.push_back(program.definition(named.a));
  }
  findComponents();
  followExceptions(models);
}

void CallGraph::findComponents() {
  std::vector<Vertex> vertices(callees_.size());
  Vertex root;
  for (FunctionId id = 0; id < vertices.size(); ++id) {
    vertices[id].function = id;
    for (const FunctionId callee : callees_[id])
      vertices[id].callees.push_back(&vertices[callee]);
    root.callees.push_back(&vertices[id]);
  }
  const Vertex *start = &root;
  for (auto found = llvm::scc_begin(start); found->front() != start; ++found) {
    Component &component = components_.emplace_back();
    component.recursive = found.hasCycle();
    for (const Vertex *vertex : *found)
      component.functions.push_back(vertex->function);
  }
}

void CallGraph::followExceptions(const Models &models) {
  for (FunctionId id = 0; id < callees_.size(); ++id) {
    const Function &function = program_.functions[id];
    for (const Instruction &instruction : function.code) {
      if (instruction.kind == Instruction::Kind::Throw && instruction.jump == none)
        throws_[id] = true;
      if (instruction.kind != Instruction::Kind::Call || instruction.jump == none)
        continue;
      const FunctionId callee = calleeOf(program_, function, instruction);
      if (callee != none && !endsJob(program_, models, function, instruction.jump) &&
          (program_.isMain(id) || goesOnAfter(function, instruction.jump) ||
           skipsCollective(models, function, instruction)))
        caught_[callee] = true;
    }
  }
  spread(throws_, callers_);
  spread(caught_, callees_);
}

void CallGraph::markCallers(std::vector<bool> &marked) const { spread(marked, callers_); }

bool CallGraph::unwinds(FunctionId function, const Instruction &instruction) const {
  if (instruction.jump == none && !caught_[function])
    return false;
  if (instruction.kind == Instruction::Kind::Throw)
    return true;
  const FunctionId callee = calleeOf(program_, program_.functions[function], instruction);
  return callee != none && throws_[callee] && caught_[callee];
}

} // namespace mpilint
