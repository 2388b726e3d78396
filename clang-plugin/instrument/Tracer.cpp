// Follows a truth value back to the comparison that gave it.
#include "clang-plugin/instrument/Tracer.h"

#include "clang-plugin/instrument/Reach.h"
#include "clang-plugin/versions/Versions.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace mpilint {
namespace {

using Order = GuardTable::Comparison::Order;
using Test = SourceFacts::Test;

unsigned ordersOf(const CmpInst &compare) {
  const CmpInst::Predicate predicate = compare.getPredicate();
  if (compare.isFPPredicate())
    return ((predicate & CmpInst::FCMP_OLT) != 0 ? Order::Less : 0) |
           ((predicate & CmpInst::FCMP_OEQ) != 0 ? Order::Equal : 0) |
           ((predicate & CmpInst::FCMP_OGT) != 0 ? Order::Greater : 0);
  const auto holds = [&](unsigned left) {
    return ICmpInst::compare(APInt(8, left), APInt(8, 1), predicate);
  };
  return (holds(0) ? Order::Less : 0) | (holds(1) ? Order::Equal : 0) |
         (holds(2) ? Order::Greater : 0);
}

Value *withoutConversions(Value *value) {
  while (isa<ZExtInst, SExtInst, TruncInst>(value))
    value = cast<CastInst>(value)->getOperand(0);
  return value;
}

/// The value that a truth value or a stored flag was made from.
Value *sourceOf(Value *truth) {
  for (Value *before = nullptr; truth != std::exchange(before, truth);)
    truth = withoutConversions(peel(truth).value);
  return truth;
}

/// The integer that it tests against zero, which may be a flag.
Value *numberTestedBy(Value *value) {
  const auto *test = dyn_cast<ICmpInst>(value);
  const auto *bound = test ? dyn_cast<ConstantInt>(test->getOperand(1)) : nullptr;
  return bound && bound->isZero() && test->isEquality() ? test->getOperand(0) : nullptr;
}

/// A local variable of integer type whose address goes nowhere, if that is what it reads.
AllocaInst *plainVariableReadBy(Value *value) {
  auto *load = dyn_cast<LoadInst>(value);
  auto *variable = load ? dyn_cast<AllocaInst>(load->getPointerOperand()) : nullptr;
  return variable && load->getType()->isIntegerTy() && isAllocaPromotable(variable) ? variable
                                                                                    : nullptr;
}

SmallVector<StoreInst *> storesTo(AllocaInst &variable) {
  SmallVector<StoreInst *> stores;
  for (User *user : variable.users())
    if (auto *store = dyn_cast<StoreInst>(user))
      stores.push_back(store);
  return stores;
}

bool storesTruth(const StoreInst *store) {
  const auto *constant = dyn_cast<ConstantInt>(store->getValueOperand());
  return constant && constant->getValue().ule(1);
}

StructType *comparedType(LLVMContext &context) {
  return StructType::get(Type::getInt32Ty(context), Type::getInt64Ty(context),
                         Type::getInt64Ty(context));
}

Tracer::Trace loadCompared(IRBuilderBase &builder, AllocaInst &compared) {
  auto *type = cast<StructType>(compared.getAllocatedType());
  Tracer::Trace trace{};
  for (unsigned i = 0; i < trace.size(); ++i)
    trace[i] =
        builder.CreateLoad(type->getElementType(i), builder.CreateStructGEP(type, &compared, i));
  return trace;
}

void storeCompared(IRBuilderBase &builder, const Tracer::Trace &trace, AllocaInst &compared) {
  for (unsigned i = 0; i < trace.size(); ++i)
    builder.CreateStore(trace[i],
                        builder.CreateStructGEP(compared.getAllocatedType(), &compared, i));
}

Tracer::Trace choose(IRBuilderBase &builder, Value *condition, Tracer::Trace first,
                     const Tracer::Trace &second) {
  for (unsigned i = 0; i < first.size(); ++i)
    first[i] = builder.CreateSelect(condition, first[i], second[i]);
  return first;
}

/// The branch of an earlier operand of `&&` or `||`, if the edge cuts the evaluation short.
BranchInst *shortCircuitOn(const PHINode &phi, unsigned edge) {
  auto *branch = dyn_cast<BranchInst>(phi.getIncomingBlock(edge)->getTerminator());
  return branch && branch->isConditional() && isa<ConstantInt>(phi.getIncomingValue(edge))
             ? branch
             : nullptr;
}

} // namespace

