// The basic blocks of a function, and which branches decide whether each one runs.
#pragma once

#include "clang-plugin/analysis/program/CallGraph.h"

#include <llvm/ADT/SmallVector.h>

#include <array>

namespace mpilint {

using BlockId = std::uint32_t;

/// One way out of a block that has two.
struct Side {
  BlockId branch = none;
  std::uint32_t index = 0;

  bool operator==(const Side &) const = default;
};

struct Block {
  /// Positions in the code.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// Where it may lead: if true or on return, and if false or on an exception.
  std::array<BlockId, 2> targets{none, none};
  /// Those of them that can be taken. The interpreter fills this in.
  std::array<BlockId, 2> successors{none, none};
  /// For the head of a loop, its last block.
  BlockId loopEnd = none;
  bool inLoop = false;
  bool reached = false;
  /// Whether only a side that fails leads here. See `Instruction::FailsIfTrue`.
  bool isFailing = false;
  /// Whether every path from here ends the job.
  bool doomed = true;
  /// Whether an exception is the only way on from here, in a function that can also return.
  bool onlyThrows = false;
  /// Where its paths meet again, leaving out those that end the job.
  BlockId join = none;
  /// The earlier branches that directly decide whether it runs.
  llvm::SmallVector<Side, 1> guards;

  bool isDeadEnd() const { return successors[0] == none && successors[1] == none; }
  bool isBranch() const { return successors[0] != none && successors[1] != none; }
};

/// Blocks are in the order of the code, so an edge to an earlier one closes a loop.
class FlowGraph {
public:
  FlowGraph(FunctionId id, const Function &function, const CallGraph &calls);

  Block &operator[](BlockId block) { return blocks_[block]; }
  const Block &operator[](BlockId block) const { return blocks_[block]; }
  BlockId size() const { return blocks_.size(); }
  /// Empty blocks: where exceptions leave, where returns leave, and where both lead.
  BlockId unwindExit() const { return size() - 3; }
  BlockId returnExit() const { return size() - 2; }
  BlockId end() const { return size() - 1; }

  /// To be called once the successors are known.
  void findGuards();
  /// The nearest sides that lead to `block`, directly or not, among the branches from `first` on.
  llvm::SmallVector<Side, 8> allGuards(BlockId block, BlockId first = 0) const;
  /// Whether ranks that take this edge may still meet the others. An abort ends the whole job, so
  /// keeping its edge would put every later collective under the error test that leads to it.
  bool isKept(BlockId from, BlockId to) const {
    return to != none && (blocks_[from].doomed || !blocks_[to].doomed);
  }

private:
  void findDoomed();
  void findThrowing();
  void findJoins();

  std::vector<Block> blocks_;
};

} // namespace mpilint
