// Recognises a project's own way of handing an error to the caller: an arm that does nothing but
// report and leave. What it reports with names the idiom.
#include "clang-plugin/analysis/ErrorExits.h"

#include "clang-plugin/analysis/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace mpilint {
namespace {

/// For an arm that passes on the very code that its branch tests.
constexpr SymbolId propagation = none - 2;
/// For a macro that tests and leaves.
constexpr SymbolId checkMacro = none - 3;

struct Arm {
  Instruction *branch;
  Instruction::Flag flag;
  llvm::SmallVector<SymbolId, 2> idioms;
};

/// The local variable that a value reads, or that it compares with a constant.
std::uint32_t subjectOf(const Function &function, ExprId id) {
  const Expr *expr = &function.exprs[id];
  if (expr->kind == Expr::Kind::Binary && function.exprs[expr->b].kind == Expr::Kind::Constant)
    expr = &function.exprs[expr->a];
  return expr->kind == Expr::Kind::Load && function.exprs[expr->a].kind == Expr::Kind::Local
             ? function.exprs[expr->a].a
             : none;
}

/// Empty unless the `then` at `start` is short, and leaves with something other than success.
llvm::SmallVector<SymbolId, 2> idiomsOf(const Function &function, const Instruction &branch,
                                        std::uint32_t start) {
  constexpr std::uint32_t maxLength = 40;
  const Instruction &lastTest = function.code[start - 1];
  const std::uint32_t end = std::max(lastTest.jump, lastTest.otherwise);
  const std::uint32_t tested = subjectOf(function, branch.value);
  llvm::SmallVector<SymbolId, 2> idioms;
  bool hasStatus = false;
  // An exit counts only where no inner branch leads past it.
  std::uint32_t certainFrom = start;
  for (std::uint32_t position = start; position < std::min(end, start + maxLength); ++position) {
    const Instruction &instruction = function.code[position];
    const bool isGoto = instruction.has(Instruction::Goto) && instruction.jump > position;
    if (isGoto || instruction.kind == Instruction::Kind::Return) {
      if (position < certainFrom)
        continue;
      if (branch.has(Instruction::InMacro) && (isGoto || hasStatus || !idioms.empty()))
        idioms.push_back(checkMacro);
      return idioms;
    }
    if (instruction.kind == Instruction::Kind::Jump ||
        instruction.kind == Instruction::Kind::Branch) {
      certainFrom = std::max(certainFrom, instruction.jump);
      if (instruction.kind == Instruction::Kind::Branch)
        certainFrom = std::max(certainFrom, instruction.otherwise);
    } else if (instruction.kind == Instruction::Kind::Call) {
      if (const SymbolId named = namedCallee(function, instruction);
          named != none && !instruction.has(Instruction::Cleanup))
        idioms.push_back(named);
    } else if (instruction.kind == Instruction::Kind::Assign) {
      const Expr &assigned = function.exprs[instruction.value];
      const Expr &target = function.exprs[instruction.place];
      if (target.kind != Expr::Kind::Local || target.a != Function::resultLocal)
        continue;
      hasStatus = assigned.kind != Expr::Kind::Constant || assigned.constant() != 0;
      // Zero means success, unless the arm has done nothing but report before it.
      if (!hasStatus && certainFrom > start)
        return {};
      if (tested != none && subjectOf(function, instruction.value) == tested)
        idioms.push_back(propagation);
    }
  }
  return {};
}

} // namespace

std::vector<SymbolId> findStatusVariables(const Program &program) {
  llvm::DenseMap<SymbolId, unsigned> returns;
  std::vector<SymbolId> found;
  for (const Function &function : program.functions) {
    // A getter returns a variable too, but does nothing else.
    if (function.code.size() < 4)
      continue;
    const Instruction &last = function.code[function.code.size() - 3];
    if (last.kind != Instruction::Kind::Assign ||
        function.exprs[last.place].kind != Expr::Kind::Local ||
        function.exprs[last.place].a != Function::resultLocal ||
        function.exprs[last.value].kind != Expr::Kind::Load)
      continue;
    const Expr &place = function.exprs[function.exprs[last.value].a];
    const Expr &owner = place.kind == Expr::Kind::Field ? function.exprs[place.a] : place;
    if (owner.kind == Expr::Kind::Global && ++returns[nameOf(place)] == errorConventionSize)
      found.push_back(nameOf(place));
  }
  return found;
}

void markErrorExits(Program &program) {
  std::vector<Arm> arms;
  llvm::DenseMap<SymbolId, unsigned> calls;
  llvm::DenseMap<SymbolId, unsigned> exits;
  for (Function &function : program.functions) {
    for (std::uint32_t position = 0; position < function.code.size(); ++position) {
      Instruction &instruction = function.code[position];
      if (instruction.kind == Instruction::Kind::Call && namedCallee(function, instruction) != none)
        ++calls[namedCallee(function, instruction)];
      if (instruction.kind != Instruction::Kind::Branch || instruction.has(Instruction::Loop) ||
          instruction.has(Instruction::Dispatch))
        continue;
      // The `then` comes first, on whichever side a negation has put it. An operand of `||` jumps
      // to it from further up.
      const std::uint32_t first = std::min(instruction.jump, instruction.otherwise);
      const std::uint32_t second = std::max(instruction.jump, instruction.otherwise);
      for (const std::uint32_t start : {first, second}) {
        const Instruction &before = function.code[std::max(start, 1U) - 1];
        if (start <= position || before.kind != Instruction::Kind::Branch)
          continue;
        Arm arm{&instruction,
                start == instruction.jump ? Instruction::ErrorIfTrue : Instruction::ErrorIfFalse,
                idiomsOf(function, instruction, start)};
        if (start == position + 1)
          for (const SymbolId idiom : arm.idioms)
            ++exits[idiom];
        if (!arm.idioms.empty()) {
          arms.push_back(std::move(arm));
          break;
        }
      }
    }
  }
  const auto isConvention = [&](SymbolId idiom) {
    const unsigned count = exits.lookup(idiom);
    return count >= errorConventionSize && 2 * count >= calls.lookup(idiom);
  };
  for (const Arm &arm : arms)
    if (llvm::any_of(arm.idioms, isConvention))
      arm.branch->flags |= arm.flag;
}

} // namespace mpilint