SmallVector<const Test *, 2> Tracer::testsAt(const Instruction &instruction) const {
  SmallVector<const Test *, 2> fitting;
  const DILocation *place = instruction.getDebugLoc();
  const auto &all = writer_.facts.tests;
  const auto found =
      place ? all.find({place->getFilename(), place->getLine(), place->getColumn()}) : all.end();
  if (found == all.end())
    return fitting;
  const auto *compare = dyn_cast<CmpInst>(&instruction);
  const auto *bound = compare ? dyn_cast<ConstantInt>(compare->getOperand(1)) : nullptr;
  for (const Test &test : found->second)
    if (!compare || (test.orders == ordersOf(*compare) &&
                     (!bound || test.bound == bound->getValue().trySExtValue())))
      fitting.push_back(&test);
  return fitting;
}

const Test *Tracer::testAt(const Instruction &instruction) const {
  const auto tests = testsAt(instruction);
  // The instances of a template differ in their types alone.
  const auto isAlike = [&](const Test *test) {
    return test->left == tests[0]->left && test->right == tests[0]->right;
  };
  return !tests.empty() && all_of(tests, isAlike) ? tests[0] : nullptr;
}

bool Tracer::isExempt(const Instruction &instruction) const {
  const auto tests = testsAt(instruction);
  return !instruction.getDebugLoc() ||
         (!tests.empty() && all_of(tests, std::mem_fn(&Test::isExempt)));
}

bool Tracer::comparesNumbers(const Instruction &instruction) const {
  if (!isa<CmpInst, CallBase>(instruction) || isExempt(instruction))
    return false;
  const Test *test = testAt(instruction);
  const bool comparesPositions = test && test->elementBytes != 0;
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    const SourceFacts::Callee callee = writer_.factsOfCallee(*call);
    return callee.tellsIfEmpty || (callee.comparesIterators && comparesPositions);
  }
  const Type *type = instruction.getOperand(0)->getType();
  return type->isPointerTy()
             ? comparesPositions
             : type->isFloatingPointTy() || (type->isIntegerTy() && type->getIntegerBitWidth() > 8);
}

bool Tracer::mayAnswer(const CallBase &call, bool throughNumbers) const {
  const Function *callee = calleeOf(call);
  const auto *invoke = dyn_cast<InvokeInst>(&call);
  const Type *type = call.getType();
  return (type->isIntegerTy(1) || (throughNumbers && type->isIntegerTy(32))) &&
         !call.isInlineAsm() && !call.isMustTailCall() && !callsMpiDirectly(call) &&
         (!invoke || invoke->getNormalDest()->getSinglePredecessor()) &&
         (!callee || !(callee->isIntrinsic() || isLibraryName(*callee))) &&
         !writer_.factsOfCallee(call).isUniform;
}

/// As in `if (n == 0) return true;`: the branch that picks a flag's constant.
BranchInst *Tracer::deciderOf(StoreInst &store) const {
  auto &variable = *cast<AllocaInst>(store.getPointerOperand());
  BasicBlock *before = store.getParent()->getSinglePredecessor();
  auto *branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
  const bool isFlag = variable.getAllocatedType()->getIntegerBitWidth() <= 8 ||
                      all_of(storesTo(variable), storesTruth);
  return branch && regions_.splits(*branch) && storesTruth(&store) && isFlag ? branch : nullptr;
}

bool Tracer::hasComparison(Value *truth, bool throughNumbers) const {
  Search search{throughNumbers};
  return finds(truth, search);
}

bool Tracer::finds(Value *truth, Search &search) const {
  auto *source = dyn_cast<Instruction>(sourceOf(truth));
  if (!source || !search.seen.insert(source).second)
    return false;
  if (comparesNumbers(*source))
    return true;
  if (Value *number = numberTestedBy(source))
    return !isExempt(*source) && finds(number, search);
  if (const auto *call = dyn_cast<CallBase>(source))
    return mayAnswer(*call, search.throughNumbers);
  if (auto *phi = dyn_cast<PHINode>(source); phi && phi->getType()->isIntegerTy(1))
    return any_of(seq(0U, phi->getNumIncomingValues()), [&](unsigned edge) {
      const BranchInst *branch = shortCircuitOn(*phi, edge);
      return finds(branch ? branch->getCondition() : phi->getIncomingValue(edge), search);
    });
  AllocaInst *variable = plainVariableReadBy(source);
  return variable && search.seen.insert(variable).second &&
         any_of(storesTo(*variable), [&](StoreInst *store) {
           const BranchInst *decider = deciderOf(*store);
           return finds(decider ? decider->getCondition() : store->getValueOperand(), search);
         });
}

