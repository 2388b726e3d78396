// The calls that instrumented code makes to the runtime, if there is one.
#include "clang-plugin/instrument/Hooks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <mpilint/Frames.h>

using namespace llvm;

namespace mpilint {
namespace {

/// The types are the result's and the parameters': `void`, a pointer, or 32 or 64 bits.
struct HookInfo {
  StringLiteral name;
  StringLiteral types;
};
constexpr HookInfo hookTable[] = {{"__mpilint_enter", "pip"},
                                  {"__mpilint_enter_saving", "pip"},
                                  {"__mpilint_resume", "vp"},
                                  {"__mpilint_branch", "vii"},
                                  {"__mpilint_buffers", "vii"},
                                  {"__mpilint_enter_or_sleep", "ppp"},
                                  {"__mpilint_branch_or_sleep", "vpi"},
                                  {"__mpilint_guard", "vppiill"},
                                  {"__mpilint_join", "vpi"},
                                  {"__mpilint_mark", "vp"},
                                  {"__mpilint_ask", "vp"},
                                  {"__mpilint_answer", "vpill"},
                                  {"__mpilint_fetch", "vppp"},
                                  {"__mpilint_colour_test", "vl"},
                                  {"__mpilint_colour_known", "v"}};

FunctionType *typeOf(const HookInfo &hook, LLVMContext &context) {
  SmallVector<Type *> types;
  for (const char letter : hook.types)
    if (letter == 'p')
      types.push_back(PointerType::getUnqual(context));
    else
      types.push_back(letter == 'v' ? Type::getVoidTy(context)
                                    : Type::getIntNTy(context, letter == 'i' ? 32 : 64));
  return FunctionType::get(types.front(), ArrayRef(types).drop_front(), false);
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
  auto *scratch = cast<GlobalVariable>(module.getOrInsertGlobal("__mpilint_scratch", lines));
  scratch->setInitializer(Constant::getNullValue(lines));
  scratch->setAlignment(Align(scratchLineBytes));
  shareInBinary(*scratch);
  Value *stack =
      builder.CreateLShr(builder.CreatePtrToInt(stackTop, builder.getInt64Ty()), scratchStackShift);
  Value *hash = builder.CreateMul(stack, builder.getInt64(goldenRatio));
  return builder.CreateGEP(line, scratch, builder.CreateLShr(hash, 64 - scratchLineBits));
}

Function &runtimeFunction(Module &module, StringRef name, FunctionType *type) {
  auto &runtime = cast<Function>(*module.getOrInsertFunction(name, type).getCallee());
  runtime.setLinkage(GlobalValue::ExternalWeakLinkage);
  runtime.addFnAttr(Attribute::NonLazyBind);
  return runtime;
}

void define(Function &hook) {
  Module &module = *hook.getParent();
  LLVMContext &context = module.getContext();
  hook.setAttributes({});
  for (const auto kind :
       {Attribute::NoUnwind, Attribute::NoInline, Attribute::DisableSanitizerInstrumentation})
    hook.addFnAttr(kind);
  hook.setUWTableKind(module.getUwtable());
  shareInBinary(hook);

  IRBuilder<> builder(BasicBlock::Create(context, "", &hook));
  const bool enters = !hook.getReturnType()->isVoidTy();
  SmallVector<Value *> arguments(make_pointer_range(hook.args()));
  if (enters)
    arguments.push_back(stackTop(builder));
  const SmallVector<Type *> types(map_range(arguments, std::mem_fn(&Value::getType)));
  StringRef name = hook.getName().ltrim('_');
  name.consume_back("_saving");
  Function &runtime =
      runtimeFunction(module, name, FunctionType::get(hook.getReturnType(), types, false));
  BasicBlock *present = BasicBlock::Create(context, "", &hook);
  BasicBlock *absent = BasicBlock::Create(context, "", &hook);
  builder.CreateCondBr(builder.CreateIsNotNull(&runtime), present, absent);

  builder.SetInsertPoint(present);
  CallInst *call = builder.CreateCall(&runtime, arguments);
  call->setTailCall();
  builder.CreateRet(enters ? call : nullptr);

  builder.SetInsertPoint(absent);
  if (name.ends_with("_or_sleep"))
    builder.CreateStore(builder.getInt32(SleepState::asleep), hook.getArg(0));
  builder.CreateRet(enters ? scratchLine(builder, module, hook.getArg(1)) : nullptr);
}

} // namespace

Value *stackTop(IRBuilderBase &builder) {
  const Triple target(builder.GetInsertBlock()->getModule()->getTargetTriple());
  Type *pointer = builder.getPtrTy();
  if (target.isX86())
    return builder.CreateConstGEP1_32(
        pointer, builder.CreateIntrinsic(pointer, Intrinsic::addressofreturnaddress, {}), 1);
  if (target.isAArch64())
    return builder.CreateIntrinsic(pointer, Intrinsic::sponentry, {});
  return builder.CreateIntrinsic(pointer, Intrinsic::eh_dwarf_cfa, {builder.getInt32(0)});
}

bool mayCallHooks(const Function &function) {
  // A resolver runs before the hooks are bound.
  return !function.isDeclarationForLinker() && function.getSubprogram() &&
         !function.hasFnAttribute(Attribute::Naked) &&
         none_of(function.users(), [](const User *user) { return isa<GlobalIFunc>(user); });
}

Function &declareHook(Module &module, Hook hook) {
  const HookInfo &info = hookTable[static_cast<unsigned>(hook)];
  const StringRef name = info.name;
  if (Function *known = module.getFunction(name))
    return *known;
  Function *function = Function::Create(typeOf(info, module.getContext()),
                                        GlobalValue::ExternalLinkage, name, module);
  if (const Triple target(module.getTargetTriple());
      is_contained({Hook::EnterSaving, Hook::EnterOrSleep, Hook::BranchOrSleep}, hook) &&
      (target.getArch() == Triple::x86_64 || target.isAArch64()))
    function->setCallingConv(CallingConv::PreserveMost);
  if (hook >= Hook::EnterOrSleep)
    function->setOnlyAccessesInaccessibleMemOrArgMem();
  else
    function->setOnlyAccessesInaccessibleMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->addFnAttr("call-inline-cost", "0");
  return *function;
}

void defineHooks(Module &module) {
  for (const HookInfo &info : hookTable)
    if (Function *hook = module.getFunction(info.name); hook && hook->isDeclaration())
      define(*hook);
}

} // namespace mpilint
