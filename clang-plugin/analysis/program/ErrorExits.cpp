// Recognises, by its shape alone, an arm that does nothing but report and leave.
#include "clang-plugin/analysis/program/ErrorExits.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

namespace mpilint {
namespace {

struct Arm {
  enum class Kind : std::uint8_t { Ordinary, Fails, RunsOutOfMemory, Check };

  Kind kind = Kind::Ordinary;
  /// The function whose result it returns, if there is one.
  SymbolId reporter = none;
};

/// What the last `return` of a function gives, or null.
const Expr *lastResult(const Function &function) {
  for (const Instruction &instruction : llvm::reverse(function.code))
    if (instruction.kind == Instruction::Kind::Assign &&
        localAt(function, instruction.place) == Function::resultLocal)
      return &function.exprs[instruction.value];
  return nullptr;
}

/// The global, or the field of one, that a value reads; or `none`.
SymbolId globalReadBy(const Function &function, const Expr *value) {
  if (!value || value->kind != Expr::Kind::Load || globalAround(function, value->a) == none)
    return none;
  return nameOf(function.exprs[value->a]);
}

/// Follows the plain copies before `position`, from `local` back to the call that gave it.
const Instruction *callBehind(const Function &function, std::uint32_t position,
                              std::uint32_t local) {
  while (local != none && position-- > 0) {
    const Instruction &at = function.code[position];
    if (localAt(function, at.place) != local)
      continue;
    if (at.kind != Instruction::Kind::Assign)
      return &at;
    const Expr &value = function.exprs[at.value];
    local = value.kind == Expr::Kind::Load ? localAt(function, value.a) : none;
  }
  return nullptr;
}

/// The functions that return new memory.
llvm::DenseSet<SymbolId> findAllocators(const Program &program) {
  llvm::DenseSet<SymbolId> found;
  std::vector<std::pair<SymbolId, SymbolId>> wrappers;
  for (const Function &function : program.functions) {
    llvm::SmallDenseSet<std::uint32_t, 8> returned;
    returned.insert(Function::resultLocal);
    for (const Instruction &at : llvm::reverse(function.code)) {
      if (localAt(function, at.place) == none || !returned.contains(localAt(function, at.place)))
        continue;
      if (at.kind == Instruction::Kind::Create)
        found.insert(function.symbol);
      else if (at.kind == Instruction::Kind::Call && namedCallee(function, at) != none)
        wrappers.emplace_back(function.symbol, namedCallee(function, at));
      else if (at.kind == Instruction::Kind::Assign && localTestedBy(function, at.value) != none)
        returned.insert(localTestedBy(function, at.value));
    }
  }
  for (bool changed = true; std::exchange(changed, false);)
    for (const auto &[outer, inner] : wrappers)
      changed |= found.contains(inner) && found.insert(outer).second;
  return found;
}

class ArmReader {
public:
  ArmReader(const Program &program, const llvm::DenseSet<SymbolId> &allocators,
            const Function &function)
      : program_(program), allocators_(allocators), function_(function) {
    const Expr *last = lastResult(function);
    if (last && last->kind == Expr::Kind::Constant)
      success_ = last->constant();
    else if (last && last->kind == Expr::Kind::Load)
      status_ = localAt(function, last->a);
    globalStatus_ = globalReadBy(function, last);
  }

  /// Finds nothing unless the `then` at `start` is short, and gives something other than success.
  Arm read(std::uint32_t branch, std::uint32_t start) const {
    constexpr std::uint32_t maxLength = 40;
    const Instruction &lastTest = function_.code[start - 1];
    const std::uint32_t end = std::max(lastTest.jump, lastTest.otherwise);
    Seen seen{.branch = branch, .isTakenIfTrue = start == function_.code[branch].jump};
    // An exit counts only where no inner branch leads past it.
    std::uint32_t certainFrom = start;
    std::uint32_t position = start;
    for (; position < std::min(end, start + maxLength); ++position) {
      const Instruction &instruction = function_.code[position];
      const bool isGoto = instruction.has(Instruction::Goto) && instruction.jump > position;
      if (isGoto || instruction.kind == Instruction::Kind::Return) {
        if (position >= certainFrom)
          return leaving(seen, isGoto);
      } else if (instruction.kind == Instruction::Kind::Jump) {
        certainFrom = std::max(certainFrom, instruction.jump);
      } else if (instruction.kind == Instruction::Kind::Branch) {
        certainFrom = std::max({certainFrom, instruction.jump, instruction.otherwise});
      } else if (instruction.kind == Instruction::Kind::Call) {
        noteCall(instruction, seen);
      } else if (instruction.kind == Instruction::Kind::Assign) {
        noteStore(position, seen);
        // Zero means success, unless the arm has done nothing but report before it.
        if (seen.returns && seen.code == 0 && certainFrom > start)
          return {};
      }
    }
    const bool fails = position == end && seen.code.value_or(0) < 0 && !seen.storesMore &&
                       (certainFrom == start || function_.code[end - 1].jump == certainFrom);
    return {fails ? Arm::Kind::Fails : Arm::Kind::Ordinary};
  }

private:
  struct Seen {
    std::uint32_t branch = none;
    bool isTakenIfTrue = false;
    bool returns = false;
    /// The constant that it returns, or leaves in the variable that the function returns.
    std::optional<std::int64_t> code;
    bool calls = false;
    bool complains = false;
    bool storesMore = false;
    /// Whether it returns the code that its branch tests, or the global that holds the last error.
    bool passesOn = false;
    bool returnsGlobal = false;
    SymbolId reporter = none;
  };

