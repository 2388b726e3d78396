// Recognises a project's own way of handing an error to the caller: an arm that does nothing but
// report and leave. What it reports with names the idiom.
#include "clang-plugin/analysis/ErrorExits.h"

#include "clang-plugin/analysis/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

namespace mpilint {
namespace {

/// For an arm that passes on the very code that its branch tests.
constexpr SymbolId propagation = none - 2;
/// For a macro that tests and leaves.
constexpr SymbolId checkMacro = none - 3;

struct Arm {
  Instruction *branch = nullptr;
  bool isTakenIfTrue = false;
  llvm::SmallVector<SymbolId, 2> idioms;
  /// Whether it looks like a failure, whatever the project's conventions.
  bool fails = false;
};

std::uint32_t localAt(const Function &function, ExprId place) {
  return function.exprs[place].kind == Expr::Kind::Local ? function.exprs[place].a : none;
}

/// The local variable that a value reads, or that it compares with a constant.
std::uint32_t subjectOf(const Function &function, ExprId id) {
  const Expr *expr = &function.exprs[id];
  if (expr->kind == Expr::Kind::Binary && function.exprs[expr->b].kind == Expr::Kind::Constant)
    expr = &function.exprs[expr->a];
  return expr->kind == Expr::Kind::Load ? localAt(function, expr->a) : none;
}

/// What the last `return` of a function gives, or null.
const Expr *lastResult(const Function &function) {
  for (const Instruction &instruction : llvm::reverse(function.code))
    if (instruction.kind == Instruction::Kind::Assign &&
        localAt(function, instruction.place) == Function::resultLocal)
      return &function.exprs[instruction.value];
  return nullptr;
}

class ArmReader {
public:
  ArmReader(const Program &program, const Function &function)
      : program_(program), function_(function) {
    const Expr *last = lastResult(function);
    if (last && last->kind == Expr::Kind::Constant)
      success_ = last->constant();
    else if (last && last->kind == Expr::Kind::Load)
      status_ = localAt(function, last->a);
  }

  /// Finds nothing unless the `then` at `start` is short, and gives something other than success.
  Arm read(Instruction &branch, std::uint32_t start) const {
    constexpr std::uint32_t maxLength = 40;
    const Instruction &lastTest = function_.code[start - 1];
    const std::uint32_t end = std::max(lastTest.jump, lastTest.otherwise);
    Arm arm{.branch = &branch, .isTakenIfTrue = start == branch.jump};
    Seen seen;
    // An exit counts only where no inner branch leads past it.
    std::uint32_t certainFrom = start;
    std::uint32_t position = start;
    for (; position < std::min(end, start + maxLength); ++position) {
      const Instruction &instruction = function_.code[position];
      const bool isGoto = instruction.has(Instruction::Goto) && instruction.jump > position;
      if (isGoto || instruction.kind == Instruction::Kind::Return) {
        if (position >= certainFrom)
          return leaving(std::move(arm), seen, isGoto);
      } else if (instruction.kind == Instruction::Kind::Jump) {
        certainFrom = std::max(certainFrom, instruction.jump);
      } else if (instruction.kind == Instruction::Kind::Branch) {
        certainFrom = std::max({certainFrom, instruction.jump, instruction.otherwise});
      } else if (instruction.kind == Instruction::Kind::Call) {
        noteCall(instruction, arm, seen);
      } else if (instruction.kind == Instruction::Kind::Assign) {
        noteStore(instruction, arm, seen);
        // Zero means success, unless the arm has done nothing but report before it.
        if (seen.returns && seen.code == 0 && certainFrom > start)
          return {};
      }
    }
    arm.idioms.clear();
    arm.fails = position == end && seen.code.value_or(0) < 0 && !seen.storesMore &&
                (certainFrom == start || function_.code[end - 1].jump == certainFrom);
    return arm;
  }

private:
  struct Seen {
    bool returns = false;
    /// The constant that it returns, or leaves in the variable that the function returns.
    std::optional<std::int64_t> code;
    bool complains = false;
    bool storesMore = false;
  };

  bool isParameter(std::uint32_t local) const {
    return local - Function::firstParameter < function_.parameterCount;
  }

  void noteCall(const Instruction &call, Arm &arm, Seen &seen) const {
    const SymbolId named = namedCallee(function_, call);
    if (named == none || call.has(Instruction::Cleanup))
      return;
    arm.idioms.push_back(named);
    const llvm::StringRef name = program_.symbols[named].name;
    seen.complains |= name == "fprintf" || name == "perror";
  }

  void noteStore(const Instruction &store, Arm &arm, Seen &seen) const {
    const std::uint32_t target = localAt(function_, store.place);
    // As in `*info = -3`, or in `error = -3` after a message.
    const Expr &place = function_.exprs[store.place];
    const bool isStatus = place.kind == Expr::Kind::Deref
                              ? isParameter(subjectOf(function_, place.a))
                              : seen.complains && target != Function::resultLocal;
    if (const Expr &code = function_.exprs[store.value];
        isStatus && code.kind == Expr::Kind::Constant && code.constant() < -1) {
      seen.code = code.constant();
      return;
    }
    if (target == none || (target != Function::resultLocal && target != status_)) {
      seen.storesMore = true;
      return;
    }
    seen.returns |= target == Function::resultLocal;
    const std::uint32_t source = subjectOf(function_, store.value);
    if (const Expr &stored = function_.exprs[store.value]; stored.kind == Expr::Kind::Constant)
      seen.code = stored.constant();
    else if (source != none && source == subjectOf(function_, arm.branch->value))
      arm.idioms.push_back(propagation);
  }

