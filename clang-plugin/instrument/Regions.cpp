// The part of a function that each branch decides on, as the source has it.
#include "clang-plugin/instrument/Regions.h"

#include "clang-plugin/instrument/Flow.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/PatternMatch.h>
#include <map>

using namespace llvm;

namespace mpilint {
namespace {

/// A block, and what is known on entering it.
struct Arrival {
  BasicBlock *block = nullptr;
  const Value *slot = nullptr; ///< The number of the way out of a scope.
  ConstantInt *way = nullptr;
  ConstantInt *truth = nullptr; ///< Of the block's phi.
  auto operator<=>(const Arrival &) const = default;
};

/// The phi of `&&` or `||`, if the block only passes it on or branches on it.
PHINode *logicalPhiOf(BasicBlock &block) {
  auto *phi = dyn_cast<PHINode>(&block.front());
  auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  if (!phi || !branch || !phi->getType()->isIntegerTy(1))
    return nullptr;
  const bool usesIt = branch->isConditional() ? peel(branch->getCondition()).value == phi
                                              : phi->getNextNode() == branch;
  return usesIt ? phi : nullptr;
}

class Expander {
public:
  explicit Expander(Function &function) {
    for (const Instruction &slot : function.getEntryBlock())
      if (isCleanupSlot(slot))
        findReaders(slot);
  }

  SmallVector<Arrival, 2> successorsOf(Arrival at) const {
    for (Instruction &instruction : *at.block)
      if (auto *store = dyn_cast<StoreInst>(&instruction);
          store && slots_.contains(store->getPointerOperand())) {
        at.slot = store->getPointerOperand();
        at.way = cast<ConstantInt>(store->getValueOperand());
      }
    SmallVector<Arrival, 2> arrivals;
    for (BasicBlock *next : possibleSuccessors(at)) {
      Arrival &arrival = arrivals.emplace_back(Arrival{next});
      if (readsLater_.contains({at.slot, next})) {
        arrival.slot = at.slot;
        arrival.way = at.way;
      }
      if (const PHINode *phi = logicalPhiOf(*next)) {
        Value *incoming = phi->getIncomingValueForBlock(at.block);
        arrival.truth = incoming == &at.block->front() ? at.truth : dyn_cast<ConstantInt>(incoming);
      }
    }
    return arrivals;
  }

private:
  void findReaders(const Instruction &slot) {
    slots_.insert(&slot);
    DenseSet<const BasicBlock *> writers;
    SmallVector<const BasicBlock *> pending;
    for (const User *user : slot.users())
      if (const BasicBlock *block = cast<Instruction>(user)->getParent(); isa<StoreInst>(user))
        writers.insert(block);
      else
        pending.push_back(block);
    while (!pending.empty())
      if (const BasicBlock *block = pending.pop_back_val();
          !writers.contains(block) && readsLater_.insert({&slot, block}).second)
        append_range(pending, predecessors(block));
  }

  static SmallVector<BasicBlock *, 2> possibleSuccessors(const Arrival &at) {
    Instruction *end = at.block->getTerminator();
    if (auto *choice = dyn_cast<SwitchInst>(end))
      if (const auto *load = dyn_cast<LoadInst>(choice->getCondition());
          load && load->getPointerOperand() == at.slot)
        return {choice->findCaseValue(at.way)->getCaseSuccessor()};
    if (auto *branch = dyn_cast<BranchInst>(end); branch && branch->isConditional() && at.truth)
      return {branch->getSuccessor(at.truth->isOne() == peel(branch->getCondition()).isNegated)};
    SmallVector<BasicBlock *, 2> all;
    copy_if(successors(at.block), std::back_inserter(all),
            [](const BasicBlock *block) { return !block->isEHPad(); });
    return all;
  }