  bool isParameter(std::uint32_t local) const {
    return local - Function::firstParameter < function_.parameterCount;
  }
  std::uint32_t tested(const Seen &seen) const {
    return localTestedBy(function_, function_.code[seen.branch].value);
  }

  void noteCall(const Instruction &call, Seen &seen) const {
    const SymbolId named = namedCallee(function_, call);
    if (named == none || call.has(Instruction::Cleanup))
      return;
    seen.calls = true;
    const Symbol &callee = program_.symbols[named];
    seen.complains |= callee.standard && (callee.name == "fprintf" || callee.name == "perror");
  }

  void noteStore(std::uint32_t position, Seen &seen) const {
    const Instruction &store = function_.code[position];
    const std::uint32_t target = localAt(function_, store.place);
    // As in `*info = -3`, or in `error = -3` after a message.
    const Expr &place = function_.exprs[store.place];
    const Expr &stored = function_.exprs[store.value];
    const bool isStatus = place.kind == Expr::Kind::Deref
                              ? isParameter(localTestedBy(function_, place.a))
                              : seen.complains && target != Function::resultLocal;
    if (isStatus && stored.kind == Expr::Kind::Constant && stored.constant() < -1) {
      seen.code = stored.constant();
      return;
    }
    if (target == none || (target != Function::resultLocal && target != status_)) {
      seen.storesMore = true;
      return;
    }
    seen.returns |= target == Function::resultLocal;
    const std::uint32_t source = localTestedBy(function_, store.value);
    if (stored.kind == Expr::Kind::Constant)
      seen.code = stored.constant();
    seen.passesOn |= source != none && source == tested(seen);
    seen.returnsGlobal |=
        globalStatus_ != none && globalReadBy(function_, &stored) == globalStatus_;
    // A routine that is given the tested code, and whose result is returned in its place.
    if (const Instruction &before = function_.code[position - 1];
        before.kind == Instruction::Kind::Call && source != none && tested(seen) != none &&
        localAt(function_, before.place) == source &&
        llvm::any_of(function_.argumentsOf(before), [&](const Argument &argument) {
          return localTestedBy(function_, argument.value) == tested(seen);
        }))
      seen.reporter = namedCallee(function_, before);
  }

  bool isTakenAt(const Seen &seen, std::int64_t value) const {
    const Expr &test = function_.exprs[function_.code[seen.branch].value];
    if (test.kind != Expr::Kind::Binary)
      return (value != 0) == seen.isTakenIfTrue;
    const Expr &bound = function_.exprs[test.b];
    return bound.kind == Expr::Kind::Constant &&
           fold(test.op, value, bound.constant()) == seen.isTakenIfTrue;
  }

  /// As in `p = allocate(n); if (!p)`.
  bool followsAllocation(const Seen &seen) const {
    const Instruction *call =
        isTakenAt(seen, 0) ? callBehind(function_, seen.branch, tested(seen)) : nullptr;
    return call && call->kind == Instruction::Kind::Call && namedCallee(function_, *call) != none &&
           allocators_.contains(namedCallee(function_, *call));
  }

