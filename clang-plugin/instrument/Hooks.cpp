// The calls that instrumented code makes to the runtime, if there is one.
#include "clang-plugin/instrument/Hooks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <mpilint/Frames.h>

using namespace llvm;

namespace mpilint {
namespace {

constexpr std::array<StringLiteral, 4> hookNames = {"__mpilint_enter", "__mpilint_resume",
                                                    "__mpilint_branch", "__mpilint_buffers"};

FunctionType *typeOf(Hook hook, LLVMContext &context) {
  Type *nothing = Type::getVoidTy(context);
  Type *word = Type::getInt32Ty(context);
  Type *pointer = PointerType::getUnqual(context);
  if (hook == Hook::Enter)
    return FunctionType::get(pointer, {word, pointer}, false);
  if (hook == Hook::Resume)
    return FunctionType::get(nothing, {pointer}, false);
  return FunctionType::get(nothing, {word, word}, false);
}

/// One copy serves each linked binary.
void shareInBinary(GlobalObject &object) {
  object.setLinkage(GlobalValue::LinkOnceODRLinkage);
  object.setVisibility(GlobalValue::HiddenVisibility);
  object.setComdat(object.getParent()->getOrInsertComdat(object.getName()));
}

Value *scratchLine(IRBuilder<> &builder, Module &module, Value *stackTop) {
  auto *line = ArrayType::get(builder.getInt8Ty(), scratchLineBytes);
  auto *lines = ArrayType::get(line, 1U << scratchLineBits);
  auto *scratch = new GlobalVariable(module, lines, false, GlobalValue::ExternalLinkage,
                                     Constant::getNullValue(lines), "__mpilint_scratch");
  scratch->setAlignment(Align(scratchLineBytes));
  shareInBinary(*scratch);
  Value *stack =
      builder.CreateLShr(builder.CreatePtrToInt(stackTop, builder.getInt64Ty()), scratchStackShift);
  Value *hash = builder.CreateMul(stack, builder.getInt64(goldenRatio));
  return builder.CreateGEP(line, scratch, builder.CreateLShr(hash, 64 - scratchLineBits));
}

void define(Function &hook) {
  Module &module = *hook.getParent();
  LLVMContext &context = module.getContext();
  Function *runtime = Function::Create(hook.getFunctionType(), GlobalValue::ExternalWeakLinkage,
                                       hook.getName().ltrim('_'), module);
  runtime->addFnAttr(Attribute::NonLazyBind);
  hook.setAttributes({});
  for (const auto kind :
       {Attribute::NoUnwind, Attribute::NoInline, Attribute::DisableSanitizerInstrumentation})
    hook.addFnAttr(kind);
  shareInBinary(hook);

  IRBuilder<> builder(BasicBlock::Create(context, "", &hook));
  BasicBlock *present = BasicBlock::Create(context, "", &hook);
  BasicBlock *absent = BasicBlock::Create(context, "", &hook);
  builder.CreateCondBr(builder.CreateIsNotNull(runtime), present, absent);

  // A jump, so that the runtime sees the instrumented function's own stack pointer.
  builder.SetInsertPoint(present);
  CallInst *call =
      builder.CreateCall(runtime, SmallVector<Value *>(make_pointer_range(hook.args())));
  call->setTailCallKind(CallInst::TCK_MustTail);
  const bool returnsFrame = !call->getType()->isVoidTy();
  builder.CreateRet(returnsFrame ? call : nullptr);

  builder.SetInsertPoint(absent);
  builder.CreateRet(returnsFrame ? scratchLine(builder, module, hook.getArg(1)) : nullptr);
}

} // namespace

Function &declareHook(Module &module, Hook hook) {
  const StringRef name = hookNames[static_cast<unsigned>(hook)];
  if (Function *known = module.getFunction(name))
    return *known;
  Function *function = Function::Create(typeOf(hook, module.getContext()),
                                        GlobalValue::ExternalLinkage, name, module);
  function->setOnlyAccessesInaccessibleMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->addFnAttr("call-inline-cost", "0");
  return *function;
}

void defineHooks(Module &module) {
  for (const StringRef name : hookNames)
    if (Function *hook = module.getFunction(name); hook && hook->isDeclaration())
      define(*hook);
}

} // namespace mpilint
