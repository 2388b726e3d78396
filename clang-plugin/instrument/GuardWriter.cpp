// Collects a unit's guard table, and the hooks that run only while a flag in memory is set.
#include "clang-plugin/instrument/GuardWriter.h"

#include "clang-plugin/instrument/Reach.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace mpilint {

GuardWriter::GuardWriter(Module &module, const SourceFacts &facts) : module(module), facts(facts) {
  textIndex("");
}

std::uint32_t GuardWriter::textIndex(StringRef text) {
  const auto [entry, isNew] = texts_.try_emplace(text, table.texts.size());
  if (isNew)
    table.texts.emplace_back(text);
  return entry->second;
}

std::uint32_t GuardWriter::nextId(const Function &function, const DILocation &place) {
  const unsigned ordinal = idsOnLine_[{&function, place.getLine()}]++;
  const std::string identity = (function.getName() + sys::path::filename(place.getFilename()) +
                                Twine(place.getLine()) + ":" + Twine(ordinal))
                                   .str();
  return std::max<std::uint32_t>(xxh3_64bits(identity), 2);
}

SourceFacts::Callee GuardWriter::factsOfCallee(const CallBase &call) const {
  const Function *callee = calleeOf(call);
  return callee ? facts.callees.lookup(callee->getName()) : SourceFacts::Callee();
}

Constant *GuardWriter::askers() {
  Type *count = Type::getInt32Ty(module.getContext());
  auto *variable = cast<GlobalVariable>(module.getOrInsertGlobal(askersName, count));
  if (variable->isDeclaration()) {
    variable->setInitializer(Constant::getNullValue(count));
    variable->setLinkage(GlobalValue::WeakAnyLinkage);
    variable->setComdat(module.getOrInsertComdat(askersName));
    variable->setDSOLocal(false);
    variable->setAlignment(Align(4));
  }
  return variable;
}

void GuardWriter::callHook(IRBuilderBase &builder, Value *condition, Hook hook,
                           ArrayRef<Value *> arguments) {
  CallInst *call = builder.CreateCall(&declareHook(module, hook), arguments);
  if (condition)
    conditional_.emplace_back(condition, call);
}

Value *GuardWriter::isSet(IRBuilderBase &builder, Type *type, Value *flag) {
  LoadInst *load = builder.CreateLoad(type, flag);
  load->setAtomic(AtomicOrdering::Unordered);
  load->setNoSanitizeMetadata();
  return builder.CreateIsNotNull(load);
}

void GuardWriter::splitBlocks() {
  MDNode *seldom = MDBuilder(module.getContext()).createBranchWeights(1, 1 << 20);
  for (const auto &[condition, call] : std::exchange(conditional_, {})) {
    Instruction *end = SplitBlockAndInsertIfThen(condition, call, false, seldom);
    call->moveBefore(*end->getParent(), end->getIterator());
  }
}

std::string pathOf(const DIScope &scope) {
  SmallString<128> path;
  if (!sys::path::is_absolute(scope.getFilename()))
    path = scope.getDirectory();
  sys::path::append(path, scope.getFilename());
  sys::path::remove_dots(path, true);
  return std::string(path);
}

SourceFacts::Spot lineOf(const DILocation &place) { return {place.getFilename(), place.getLine()}; }

} // namespace mpilint
