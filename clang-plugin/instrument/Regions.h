// The part of a function that each branch decides on, as the source has it.
//
// Clang sends all ways out of a scope through one block of cleanups, and all operands of `&&`
// through one test. In this graph such a block has a node for each way through it, so that paths
// which only seem to meet stay apart. Error exits are cut off.
#pragma once

#include "clang-plugin/ir/PostDominators.h"

#include <array>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace llvm {
class BasicBlock;
class BranchInst;
class Function;
class Value;
} // namespace llvm

namespace mpilint {

/// A truth value without the conversions and negations around it.
struct Peeled {
  llvm::Value *value = nullptr;
  bool isNegated = false;
};
Peeled peel(llvm::Value *condition);

class Regions {
public:
  struct Side {
    std::vector<llvm::BasicBlock *> certain; ///< In their order.
    std::vector<llvm::BasicBlock *> possible;
    bool fails = false;
    bool repeats = false;
  };

  struct Fork {
    llvm::BranchInst *branch = nullptr;
    std::array<Side, 2> sides;        ///< If false, and if true.
    llvm::BasicBlock *join = nullptr; ///< Null for the function's end.

    bool decidesOn(const llvm::BasicBlock &block) const;
  };

  Regions(llvm::Function &function, llvm::function_ref<bool(const llvm::BasicBlock &)> isErrorExit);

  /// The branches with two ways, outside error paths.
  std::vector<llvm::BranchInst *> branches() const;
  Fork forkAt(llvm::BranchInst &branch) const;
  Side body() const;
  /// Whether it is such a branch, and neither way is an error exit.
  bool splits(const llvm::BranchInst &branch) const;
  bool returns() const { return returns_; }

private:
  static constexpr std::uint32_t exit = 0;
  static constexpr std::uint32_t entry = 1;

  void expand(llvm::Function &function,
              llvm::function_ref<bool(const llvm::BasicBlock &)> isErrorExit);
  void findErrors(llvm::function_ref<bool(const llvm::BasicBlock &)> isErrorExit);
  Side sideFrom(std::uint32_t start, std::uint32_t fork, std::uint32_t join) const;

  std::vector<llvm::BasicBlock *> blocks_{nullptr}; ///< Of each node.
  std::vector<Successors> next_{Successors()};
  std::vector<Successors> kept_; ///< Without the edges into error paths.
  std::vector<bool> fails_;
  std::vector<std::uint32_t> postDominator_;
  llvm::DenseMap<const llvm::BranchInst *, std::uint32_t> forks_;
  bool returns_ = false;
};

} // namespace mpilint
