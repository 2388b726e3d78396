// Follows a truth value back to the comparison that gave it: through variables, `&&` and `||`,
// and the getters that return it.
#pragma once

#include "clang-plugin/instrument/GuardWriter.h"
#include "clang-plugin/instrument/Regions.h"

namespace mpilint {

class Tracer {
public:
  /// A `Compared`, as values that are at hand wherever the truth value is.
  using Trace = std::array<llvm::Value *, 3>;

  Tracer(llvm::Function &function, const Regions &regions, GuardWriter &writer)
      : function_(function), regions_(regions), writer_(writer) {}

  /// Whether `trace` may find a comparison. Calls that return an integer count only if
  /// `throughNumbers`, since most return a status.
  bool hasComparison(llvm::Value *truth, bool throughNumbers = true) const;

  /// Adds the code that keeps the comparison. Getters are asked while `guard`, the state of a
  /// guard, is awake; if it is null, only while somebody asks this function.
  Trace trace(llvm::Value *truth, llvm::Value *guard);

  /// Has the function tell a caller that asks which comparison gave its result.
  void answerCallers();

  /// What the source says of a comparison or a call; null if it says nothing, or several things.
  const SourceFacts::Test *testAt(const llvm::Instruction &instruction) const;

private:
  struct Search {
    bool throughNumbers;
    llvm::SmallPtrSet<const llvm::Value *, 8> seen{};
  };

  bool finds(llvm::Value *truth, Search &search) const;
  llvm::SmallVector<const SourceFacts::Test *, 2>
  testsAt(const llvm::Instruction &instruction) const;
  bool isExempt(const llvm::Instruction &instruction) const;
  bool comparesNumbers(const llvm::Instruction &instruction) const;
  bool mayAnswer(const llvm::CallBase &call, bool throughNumbers) const;
  llvm::BranchInst *deciderOf(llvm::StoreInst &store) const;

  Trace traceComparison(llvm::Instruction &instruction);
  Trace traceCall(llvm::CallBase &call, llvm::Value *guard);
  Trace traceLogical(llvm::PHINode &phi, llvm::Value *guard);
  Trace traceVariable(llvm::LoadInst &load, llvm::Value *guard);
  llvm::AllocaInst *newCompared();
  Trace nothing() const;

  llvm::Function &function_;
  const Regions &regions_;
  GuardWriter &writer_;
  llvm::DenseMap<const llvm::Value *, Trace> traces_;
  llvm::DenseMap<const llvm::Value *, llvm::AllocaInst *> shadows_; ///< Of variables.
};

} // namespace mpilint
