// The control flow of one function before optimisation: its error paths, and what guards each
// block.
#include "clang-plugin/instrument/Flow.h"

#include "clang-plugin/ir/PostDominators.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace mpilint {
namespace {

const StoreInst *lastStoreTo(const Value &slot, const BasicBlock &block) {
  for (const Instruction &instruction : reverse(block))
    if (const auto *store = dyn_cast<StoreInst>(&instruction))
      if (store->getPointerOperand() == &slot)
        return store;
  return nullptr;
}

} // namespace

bool isCleanupSlot(const Instruction &slot) {
  return isa<AllocaInst>(slot) && all_of(slot.users(), [](const User *user) {
           if (const auto *store = dyn_cast<StoreInst>(user))
             return isa<ConstantInt>(store->getValueOperand());
           return isa<LoadInst>(user) && user->hasOneUser() && isa<SwitchInst>(*user->user_begin());
         });
}

bool beginsCatch(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->getCalledOperand()->getName() == "__cxa_begin_catch";
}

bool callsAbort(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->getCalledOperand()->getName() == "MPI_Abort";
}

DenseSet<const BasicBlock *> findErrorBlocks(const Function &function, Aborts aborts) {
  const auto ends = [&](const BasicBlock &block) {
    return aborts == Aborts::End && any_of(block, callsAbort);
  };
  DenseSet<const BasicBlock *> errors;
  SmallVector<const BasicBlock *> returning;
  for (const BasicBlock &block : function) {
    if (isa<ReturnInst>(block.getTerminator()) && !ends(block))
      returning.push_back(&block);
    else
      errors.insert(&block);
  }
  while (!returning.empty()) {
    const BasicBlock *block = returning.pop_back_val();
    if (block->isEHPad())
      continue;
    for (const BasicBlock *predecessor : predecessors(block))
      if (!ends(*predecessor) && errors.erase(predecessor))
        returning.push_back(predecessor);
  }
  if (errors.contains(&function.getEntryBlock()))
    errors.clear();
  return errors;
}

DenseSet<const BasicBlock *> findUnwindBlocks(const DenseSet<const BasicBlock *> &errorBlocks) {
  SmallVector<const BasicBlock *> pending;
  copy_if(errorBlocks, std::back_inserter(pending), std::mem_fn(&BasicBlock::isEHPad));
  DenseSet<const BasicBlock *> unwinding;
  while (!pending.empty()) {
    const BasicBlock *block = pending.pop_back_val();
    if (errorBlocks.contains(block) && none_of(*block, beginsCatch) &&
        unwinding.insert(block).second)
      append_range(pending, successors(block));
  }
  return unwinding;
}

Flow::Flow(Function &function)
    : errorBlocks_(findErrorBlocks(function, Aborts::End)),
      unwindBlocks_(findUnwindBlocks(errorBlocks_)) {
  for (const Instruction &variable : function.getEntryBlock())
    if (isCleanupSlot(variable))
      cleanupSlots_.insert(&variable);
  for (const BasicBlock &block : function)
    if (isCleanupSwitch(*block.getTerminator()))
      findChoosers(cast<SwitchInst>(*block.getTerminator()));
  findPostDominators(function);
  for (BasicBlock &block : function) {
    Instruction *branch = block.getTerminator();
    if (branch->getNumSuccessors() < 2 || !isa<BranchInst, SwitchInst>(branch))
      continue;
    const BasicBlock *join = postDominator_.lookup(&block);
    for (unsigned i = 0; i < branch->getNumSuccessors(); ++i)
      for (const BasicBlock *guarded = branch->getSuccessor(i); guarded && guarded != join;
           guarded = postDominator_.lookup(guarded))
        dependences_[guarded].push_back({branch, i});
  }
}

bool Flow::isErrorBlock(const BasicBlock &block) const { return errorBlocks_.contains(&block); }

bool Flow::isUnwindBlock(const BasicBlock &block) const { return unwindBlocks_.contains(&block); }

bool Flow::isCleanupSwitch(const Instruction &branch) const {
  const auto *choice = dyn_cast<SwitchInst>(&branch);
  const auto *load = choice ? dyn_cast<LoadInst>(choice->getCondition()) : nullptr;
  return load && cleanupSlots_.contains(load->getPointerOperand());
}

void Flow::findChoosers(const SwitchInst &cleanup) {
  const Value &slot = *cast<LoadInst>(cleanup.getCondition())->getPointerOperand();
  SmallVector<const BasicBlock *> pending{cleanup.getParent()};
  SmallPtrSet<const BasicBlock *, 16> seen{cleanup.getParent()};
  while (!pending.empty()) {
    const BasicBlock *block = pending.pop_back_val();
    if (const StoreInst *store = lastStoreTo(slot, *block)) {
      const auto *number = dyn_cast<ConstantInt>(store->getValueOperand());
      if (number)
        choosers_[{&cleanup, cleanup.findCaseValue(number)->getSuccessorIndex()}].push_back(block);
      continue;
    }
    for (const BasicBlock *predecessor : predecessors(block))
      if (seen.insert(predecessor).second)
        pending.push_back(predecessor);
  }
}

SmallVector<BasicBlock *, 2> Flow::successors(BasicBlock &block) const {
  SmallVector<BasicBlock *, 2> kept;
  const Instruction *branch = block.getTerminator();
  const bool isCleanup = isCleanupSwitch(*branch);
  for (unsigned i = 0; i < branch->getNumSuccessors(); ++i) {
    BasicBlock *successor = branch->getSuccessor(i);
    if (!successor->isEHPad() && (isErrorBlock(block) || !isErrorBlock(*successor)) &&
        (!isCleanup || choosers_.contains({branch, i})))
      kept.push_back(successor);
  }
  return kept;
}

void Flow::findPostDominators(Function &function) {
  // The first is the exit.
  std::vector<BasicBlock *> blocks{nullptr};
  DenseMap<const BasicBlock *, std::uint32_t> number;
  for (BasicBlock &block : function) {
    number[&block] = blocks.size();
    blocks.push_back(&block);
  }
  std::vector<Successors> graph(blocks.size());
  for (std::size_t at = 1; at < blocks.size(); ++at) {
    for (const BasicBlock *successor : successors(*blocks[at]))
      graph[at].push_back(number[successor]);
    if (graph[at].empty())
      graph[at].push_back(0);
  }
  for (const auto [at, parent] : enumerate(mpilint::findPostDominators(graph, 0)))
    if (at != 0 && parent < blocks.size())
      postDominator_[blocks[at]] = blocks[parent];
}

Flow::Edges Flow::guardsOf(const BasicBlock &block) const {
  Edges guards;
  DenseSet<const BasicBlock *> seen;
  collectGuards(block, guards, seen);
  return guards;
}

void Flow::collectGuards(const BasicBlock &block, Edges &guards,
                         DenseSet<const BasicBlock *> &seen) const {
  const auto found = dependences_.find(&block);
  if (found == dependences_.end() || !seen.insert(&block).second)
    return;
  for (const Edge &edge : found->second) {
    if (isCleanupSwitch(*edge.branch)) {
      for (const BasicBlock *chooser : choosers_.lookup({edge.branch, edge.successor}))
        collectGuards(*chooser, guards, seen);
    } else if (!is_contained(guards, edge)) {
      guards.push_back(edge);
    }
  }
}

} // namespace mpilint
