// The control flow of one function before optimisation: its error paths, and what guards each
// block.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class SwitchInst;
class Value;
} // namespace llvm

namespace mpilint {

/// Whether it holds the number of the way out of a scope. A variable of the source that is used
/// only in that way can be treated alike.
bool isCleanupSlot(const llvm::Instruction &slot);

bool beginsCatch(const llvm::Instruction &instruction);

bool callsAbort(const llvm::Instruction &instruction);

/// MPI_Abort is not declared as never returning.
enum class Aborts : std::uint8_t { Return, End };

/// The blocks from which the function cannot return, except by catching an exception. Empty if it
/// never returns at all, since its ordinary work is then among them.
llvm::DenseSet<const llvm::BasicBlock *> findErrorBlocks(const llvm::Function &function,
                                                         Aborts aborts);

/// The error blocks that only run destructors while an exception passes through. A call there needs
/// no site of its own: the frame still names the call that threw.
llvm::DenseSet<const llvm::BasicBlock *>
findUnwindBlocks(const llvm::DenseSet<const llvm::BasicBlock *> &errorBlocks);

/// Control dependence. Error paths guard only their own blocks: a rank that fails an assertion is
/// not the one that makes the next call.
class Flow {
public:
  struct Edge {
    llvm::Instruction *branch = nullptr;
    unsigned successor = 0;
    bool operator==(const Edge &) const = default;
  };
  using Edges = llvm::SmallVector<Edge, 2>;

  explicit Flow(llvm::Function &function);

  /// The branches of the source on which the block depends directly.
  [[nodiscard]] Edges guardsOf(const llvm::BasicBlock &block) const;
  [[nodiscard]] bool isErrorBlock(const llvm::BasicBlock &block) const;
  [[nodiscard]] bool isUnwindBlock(const llvm::BasicBlock &block) const;

  /// Clang leaves a scope by storing a number, running the scope's cleanups and switching on it.
  [[nodiscard]] bool isCleanupSwitch(const llvm::Instruction &branch) const;

private:
  [[nodiscard]] llvm::SmallVector<llvm::BasicBlock *, 2> successors(llvm::BasicBlock &block) const;
  void findChoosers(const llvm::SwitchInst &cleanup);
  void findPostDominators(llvm::Function &function);
  void collectGuards(const llvm::BasicBlock &block, Edges &guards,
                     llvm::DenseSet<const llvm::BasicBlock *> &seen) const;

  llvm::DenseSet<const llvm::BasicBlock *> errorBlocks_;
  llvm::DenseSet<const llvm::BasicBlock *> unwindBlocks_;
  llvm::DenseSet<const llvm::Value *> cleanupSlots_;
  llvm::DenseMap<const llvm::BasicBlock *, llvm::BasicBlock *> postDominator_; ///< Null: the exit.
  llvm::DenseMap<const llvm::BasicBlock *, Edges> dependences_;
  /// For each edge out of a cleanup switch, the blocks whose stored number picks it.
  llvm::DenseMap<std::pair<const llvm::Instruction *, unsigned>,
                 llvm::SmallVector<const llvm::BasicBlock *, 2>>
      choosers_;
};

} // namespace mpilint