  Arm leaving(const Seen &seen, bool isGoto) const {
    if (seen.code && seen.code == success_)
      return {};
    const bool isSuccess = isTakenAt(seen, 0);
    const bool passesOn =
        !isSuccess && (seen.passesOn || (isGoto && status_ != none && tested(seen) == status_));
    if (function_.code[seen.branch].has(Instruction::InMacro) &&
        (seen.calls || passesOn || seen.code.value_or(0) != 0))
      return {Arm::Kind::Check, isSuccess ? none : seen.reporter};
    if (followsAllocation(seen))
      return {Arm::Kind::RunsOutOfMemory};
    const bool fails = passesOn || seen.complains || seen.code.value_or(0) < 0 ||
                       (seen.calls && seen.returnsGlobal) ||
                       (seen.calls && seen.code == 0 && allocators_.contains(function_.symbol)) ||
                       (seen.calls && seen.code && seen.code != success_.value_or(0));
    return {fails ? Arm::Kind::Fails : Arm::Kind::Ordinary};
  }

  const Program &program_;
  const llvm::DenseSet<SymbolId> &allocators_;
  const Function &function_;
  /// One of them, where the function ends by returning a constant or a variable.
  std::optional<std::int64_t> success_;
  std::uint32_t status_ = none;
  SymbolId globalStatus_ = none;
};

bool canFail(const Instruction &branch) {
  return branch.outcomeOfSuccess() || branch.has(Instruction::ErrorIfTrue) ||
         branch.has(Instruction::ErrorIfFalse);
}

/// A variable is a status if the function leaves on it somewhere, with that status.
void markStatusTests(Function &function) {
  const Expr *last = lastResult(function);
  const std::uint32_t status =
      last && last->kind == Expr::Kind::Load ? localAt(function, last->a) : none;
  const auto testsStatus = [&](const Instruction &branch) {
    return branch.kind == Instruction::Kind::Branch &&
           localTestedBy(function, branch.value) == status;
  };
  const auto leavesOnStatus = [&](const Instruction &branch) {
    return canFail(branch) && testsStatus(branch);
  };
  if (status == none || llvm::none_of(function.code, leavesOnStatus))
    return;
  for (Instruction &branch : function.code)
    if (testsStatus(branch))
      branch.flags |= Instruction::TestsStatus;
}

void markArms(const ArmReader &reader, Function &function, llvm::DenseSet<SymbolId> &reporters) {
  for (std::uint32_t position = 0; position < function.code.size(); ++position) {
    Instruction &branch = function.code[position];
    if (branch.kind != Instruction::Kind::Branch || branch.has(Instruction::Loop))
      continue;
    // The `then` comes first, on whichever side a negation has put it. An operand of `||` jumps to
    // it from further up.
    for (const std::uint32_t start :
         {std::min(branch.jump, branch.otherwise), std::max(branch.jump, branch.otherwise)}) {
      if (start <= position || function.code[start - 1].kind != Instruction::Kind::Branch)
        continue;
      const Arm arm = reader.read(position, start);
      if (arm.kind == Arm::Kind::Ordinary)
        continue;
      const bool isIfTrue = start == branch.jump;
      if (arm.kind == Arm::Kind::Check)
        branch.flags |= isIfTrue ? Instruction::ErrorIfTrue : Instruction::ErrorIfFalse;
      else
        branch.flags |= isIfTrue ? Instruction::FailsIfTrue : Instruction::FailsIfFalse;
      if (arm.kind == Arm::Kind::RunsOutOfMemory)
        branch.marks |= Instruction::OutOfMemory;
      if (arm.reporter != none)
        reporters.insert(arm.reporter);
      break;
    }
  }
}

} // namespace

std::vector<SymbolId> findStatusVariables(const Program &program) {
  std::vector<SymbolId> found;
  for (const Function &function : program.functions) {
    const SymbolId returned = globalReadBy(function, lastResult(function));
    const auto returnsIt = [&](const Instruction &at) {
      return at.kind == Instruction::Kind::Assign &&
             localAt(function, at.place) == Function::resultLocal &&
             globalReadBy(function, &function.exprs[at.value]) == returned;
    };
    if (returned != none && llvm::any_of(function.code, canFail) &&
        llvm::count_if(function.code, returnsIt) > 1)
      found.push_back(returned);
  }
  return found;
}

void markErrorExits(Program &program) {
  const llvm::DenseSet<SymbolId> allocators = findAllocators(program);
  llvm::DenseSet<SymbolId> reporters;
  for (Function &function : program.functions) {
    markArms(ArmReader(program, allocators, function), function, reporters);
    markStatusTests(function);
  }
  for (Function &function : program.functions)
    for (Instruction &call : function.code)
      if (call.kind == Instruction::Kind::Call && call.place != none &&
          namedCallee(function, call) != none && reporters.contains(namedCallee(function, call)))
        call.marks |= Instruction::ReportsError;
}

} // namespace mpilint