Tracer::Trace Tracer::nothing() const {
  IRBuilder<> builder(function_.getContext());
  return {builder.getInt32(0), builder.getInt64(0), builder.getInt64(0)};
}

Tracer::Trace Tracer::trace(Value *truth, Value *guard) {
  if (!hasComparison(truth))
    return nothing();
  auto &source = *cast<Instruction>(sourceOf(truth));
  if (const auto known = traces_.find(&source); known != traces_.end())
    return known->second;
  Trace found = nothing();
  if (Value *number = numberTestedBy(&source); number && hasComparison(number)) {
    found = trace(number, guard);
    if (comparesNumbers(source)) {
      const Trace own = traceComparison(source);
      IRBuilder<> builder(&source);
      found = choose(builder, builder.CreateIsNotNull(found[0]), found, own);
    }
  } else if (comparesNumbers(source)) {
    found = traceComparison(source);
  } else if (auto *call = dyn_cast<CallBase>(&source)) {
    found = traceCall(*call, guard);
  } else if (auto *phi = dyn_cast<PHINode>(&source)) {
    found = traceLogical(*phi, guard);
  } else {
    found = traceVariable(cast<LoadInst>(source), guard);
  }
  return traces_[&source] = found;
}

Tracer::Trace Tracer::traceComparison(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  const Test *known = testAt(instruction);
  const Test test = known ? *known : Test();
  const DILocation &place = *instruction.getDebugLoc();
  GuardTable::Comparison entry{writer_.nextId(function_, place) & ~1U,
                               test.orders,
                               test.isUnsigned,
                               std::max(test.elementBytes, 1U),
                               writer_.textIndex(test.left),
                               writer_.textIndex(test.right),
                               writer_.textIndex(pathOf(*place.getScope())),
                               place.getLine()};
  Type *word = builder.getInt64Ty();
  Value *left = instruction.getOperand(0);
  Value *right = builder.getInt64(0);
  const auto wordAt = [&](Value *object, unsigned offset) {
    const DataLayout &layout = function_.getParent()->getDataLayout();
    Value *address = builder.CreateConstGEP1_32(builder.getInt8Ty(), object, offset);
    return builder.CreateZExt(builder.CreateLoad(builder.getIntPtrTy(layout), address), word);
  };
  const auto *compare = dyn_cast<CmpInst>(&instruction);
  if (compare)
    entry.orders = ordersOf(*compare);
  if (const auto size = compare ? std::nullopt
                                : writer_.factsOfCallee(cast<CallBase>(instruction)).tellsIfEmpty) {
    Value *object = std::exchange(left, wordAt(left, size->offset));
    if (size->beginOffset)
      left = builder.CreateSub(left, wordAt(object, *size->beginOffset));
    entry.orders = Order::Equal;
    entry.unit = size->elementBytes;
  } else if (left->getType()->isPointerTy()) {
    const auto addressIn = [&](Value *operand) {
      return compare ? builder.CreatePtrToInt(operand, word) : wordAt(operand, 0);
    };
    Value *begin = addressIn(left);
    left = builder.CreateSub(addressIn(instruction.getOperand(1)), begin);
    entry.orders = GuardTable::Comparison::mirrored(entry.orders);
    entry.isUnsigned = false;
  } else {
    entry.id |= compare->isFPPredicate();
    entry.isUnsigned = compare->isUnsigned() || (compare->isEquality() && test.isUnsigned);
    const auto bitsOf = [&](Value *number) {
      return compare->isFPPredicate()
                 ? builder.CreateBitCast(builder.CreateFPCast(number, builder.getDoubleTy()), word)
                 : builder.CreateIntCast(number, word, !entry.isUnsigned);
    };
    left = bitsOf(left);
    right = bitsOf(instruction.getOperand(1));
  }
  writer_.table.comparisons.push_back(entry);
  return {builder.getInt32(entry.id), left, right};
}

AllocaInst *Tracer::newCompared() {
  IRBuilder<> builder(&function_.getEntryBlock(), function_.getEntryBlock().begin());
  return builder.CreateAlloca(comparedType(function_.getContext()));
}

