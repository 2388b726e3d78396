// Finds the code that serves only objects of one rank.
#include "clang-plugin/analysis/program/SerialFunctions.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>
#include <mpilint/Calls.h>

namespace mpilint {
namespace {

/// As in `MPI_Comm_size(comm, &size); REQUIRE(size == 1);`, with no other branch before it.
bool requiresOneRank(const Program &program, const Function &function) {
  std::uint32_t size = none;
  std::uint32_t certainFrom = 0;
  for (std::uint32_t position = 0; position < function.code.size(); ++position) {
    const Instruction &at = function.code[position];
    if (at.kind == Instruction::Kind::Call && at.argumentCount == 2) {
      const SymbolId named = namedCallee(function, at);
      const Expr &output = function.exprs[function.argumentsOf(at)[1].value];
      if (named != none && output.kind == Expr::Kind::Address &&
          function.exprs[output.a].kind == Expr::Kind::Local &&
          findCall(program.symbols[named].name) == Call::Comm_size)
        size = function.exprs[output.a].a;
    }
    if (at.kind != Instruction::Kind::Branch)
      continue;
    const bool failsIfTrue = at.has(Instruction::ErrorIfTrue) || at.has(Instruction::FailsIfTrue);
    if (!failsIfTrue && !at.has(Instruction::ErrorIfFalse) && !at.has(Instruction::FailsIfFalse)) {
      certainFrom = std::max({certainFrom, at.jump, at.otherwise});
      continue;
    }
    const Expr &test = function.exprs[at.value];
    if (size == none || position < certainFrom || test.kind != Expr::Kind::Binary ||
        localTestedBy(function, at.value) != size)
      continue;
    const auto fails = [&](std::int64_t ranks) {
      return fold(test.op, ranks, function.exprs[test.b].constant()) == failsIfTrue;
    };
    if (!fails(1) && fails(2) && fails(INT32_MAX))
      return true;
  }
  return false;
}

} // namespace

std::vector<bool> findSerialFunctions(const Program &program) {
  const std::size_t count = program.functions.size();
  std::vector<bool> serial(count);
  for (FunctionId id = 0; id < count; ++id)
    serial[id] = requiresOneRank(program, program.functions[id]);
  if (!llvm::is_contained(serial, true))
    return serial;

  // By symbol. A global table of methods is installed by the functions that read it.
  struct Users {
    std::vector<SymbolId> installers, callers;
  };
  std::vector<Users> users(program.symbols.size());
  for (const Function &function : program.functions) {
    std::vector<SymbolId> table(function.exprs.size(), none);
    std::vector<bool> isCalled(function.exprs.size());
    for (const Instruction &at : function.code)
      if (at.kind == Instruction::Kind::Call)
        isCalled[at.value] = true;
      else if (at.kind == Instruction::Kind::Assign && function.implicit)
        table[at.value] = globalAround(function, at.place);
    for (const auto [id, expr] : llvm::enumerate(function.exprs))
      if (expr.kind == Expr::Kind::Function)
        (isCalled[id] ? users[expr.a].callers : users[expr.a].installers)
            .push_back(table[id] != none ? table[id] : function.symbol);
      else if (expr.kind == Expr::Kind::Global && !function.implicit)
        users[expr.a].installers.push_back(function.symbol);
  }

  std::vector<bool> marked(users.size());
  for (FunctionId id = 0; id < count; ++id)
    marked[program.functions[id].symbol] = serial[id];
  for (bool changed = true; std::exchange(changed, false);)
    for (SymbolId id = 0; id < users.size(); ++id) {
      const auto &[installers, callers] = users[id];
      const std::vector<SymbolId> &deciding = installers.empty() ? callers : installers;
      if (!marked[id] && !deciding.empty() &&
          llvm::all_of(deciding, [&](SymbolId user) { return marked[user]; }))
        marked[id] = changed = true;
    }
  for (FunctionId id = 0; id < count; ++id)
    serial[id] = marked[program.functions[id].symbol];
  return serial;
}

} // namespace mpilint
