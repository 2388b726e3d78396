// The basic blocks of a function, and which branches decide whether each one runs.
#include "clang-plugin/analysis/values/FlowGraph.h"

#include "clang-plugin/ir/PostDominators.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

using Kind = Instruction::Kind;

FlowGraph::FlowGraph(FunctionId id, const Function &function, const CallGraph &calls) {
  const std::uint32_t length = function.code.size();
  std::vector<BlockId> blockAt(length + 1, none);
  blockAt[0] = 0;
  for (std::uint32_t position = 0; position < length; ++position) {
    const Instruction &instruction = function.code[position];
    if (instruction.kind < Kind::Jump &&
        !(instruction.kind == Kind::Call && calls.unwinds(id, instruction)))
      continue;
    blockAt[position + 1] = 0;
    if (instruction.jump != none)
      blockAt[instruction.jump] = 0;
    if (instruction.kind == Kind::Branch)
      blockAt[instruction.otherwise] = 0;
  }
  for (std::uint32_t position = 0; position < length; ++position) {
    if (blockAt[position] != none) {
      blockAt[position] = blocks_.size();
      blocks_.emplace_back().begin = position;
    }
    blocks_.back().end = position + 1;
  }
  blocks_.resize(blocks_.size() + 3);

  for (BlockId at = 0; at < unwindExit(); ++at) {
    Block &block = blocks_[at];
    const Instruction &last = function.code[block.end - 1];
    const auto handler = [&] {
      return !calls.unwinds(id, last) ? none
             : last.jump == none      ? unwindExit()
                                      : blockAt[last.jump];
    };
    switch (last.kind) {
    case Kind::Jump:
      block.targets[0] = blockAt[last.jump];
      break;
    case Kind::Branch:
      block.targets = {blockAt[last.jump], blockAt[last.otherwise]};
      break;
    case Kind::Return:
      block.targets[0] = returnExit();
      break;
    case Kind::Throw:
      block.targets[0] = handler();
      break;
    case Kind::Stop:
      break;
    case Kind::Call:
      block.targets = {at + 1, handler()};
      break;
    default:
      block.targets[0] = at + 1;
    }
    for (const BlockId target : block.targets)
      if (target <= at)
        blocks_[target].loopEnd = at;
  }
  blocks_[unwindExit()].targets[0] = blocks_[returnExit()].targets[0] = end();
  BlockId pastLoops = 0;
  for (BlockId at = 0; at < size(); ++at) {
    if (blocks_[at].loopEnd != none)
      pastLoops = std::max(pastLoops, blocks_[at].loopEnd + 1);
    blocks_[at].inLoop = at < pastLoops;
  }
}

void FlowGraph::findDoomed() {
  blocks_[end()].doomed = false;
  for (bool changed = true; changed;) {
    changed = false;
    for (Block &block : llvm::reverse(blocks_))
      for (const BlockId next : block.successors)
        if (block.doomed && next != none && !blocks_[next].doomed) {
          block.doomed = false;
          changed = true;
        }
  }
}

void FlowGraph::findJoins() {
  std::vector<Successors> graph(size());
  for (BlockId at = 0; at < end(); ++at) {
    for (const BlockId next : blocks_[at].successors)
      if (isKept(at, next))
        graph[at].push_back(next);
    if (blocks_[at].reached && blocks_[at].isDeadEnd())
      graph[at].push_back(end());
  }
  for (const auto [at, join] : llvm::enumerate(findPostDominators(graph, end())))
    blocks_[at].join = join;
}

void FlowGraph::findThrowing() {
  if (!blocks_[returnExit()].reached)
    return;
  std::vector<bool> returns(size());
  returns[returnExit()] = true;
  for (bool changed = true; std::exchange(changed, false);)
    for (BlockId at = returnExit(); at-- > 0;)
      for (const BlockId next : blocks_[at].successors)
        if (!returns[at] && next != none && returns[next])
          returns[at] = changed = true;
  for (BlockId at = 0; at < returnExit(); ++at)
    blocks_[at].onlyThrows = !returns[at] && !blocks_[at].doomed;
}

void FlowGraph::findGuards() {
  // Only a block that many `goto`s reach has more.
  constexpr std::size_t maxGuards = 16;
  findDoomed();
  findThrowing();
  findJoins();
  for (BlockId at = end(); at-- > 0;) {
    const Block &branch = blocks_[at];
    if (!branch.isBranch())
      continue;
    for (const std::uint32_t index : {0U, 1U}) {
      const BlockId stop = isKept(at, branch.successors[index]) ? branch.join : end();
      for (BlockId under = branch.successors[index];
           under != stop && under != none && under != end() && under > at &&
           blocks_[under].guards.size() < maxGuards;
           under = blocks_[under].join)
        blocks_[under].guards.push_back({at, index});
    }
  }
}

llvm::SmallVector<Side, 8> FlowGraph::allGuards(BlockId block, BlockId first) const {
  constexpr std::size_t maxGuards = 48;
  llvm::SmallVector<Side, 8> sides;
  for (std::size_t next = 0;; block = sides[next++].branch) {
    for (const Side side : blocks_[block].guards)
      if (side.branch >= first && !llvm::is_contained(sides, side))
        sides.push_back(side);
    if (next == sides.size() || sides.size() >= maxGuards)
      return sides;
  }
}

} // namespace mpilint