  DenseSet<const Value *> slots_;
  DenseSet<std::pair<const Value *, const BasicBlock *>> readsLater_;
};

} // namespace

Peeled peel(Value *condition) {
  using namespace PatternMatch;
  Peeled outer{condition};
  // A number that is tested against zero is peeled only if a truth value lies within it.
  for (Peeled at = outer;;) {
    Value *inner = nullptr;
    auto *test = dyn_cast<ICmpInst>(at.value);
    if (test && test->isEquality() && match(test->getOperand(1), m_Zero()))
      at = {test->getOperand(0), at.isNegated != (test->getPredicate() == CmpInst::ICMP_EQ)};
    else if (at.value->getType()->isIntegerTy(1) && match(at.value, m_Not(m_Value(inner))))
      at = {inner, !at.isNegated};
    else if (match(at.value, m_CombineOr(m_ZExtOrSExt(m_Value(inner)),
                                         m_Intrinsic<Intrinsic::expect>(m_Value(inner)))))
      at.value = inner;
    else
      return outer;
    if (at.value->getType()->isIntegerTy(1))
      outer = at;
  }
}

Regions::Regions(Function &function, function_ref<bool(const BasicBlock &)> isErrorExit) {
  expand(function, isErrorExit);
  findErrors(isErrorExit);
  kept_.resize(next_.size());
  for (std::uint32_t node = entry; node < next_.size(); ++node) {
    copy_if(next_[node], std::back_inserter(kept_[node]),
            [&](std::uint32_t next) { return fails_[node] || !fails_[next]; });
    if (kept_[node].empty())
      kept_[node].push_back(exit);
    if (auto *branch = dyn_cast<BranchInst>(blocks_[node]->getTerminator());
        branch && next_[node].size() == 2 && !fails_[node])
      forks_.try_emplace(branch, node);
  }
  postDominator_ = findPostDominators(kept_, exit);
}

void Regions::expand(Function &function, function_ref<bool(const BasicBlock &)> isErrorExit) {
  const Expander expander(function);
  std::map<Arrival, std::uint32_t> numbers;
  std::vector<Arrival> arrivals(1);
  const auto numberOf = [&](const Arrival &arrival) {
    const auto [found, isNew] = numbers.try_emplace(arrival, arrivals.size());
    if (isNew) {
      arrivals.push_back(arrival);
      blocks_.push_back(arrival.block);
    }
    return found->second;
  };
  for (std::uint32_t node = numberOf({&function.getEntryBlock()}); node < arrivals.size(); ++node) {
    next_.emplace_back();
    if (!isErrorExit(*blocks_[node]))
      for (const Arrival &arrival : expander.successorsOf(arrivals[node]))
        next_[node].push_back(numberOf(arrival));
  }
}

void Regions::findErrors(function_ref<bool(const BasicBlock &)> isErrorExit) {
  std::vector<Successors> predecessors(next_.size());
  SmallVector<std::uint32_t> pending;
  DenseMap<const BasicBlock *, std::uint32_t> ends;
  for (std::uint32_t node = entry; node < next_.size(); ++node) {
    for (const std::uint32_t next : next_[node])
      predecessors[next].push_back(node);
    if (next_[node].empty())
      ends[blocks_[node]] = node;
    if (isa<ReturnInst>(blocks_[node]->getTerminator()) && !isErrorExit(*blocks_[node]))
      pending.push_back(node);
  }
  returns_ = !pending.empty();
  // A function that never returns, such as a `main` that calls `exit`, ends well at its last end.
  for (const BasicBlock &block : reverse(*blocks_[entry]->getParent()))
    if (pending.empty() && ends.contains(&block))
      pending.push_back(ends[&block]);
  fails_.assign(next_.size(), true);
  while (!pending.empty())
    if (const std::uint32_t node = pending.pop_back_val(); fails_[node]) {
      fails_[node] = false;
      append_range(pending, predecessors[node]);
    }
}

std::vector<BranchInst *> Regions::branches() const {
  std::vector<BranchInst *> all;
  for (BasicBlock &block : *blocks_[entry]->getParent())
    if (auto *branch = dyn_cast<BranchInst>(block.getTerminator()); forks_.contains(branch))
      all.push_back(branch);
  return all;
}

bool Regions::splits(const BranchInst &branch) const {
  return forks_.contains(&branch) && kept_[forks_.lookup(&branch)].size() == 2;
}

bool Regions::Fork::decidesOn(const BasicBlock &block) const {
  return any_of(sides, [&](const Side &side) {
    return is_contained(side.certain, &block) || is_contained(side.possible, &block);
  });
}

Regions::Fork Regions::forkAt(BranchInst &branch) const {
  const std::uint32_t node = forks_.lookup(&branch);
  for (std::uint32_t join = postDominator_[node];; join = postDominator_[join]) {
    Fork fork{&branch,
              {sideFrom(next_[node][1], node, join), sideFrom(next_[node][0], node, join)},
              blocks_[join]};
    // A hook in a block that a side also runs through would close the guard too early.
    if (join == exit || !fork.decidesOn(*fork.join))
      return fork;
  }
}

Regions::Side Regions::body() const { return sideFrom(entry, exit, exit); }

Regions::Side Regions::sideFrom(std::uint32_t start, std::uint32_t fork, std::uint32_t join) const {
  Side side;
  side.fails = fails_[start];
  DenseSet<std::uint32_t> seen{exit, join};
  SmallVector<std::uint32_t> pending;
  for (std::uint32_t node = start; node < blocks_.size() && seen.insert(node).second;
       node = postDominator_[node]) {
    side.certain.push_back(blocks_[node]);
    if (node == fork) {
      side.repeats = true;
      break;
    }
    append_range(pending, kept_[node]);
  }
  while (!pending.empty()) {
    const std::uint32_t node = pending.pop_back_val();
    if (!seen.insert(node).second)
      continue;
    side.possible.push_back(blocks_[node]);
    if (node == fork)
      side.repeats = true;
    else
      append_range(pending, kept_[node]);
  }
  return side;
}

} // namespace mpilint
