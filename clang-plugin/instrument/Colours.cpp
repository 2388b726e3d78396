// Tells the runtime which tests decide the colour of an MPI_Comm_split.
#include "clang-plugin/instrument/Colours.h"

#include "clang-plugin/instrument/Reach.h"
#include "clang-plugin/instrument/Regions.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <mpilint/Calls.h>

using namespace llvm;

namespace mpilint {
namespace {

bool isCallOf(const User *user, Call wanted) {
  const auto *call = dyn_cast<CallBase>(user);
  return call && callsMpiDirectly(*call) && findCall(calleeOf(*call)->getName()) == wanted;
}

class ColourSearch {
public:
  explicit ColourSearch(CallBase &split) : split_(split), dominators_(*split.getFunction()) {}

  /// Whether the value follows from the rank, from constants, and from `tests`.
  bool isExplained(Value *value) {
    if (isa<Constant>(value) || !seen_.insert(value).second)
      return true;
    auto *instruction = dyn_cast<Instruction>(value);
    if (auto *test = dyn_cast<CmpInst>(value); test && peel(test).value == test)
      return isOfNumbers(*test) && (tests.push_back(test), true);
    if (auto *load = dyn_cast<LoadInst>(value))
      return isa<AllocaInst>(load->getPointerOperand()) && isVariableExplained(*load);
    if (auto *phi = dyn_cast<PHINode>(value))
      return all_of(phi->blocks(), [&](BasicBlock *block) { return isReachExplained(*block); }) &&
             areOperandsExplained(*phi);
    // It cuts the ranks into rows or columns.
    if (instruction && instruction->isIntDivRem())
      return true;
    return isa<BinaryOperator, CastInst, SelectInst, CmpInst>(value) &&
           areOperandsExplained(*instruction);
  }

  SmallVector<CmpInst *> tests;

private:
  /// A flag that is tested against zero may stand for any test.
  static bool isOfNumbers(const CmpInst &test) {
    const auto *bound = dyn_cast<ConstantInt>(test.getOperand(1));
    return test.getOperand(0)->getType()->isIntegerTy() &&
           !(bound && bound->getValue().ule(1) && test.isEquality() &&
             !isa<BinaryOperator>(test.getOperand(0)));
  }

  bool areOperandsExplained(const Instruction &instruction) {
    return all_of(instruction.operands(), [&](Value *operand) { return isExplained(operand); });
  }

  bool isVariableExplained(LoadInst &load) {
    return all_of(load.getPointerOperand()->users(), [&](User *user) {
      if (auto *store = dyn_cast<StoreInst>(user))
        return store->getPointerOperand() == load.getPointerOperand() &&
               isExplained(store->getValueOperand()) && isReachExplained(*store->getParent());
      return isa<LoadInst>(user) || cast<Instruction>(user)->isLifetimeStartOrEnd() ||
             isCallOf(user, Call::Comm_rank) || isCallOf(user, Call::Comm_size);
    });
  }

  /// The same for the branches between the split's own path and a block.
  bool isReachExplained(BasicBlock &block) {
    if (!seen_.insert(&block).second || dominators_.dominates(&block, split_.getParent()))
      return true;
    return all_of(predecessors(&block), [&](BasicBlock *before) {
      auto *branch = dyn_cast<BranchInst>(before->getTerminator());
      return (branch ? !branch->isConditional() || isExplained(branch->getCondition())
                     : isa<InvokeInst>(before->getTerminator())) &&
             isReachExplained(*before);
    });
  }

  CallBase &split_;
  DominatorTree dominators_;
  SmallPtrSet<const Value *, 16> seen_;
};

} // namespace

void tellColours(Function &function, GuardWriter &writer) {
  for (Instruction &instruction : instructions(function)) {
    if (!isCallOf(&instruction, Call::Comm_split))
      continue;
    auto &split = cast<CallBase>(instruction);
    ColourSearch search(split);
    if (split.arg_size() < 2 || !search.isExplained(split.getArgOperand(1)))
      continue;
    IRBuilder<> builder(&split);
    writer.callHook(builder, nullptr, Hook::ColourKnown, {});
    for (CmpInst *test : search.tests) {
      builder.SetInsertPoint(test);
      for (Value *operand : test->operands())
        if (!isa<Constant>(operand))
          writer.callHook(
              builder, nullptr, Hook::ColourTest,
              {builder.CreateIntCast(operand, builder.getInt64Ty(), !test->isUnsigned())});
    }
  }
}

} // namespace mpilint
