// Lets frames and branch counts sleep: puts a test of a `SleepState` in front of their hooks.
#include "clang-plugin/instrument/Sleep.h"

#include "clang-plugin/instrument/Hooks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <mpilint/Frames.h>

using namespace llvm;

namespace mpilint {
namespace {

constexpr StringRef maySleepAttribute = "mpilint-may-sleep";
constexpr std::size_t bytesPerTest = 30;

/// The runtime unwinds only there. Sanitizers move variables, and would check each test.
bool suitsSleep(const Function &function) {
  const Triple target(function.getParent()->getTargetTriple());
  return target.getArch() == Triple::x86_64 && !target.isX32() &&
         none_of(std::array{Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                            Attribute::SanitizeMemory, Attribute::SanitizeThread,
                            Attribute::SafeStack},
                 [&](Attribute::AttrKind kind) { return function.hasFnAttribute(kind); });
}

/// A larger one may hold the stack of a fiber, which only the frame array tells apart.
bool hasSmallFixedStack(const Function &function) {
  std::uint64_t bytes = 0;
  for (const Instruction &instruction : instructions(function)) {
    const auto *variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && !variable->isStaticAlloca())
      return false;
    if (variable)
      bytes += variable->getAllocationSize(function.getParent()->getDataLayout())->getFixedValue();
  }
  return bytes <= SleepState::mostVariableBytes;
}

GlobalVariable *makeState(Module &module, const Value &id) {
  Type *word = Type::getInt64Ty(module.getContext());
  auto *state = new GlobalVariable(
      module, word, false, GlobalValue::PrivateLinkage,
      ConstantInt::get(word, cast<ConstantInt>(id).getZExtValue() << 32), "mpilint.sleep");
  state->setAlignment(Align(alignof(SleepState)));
  return state;
}

LoadInst *readState(IRBuilderBase &builder, Type *type, GlobalVariable &state) {
  LoadInst *load = builder.CreateLoad(type, &state);
  // An atomic load would not be folded into the comparison, and a stale value does no harm.
  load->setNoSanitizeMetadata();
  return load;
}

/// Calls the hook in the place of `old`, in a block of its own that runs only while awake.
CallInst *callIfAwake(CallInst &old, Value *pace, Hook hook, GlobalVariable &state) {
  IRBuilder<> builder(&old);
  MDNode *seldom = MDBuilder(old.getContext()).createBranchWeights(1, 1 << 10);
  Instruction *end = SplitBlockAndInsertIfThen(builder.CreateIsNotNeg(pace), &old, false, seldom);
  builder.SetInsertPoint(end);
  builder.SetCurrentDebugLocation(old.getDebugLoc());
  Function &callee = declareHook(*old.getModule(), hook);
  CallInst *call = builder.CreateCall(&callee, {&state, old.getArgOperand(1)});
  call->setCallingConv(callee.getCallingConv());
  return call;
}

/// Variables that came after a split of the entry block would be allocated at run time.
void gatherVariables(Function &function) {
  BasicBlock &entry = function.getEntryBlock();
  const auto first = entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &instruction : make_early_inc_range(make_range(first, entry.end())))
    if (const auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && variable->isStaticAlloca())
      instruction.moveBefore(entry, first);
}

} // namespace

std::size_t letFrameSleep(Function &function, ArrayRef<CallInst *> enters, bool optimisedAtLink) {
  if (!suitsSleep(function) || !function.hasUWTable() || function.isPresplitCoroutine() ||
      !hasSmallFixedStack(function))
    return 0;
  GlobalVariable *state = makeState(*function.getParent(), *enters.front()->getArgOperand(0));
  state->setComdat(function.getComdat());
  gatherVariables(function);
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  // An `OwnFrame` makes the function's stack `leastStackBytes` at least. It is no array, and no
  // call sees it, since either would bring on a stack protector.
  AllocaInst *own =
      builder.CreateAlloca(StructType::get(builder.getInt64Ty(), builder.getInt64Ty()));
  own->setAlignment(Align(alignof(SleepState)));

  for (CallInst *enter : enters) {
    builder.SetInsertPoint(enter);
    Value *word = readState(builder, builder.getInt64Ty(), *state);
    builder.CreateStore(word, own, true)->setNoSanitizeMetadata();
    builder
        .CreateStore(enter->getArgOperand(1),
                     builder.CreateStructGEP(own->getAllocatedType(), own, 1), true)
        ->setNoSanitizeMetadata();
    // Else the optimiser, when it runs again, may take the stores of sites for dead.
    if (optimisedAtLink)
      builder.CreateCall(
          InlineAsm::get(FunctionType::get(builder.getVoidTy(), own->getType(), false), "", "r",
                         true),
          own);
    BasicBlock *asleep = enter->getParent();
    CallInst *pushed = callIfAwake(*enter, builder.CreateTrunc(word, builder.getInt32Ty()),
                                   Hook::EnterOrSleep, *state);
    builder.SetInsertPoint(enter);
    PHINode *frame = builder.CreatePHI(own->getType(), 2);
    frame->addIncoming(own, asleep);
    frame->addIncoming(pushed, pushed->getParent());
    enter->replaceAllUsesWith(frame);
    enter->eraseFromParent();
  }
  return bytesPerTest * enters.size();
}

void allowSleep(CallInst &count) {
  count.addFnAttr(Attribute::get(count.getContext(), maySleepAttribute));
  // It must keep a constant ID.
  count.addFnAttr(Attribute::NoMerge);
}

std::size_t letCountsSleep(Module &module) {
  SmallVector<CallInst *> counts;
  for (Function &function : module)
    if (suitsSleep(function))
      for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction);
            call && call->hasFnAttr(maySleepAttribute) && isa<ConstantInt>(call->getArgOperand(0)))
          counts.push_back(call);

  DenseMap<const Value *, GlobalVariable *> states;
  for (CallInst *count : counts) {
    GlobalVariable *&state = states[count->getArgOperand(0)];
    if (!state)
      state = makeState(module, *count->getArgOperand(0));
    if (count->getParent()->isEntryBlock())
      gatherVariables(*count->getFunction());
    IRBuilder<> builder(count);
    callIfAwake(*count, readState(builder, builder.getInt32Ty(), *state), Hook::BranchOrSleep,
                *state);
    count->eraseFromParent();
  }
  return bytesPerTest * counts.size();
}

} // namespace mpilint