Tracer::Trace Tracer::traceCall(CallBase &call, Value *guard) {
  IRBuilder<> builder(&call);
  Value *askers = writer_.askers();
  Value *isAsking = nullptr;
  if (guard) {
    isAsking = GuardWriter::isSet(builder, builder.getInt8Ty(), guard);
    writer_.callHook(builder, isAsking, Hook::Ask, {askers});
  }
  AllocaInst *answer = newCompared();
  builder.SetInsertPoint(versions::pointAfter(call));
  storeCompared(builder, nothing(), *answer);
  writer_.callHook(builder,
                   guard ? isAsking : GuardWriter::isSet(builder, builder.getInt32Ty(), askers),
                   Hook::Fetch,
                   {guard ? askers : ConstantPointerNull::get(builder.getPtrTy()),
                    call.getCalledOperand(), answer});
  return loadCompared(builder, *answer);
}

/// The last comparison that would change the result: not one that cut the evaluation short.
Tracer::Trace Tracer::traceLogical(PHINode &phi, Value *guard) {
  AllocaInst &earlier = *newCompared();
  IRBuilder<> builder(earlier.getContext());
  builder.SetInsertPointPastAllocas(&function_);
  storeCompared(builder, nothing(), earlier);
  Value *ifCutShort = &phi;
  SmallVector<Trace> incoming;
  for (unsigned edge = 0; edge < phi.getNumIncomingValues(); ++edge) {
    incoming.push_back(trace(phi.getIncomingValue(edge), guard));
    BranchInst *branch = shortCircuitOn(phi, edge);
    if (!branch || !hasComparison(branch->getCondition()))
      continue;
    const Trace passed = trace(branch->getCondition(), guard);
    builder.SetInsertPoint(branch);
    storeCompared(builder, passed, earlier);
    ifCutShort = phi.getIncomingValue(edge);
  }
  builder.SetInsertPoint(phi.getParent(), versions::firstAfterPhis(*phi.getParent()));
  Trace last = nothing();
  for (unsigned i = 0; i < last.size(); ++i) {
    PHINode *part = builder.CreatePHI(last[i]->getType(), incoming.size());
    for (unsigned edge = 0; edge < incoming.size(); ++edge)
      part->addIncoming(incoming[edge][i], phi.getIncomingBlock(edge));
    last[i] = part;
  }
  Value *takesEarlier =
      builder.CreateAnd(builder.CreateIsNull(last[0]), builder.CreateICmpNE(&phi, ifCutShort));
  const Trace found = choose(builder, takesEarlier, loadCompared(builder, earlier), last);
  storeCompared(builder, nothing(), earlier);
  return found;
}

Tracer::Trace Tracer::traceVariable(LoadInst &load, Value *guard) {
  AllocaInst &variable = *plainVariableReadBy(&load);
  const bool isNew = !shadows_.contains(&variable);
  AllocaInst &shadow = isNew ? *(shadows_[&variable] = newCompared()) : *shadows_[&variable];
  IRBuilder<> builder(&load);
  // Set now, since the variable may be computed from itself.
  const Trace loaded = traces_[&load] = loadCompared(builder, shadow);
  if (!isNew)
    return loaded;
  for (StoreInst *store : storesTo(variable)) {
    BranchInst *decider = deciderOf(*store);
    const Trace stored = trace(decider ? decider->getCondition() : store->getValueOperand(), guard);
    builder.SetInsertPoint(decider ? static_cast<Instruction *>(decider) : store);
    storeCompared(builder, stored, shadow);
    // An earlier store in the same block may have cleared it.
    builder.SetInsertPoint(store);
    if (decider)
      storeCompared(builder, stored, shadow);
  }
  return loaded;
}

void Tracer::answerCallers() {
  const Type *type = function_.getReturnType();
  if (!type->isIntegerTy(1) && !type->isIntegerTy(32))
    return;
  for (BasicBlock &block : function_) {
    auto *end = dyn_cast<ReturnInst>(block.getTerminator());
    if (!end || block.getTerminatingMustTailCall() || !hasComparison(end->getReturnValue(), false))
      continue;
    const Trace found = trace(end->getReturnValue(), nullptr);
    IRBuilder<> builder(end);
    writer_.callHook(builder, GuardWriter::isSet(builder, builder.getInt32Ty(), writer_.askers()),
                     Hook::Answer, {&function_, found[0], found[1], found[2]});
  }
}

} // namespace mpilint
