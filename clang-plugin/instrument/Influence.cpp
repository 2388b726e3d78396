// How a branch bears on a collective that it does not guard.
#include "clang-plugin/instrument/Influence.h"

#include "clang-plugin/instrument/Reach.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace mpilint {
namespace {

/// Equal for all addresses of one variable, and of one field in any object. Empty for others.
std::string nameOfStorage(const Value &address) {
  if (isa<GlobalVariable>(address))
    return address.getName().str();
  if (isa<AllocaInst>(address))
    return std::to_string(reinterpret_cast<std::uintptr_t>(&address));
  const auto *field = dyn_cast<GEPOperator>(&address);
  const auto *type = field ? dyn_cast<StructType>(field->getSourceElementType()) : nullptr;
  if (!type || !type->hasName() || field->getNumIndices() != 2)
    return "";
  // "class.Problem.12": the number tells apart types of one name within a unit.
  const StringRef name = type->getName().split('.').second.split('.').first;
  return (name + "." +
          Twine(cast<Constant>(field->getOperand(2))->getUniqueInteger().getZExtValue()))
      .str();
}

FlagTag tagOf(const Value &address, const Type &type) {
  const bool mayBeFlag = (type.isIntegerTy(8) || type.isIntegerTy(32)) && !isa<AllocaInst>(address);
  const std::string name = mayBeFlag ? nameOfStorage(address) : "";
  return name.empty() ? 0 : static_cast<FlagTag>(xxh3_64bits(name)) | 1;
}

const Function *ownCallee(const Value &value) {
  const auto *call = dyn_cast<CallBase>(&value);
  const Function *callee = call ? calleeOf(*call) : nullptr;
  return callee && !callee->isDeclaration() && !isStandardName(callee->getName()) ? callee
                                                                                  : nullptr;
}

FlagTag flagStoredBy(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  const auto *value = store ? dyn_cast<ConstantInt>(store->getValueOperand()) : nullptr;
  return value && value->isOne() ? tagOf(*store->getPointerOperand(), *value->getType()) : 0;
}

/// The values whose truth this one passes on.
SmallVector<const Value *> truthSourcesOf(const Instruction &value) {
  SmallVector<const Value *> sources;
  if (const auto *load = dyn_cast<LoadInst>(&value)) {
    if (isa<AllocaInst>(load->getPointerOperand()))
      for (const User *user : load->getPointerOperand()->users())
        if (const auto *store = dyn_cast<StoreInst>(user))
          sources.push_back(store->getValueOperand());
  } else if (const Function *getter = ownCallee(value)) {
    for (const BasicBlock &block : *getter)
      if (const auto *end = dyn_cast<ReturnInst>(block.getTerminator());
          end && end->getReturnValue())
        sources.push_back(end->getReturnValue());
  } else if (const auto *test = dyn_cast<ICmpInst>(&value)) {
    if (const auto *bound = dyn_cast<ConstantInt>(test->getOperand(1));
        bound && test->isEquality() && bound->getValue().ule(1))
      sources.push_back(test->getOperand(0));
  } else if (isa<CastInst, PHINode>(value) || value.isBitwiseLogicOp()) {
    append_range(sources, value.operands());
  }
  return sources;
}

} // namespace

DenseSet<const Instruction *> findArgumentChoices(ArrayRef<CallBase *> calls, const Flow &flow) {
  DenseSet<const Instruction *> choices;
  if (calls.empty())
    return choices;
  StringMap<SmallVector<const StoreInst *, 2>> stores;
  for (const Instruction &instruction : instructions(*calls.front()->getFunction()))
    if (const auto *store = dyn_cast<StoreInst>(&instruction);
        store && store->getValueOperand()->getType()->isIntegerTy())
      stores[nameOfStorage(*store->getPointerOperand())].push_back(store);
  stores.erase("");

  SmallVector<const Value *> pending;
  for (const CallBase *call : calls)
    append_range(pending, call->args());
  SmallPtrSet<const Value *, 16> seen;
  const auto addChoice = [&](const Value *value, const BasicBlock &where, const BasicBlock &use) {
    pending.push_back(value);
    const Flow::Edges common = flow.guardsOf(use);
    for (const Flow::Edge &edge : flow.guardsOf(where))
      if (!is_contained(common, edge))
        choices.insert(edge.branch);
  };
  while (!pending.empty()) {
    const auto *value = dyn_cast<Instruction>(pending.pop_back_val());
    if (!value || !value->getType()->isIntegerTy() || !seen.insert(value).second)
      continue;
    if (const auto *load = dyn_cast<LoadInst>(value)) {
      const auto writers = stores.lookup(nameOfStorage(*load->getPointerOperand()));
      // A local that is set in one place has nothing to choose from.
      const bool isSole = writers.size() == 1 && isa<AllocaInst>(load->getPointerOperand());
      for (const StoreInst *store : writers)
        addChoice(store->getValueOperand(), *store->getParent(),
                  isSole ? *store->getParent() : *load->getParent());
    } else if (const auto *phi = dyn_cast<PHINode>(value)) {
      for (const Use &incoming : phi->incoming_values())
        addChoice(incoming, *phi->getIncomingBlock(incoming), *phi->getParent());
    } else if (const auto *select = dyn_cast<SelectInst>(value)) {
      choices.insert(select);
      pending.append({select->getTrueValue(), select->getFalseValue()});
    } else if (isa<CastInst, BinaryOperator>(value)) {
      append_range(pending, value->operands());
    }
  }
  return choices;
}

FlagTag flagReadBy(const Value &condition) {
  constexpr std::size_t mostValues = 32;
  SmallVector<const Value *> found{&condition};
  for (std::size_t i = 0; i < std::min(found.size(), mostValues); ++i) {
    const auto *value = dyn_cast<Instruction>(found[i]);
    if (!value)
      continue;
    if (const auto *load = dyn_cast<LoadInst>(value))
      if (const FlagTag tag = tagOf(*load->getPointerOperand(), *load->getType()))
        return tag;
    for (const Value *source : truthSourcesOf(*value))
      if (!is_contained(found, source))
        found.push_back(source);
  }
  return 0;
}

FlagTag flagSetIn(const BasicBlock &block) {
  for (const Instruction &instruction : block) {
    if (const FlagTag tag = flagStoredBy(instruction))
      return tag;
    if (const Function *setter = ownCallee(instruction); setter && setter->size() == 1)
      for (const Instruction &inner : setter->front())
        if (const FlagTag tag = flagStoredBy(inner))
          return tag;
  }
  return 0;
}

} // namespace mpilint