  bool isTakenIfZero(const Arm &arm) const {
    const Expr &test = function_.exprs[arm.branch->value];
    if (test.kind != Expr::Kind::Binary)
      return !arm.isTakenIfTrue;
    const Expr &bound = function_.exprs[test.b];
    return bound.kind == Expr::Kind::Constant && bound.constant() == 0 &&
           (fold(test.op, 0, 0) != 0) == arm.isTakenIfTrue;
  }

  /// As in `p = allocate(n); if (!p)`.
  bool followsAllocation(const Arm &arm) const {
    constexpr std::ptrdiff_t maxDistance = 12;
    std::uint32_t tested = subjectOf(function_, arm.branch->value);
    for (const Instruction *at = arm.branch;
         tested != none && at != function_.code.data() && arm.branch - at < maxDistance;) {
      if (--at; at->place == none || localAt(function_, at->place) != tested)
        continue;
      if (at->kind != Instruction::Kind::Call) {
        tested = at->value == none ? none : subjectOf(function_, at->value);
        continue;
      }
      const SymbolId named = namedCallee(function_, *at);
      const llvm::StringRef name = named == none ? llvm::StringRef() : program_.symbols[named].name;
      return name.contains_insensitive("alloc") || name.contains_insensitive("create");
    }
    return false;
  }

  Arm leaving(Arm arm, const Seen &seen, bool isGoto) const {
    const bool calls = !arm.idioms.empty();
    if (isGoto && status_ != none && subjectOf(function_, arm.branch->value) == status_ &&
        !isTakenIfZero(arm))
      arm.idioms.push_back(propagation);
    if (arm.branch->has(Instruction::InMacro) &&
        (isGoto || calls || (seen.returns && seen.code != 0)))
      arm.idioms.push_back(checkMacro);
    if (seen.code && seen.code == success_)
      return arm;
    arm.fails = seen.complains || seen.code.value_or(0) < 0 ||
                (calls && seen.code && seen.code != success_.value_or(0)) ||
                (isTakenIfZero(arm) && followsAllocation(arm));
    return arm;
  }

  const Program &program_;
  const Function &function_;
  /// One of them, where the function ends by returning a constant or a variable.
  std::optional<std::int64_t> success_;
  std::uint32_t status_ = none;
};

/// A variable is a status if the function leaves on it somewhere, with that status.
void markStatusTests(Function &function) {
  const Expr *last = lastResult(function);
  const std::uint32_t status =
      last && last->kind == Expr::Kind::Load ? localAt(function, last->a) : none;
  const auto testsStatus = [&](const Instruction &branch) {
    return branch.kind == Instruction::Kind::Branch && subjectOf(function, branch.value) == status;
  };
  const auto leavesOnStatus = [&](const Instruction &branch) {
    return (branch.has(Instruction::ErrorIfTrue) || branch.has(Instruction::ErrorIfFalse)) &&
           testsStatus(branch);
  };
  if (status == none || llvm::none_of(function.code, leavesOnStatus))
    return;
  for (Instruction &branch : function.code)
    if (testsStatus(branch))
      branch.flags |= Instruction::TestsStatus;
}

} // namespace

std::vector<SymbolId> findStatusVariables(const Program &program) {
  llvm::DenseMap<SymbolId, unsigned> returns;
  std::vector<SymbolId> found;
  for (const Function &function : program.functions) {
    // A getter returns a variable too, but does nothing else.
    const Expr *last = function.code.size() < 4 ? nullptr : lastResult(function);
    if (!last || last->kind != Expr::Kind::Load)
      continue;
    const Expr &place = function.exprs[last->a];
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
  unsigned failures = 0;
  for (Function &function : program.functions) {
    const ArmReader reader(program, function);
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
        Arm arm = reader.read(instruction, start);
        if (start == position + 1) {
          failures += arm.fails;
          for (const SymbolId idiom : arm.idioms)
            ++exits[idiom];
        }
        if (!arm.idioms.empty() || arm.fails) {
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
  // One file of a library shows only a few of them.
  const bool hasMain = llvm::any_of(program.functions, [&](const Function &function) {
    return program.symbols[function.symbol].name == "main";
  });
  const bool oftenFails = failures >= (hasMain ? errorConventionSize : errorConventionSize / 3);
  for (const Arm &arm : arms)
    if (llvm::any_of(arm.idioms, isConvention))
      arm.branch->flags |= arm.isTakenIfTrue ? Instruction::ErrorIfTrue : Instruction::ErrorIfFalse;
    else if (arm.fails && oftenFails)
      arm.branch->flags |= arm.isTakenIfTrue ? Instruction::FailsIfTrue : Instruction::FailsIfFalse;
  if (oftenFails)
    llvm::for_each(program.functions, markStatusTests);
}

} // namespace mpilint
