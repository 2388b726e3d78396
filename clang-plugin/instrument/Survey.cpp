// The pass before optimisation: notes each call's guards, and counts the outcomes of chosen
// branches.
#include "clang-plugin/instrument/Survey.h"

#include "clang-plugin/instrument/Flow.h"
#include "clang-plugin/instrument/Hooks.h"
#include "clang-plugin/instrument/Influence.h"
#include "clang-plugin/instrument/Reach.h"
#include "clang-plugin/instrument/Sleep.h"
#include "clang-plugin/project/Names.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <set>

using namespace llvm;

namespace mpilint {
namespace {

using Branch = SiteTable::Branch;

/// Counters for branches that are not known to matter cost size, so a unit gets only so many.
constexpr unsigned spareCountersOfMain = 16;
constexpr unsigned spareCountersOfUnit = 2;

constexpr std::size_t mostSharedSites = 16; ///< Of one line, to be searched for a match.

struct Unit {
  ReachMap reach;
  std::set<std::pair<unsigned, StringRef>> rankDependent; ///< Line and file name.
  unsigned spareCounters = 0;
};

Value *conditionOf(Instruction &instruction) {
  if (auto *branch = dyn_cast<BranchInst>(&instruction))
    return branch->isConditional() ? branch->getCondition() : nullptr;
  if (auto *choice = dyn_cast<SwitchInst>(&instruction))
    return choice->getCondition();
  auto *select = dyn_cast<SelectInst>(&instruction);
  return select && !select->getCondition()->getType()->isVectorTy() ? select->getCondition()
                                                                    : nullptr;
}

bool namedLikeRank(const Value *value) {
  return isa_and_nonnull<GlobalValue>(value) && mentionsOneOf(value->getName(), rankWords);
}

/// One unit seldom sees where the rank comes from, but it sees the names of functions and globals.
bool looksLocal(const Value &value, unsigned depth = 0) {
  if (depth > 6 || !isa<Instruction>(value))
    return namedLikeRank(&value);
  if (const auto *call = dyn_cast<CallBase>(&value))
    return namedLikeRank(calleeOf(*call));
  if (isa<AllocaInst>(value))
    return any_of(value.users(), [](const User *user) {
      const auto *store = dyn_cast<StoreInst>(user);
      const auto *call = dyn_cast<CallBase>(store ? store->getValueOperand() : user);
      return call && namedLikeRank(calleeOf(*call));
    });
  return isa<CmpInst, BinaryOperator, CastInst, LoadInst>(value) &&
         any_of(cast<User>(value).operands(),
                [&](const Use &operand) { return looksLocal(*operand, depth + 1); });
}

bool isThrow(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? calleeOf(*call) : nullptr;
  return callee && callee->getName() == "__cxa_throw";
}

FlagTag flagSetByArm(const BasicBlock &block) {
  const BasicBlock *before = block.getSinglePredecessor();
  const auto *branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
  return branch && branch->isConditional() ? flagSetIn(block) : 0;
}

class FunctionSurvey {
public:
  FunctionSurvey(Function &function, Unit &unit, Survey::Routine &routine)
      : function_(function), unit_(unit), routine_(routine), flow_(function),
        loops_(DominatorTree(function)) {
    routine.symbol = function.getName().str();
  }

  void noteCalls() {
    for (BasicBlock &block : function_) {
      const Reach least = flow_.isUnwindBlock(block) ? Reach::Likely : Reach::Unknown;
      for (Instruction &instruction : block) {
        if (isThrow(instruction))
          raiseGuards(block, Reach::Collective);
        auto *call = dyn_cast<CallBase>(&instruction);
        if (call && call->getDebugLoc() && unit_.reach.of(*call) >= least)
          noteCall(*call);
      }
    }
  }

  /// A count takes a call, which matters nowhere near a collective and much in a compute kernel.
  void countBranches(bool nearCollective) {
    SmallVector<Instruction *> branches;
    for (Instruction &instruction : instructions(function_))
      if (const Value *condition = conditionOf(instruction);
          condition && !isa<Constant>(condition) && instruction.getDebugLoc() &&
          !flow_.isCleanupSwitch(instruction))
        branches.push_back(&instruction);
    argumentChoices_ = findArgumentChoices(collectiveCalls_, flow_);
    for (Instruction *branch : branches) {
      const Reach guarded = guarded_.lookup(branch);
      if (const std::optional<unsigned> exit = errorExitOf(*branch)) {
        if (guarded >= Reach::Likely)
          countErrorExit(*branch, *exit);
      } else if (!isHot(*branch->getParent()) && isWorthCounting(*branch, nearCollective)) {
        countOutcomes(*branch);
      }
    }
    for (Instruction *branch : branches)
      if (isa<BranchInst>(branch) && !isHot(*branch->getParent()))
        countFlagsSet(*branch);
  }

  [[nodiscard]] bool isHot(const BasicBlock &block) const {
    const Loop *loop = loops_.getLoopFor(&block);
    return loop && !collectiveLoops_.contains(loop);
  }

private:
  void noteCall(CallBase &call) {
    // Calls merged from two arms would lose their lines.
    call.addFnAttr(Attribute::NoMerge);
    const Reach reach = unit_.reach.of(call);
    const DILocation *place = call.getDebugLoc();
    const unsigned ordinal = ordinalOnLine(call, reach);
    if (ordinal != 0) {
      place = place->cloneWithDiscriminator(2 * ordinal);
      call.setDebugLoc(place);
    }

    raiseGuards(*call.getParent(), reach);
    if (reach >= Reach::Likely)
      collectiveCalls_.push_back(&call);
    if (reach >= Reach::Likely)
      for (const Loop *loop = loops_.getLoopFor(call.getParent()); loop;
           loop = loop->getParentLoop())
        collectiveLoops_.insert(loop);
  }

  /// Calls on one line are one site if they have the same guards, which keeps the expansions of
  /// large
  /// macros cheap. Their callees' frames still tell them apart; MPI's calls have no frames.
  unsigned ordinalOnLine(const CallBase &call, Reach reach) {
    const unsigned line = call.getDebugLoc().getLine();
    std::vector<SiteTable::Guard> guards = guardsOf(*call.getParent());
    const bool shares = reach == Reach::Unknown && !callsMpiDirectly(call);
    auto &[count, shared] = sitesOnLine_[line];
    if (shares)
      for (const unsigned ordinal : reverse(ArrayRef(shared).take_back(mostSharedSites)))
        if (routine_.guards[{line, 2 * ordinal}] == guards)
          return ordinal;
    if (shares)
      shared.push_back(count);
    routine_.guards[{line, 2 * count}] = std::move(guards);
    return count++;
  }

  void raiseGuards(const BasicBlock &guardedBlock, Reach reach) {
    SmallVector<const BasicBlock *> pending{&guardedBlock};
    while (!pending.empty()) {
      const BasicBlock &block = *pending.pop_back_val();
      for (const Flow::Edge &edge : flow_.guardsOf(block)) {
        if (guarded_[edge.branch] >= reach)
          continue;
        guarded_[edge.branch] = reach;
        // What leads to the test for an error is not itself the error's cause.
        if (!errorExitOf(*edge.branch))
          pending.push_back(edge.branch->getParent());
      }
    }
  }

  std::vector<SiteTable::Guard> guardsOf(const BasicBlock &block) {
    std::vector<SiteTable::Guard> guards = directGuardsOf(block);
    while (!unlinked_.empty()) {
      Instruction *branch = unlinked_.pop_back_val();
      std::vector<SiteTable::Guard> outer = directGuardsOf(*branch->getParent());
      routine_.branches[indices_[branch]].guards = std::move(outer);
    }
    return guards;
  }

  std::vector<SiteTable::Guard> directGuardsOf(const BasicBlock &block) {
    std::vector<SiteTable::Guard> guards;
    for (const auto &[branch, successor] : flow_.guardsOf(block)) {
      if (!branch->getDebugLoc())
        continue;
      if (!indices_.contains(branch))
        unlinked_.push_back(branch);
      guards.push_back({indexOf(*branch), isa<BranchInst>(branch) ? 1 - successor : successor});
    }
    return guards;
  }

  unsigned indexOf(Instruction &branch) {
    const auto [entry, added] = indices_.try_emplace(&branch, routine_.branches.size());
    if (added)
      routine_.branches.push_back({branch.getDebugLoc().getLine(), flagsOf(branch), {}});
    return entry->second;
  }

  unsigned flagsOf(Instruction &branch) const {
    const DILocation &place = *branch.getDebugLoc();
    const Loop *loop = loops_.getLoopFor(branch.getParent());
    unsigned flags = 0;
    if (unit_.rankDependent.contains({place.getLine(), sys::path::filename(place.getFilename())}))
      flags |= Branch::RankDependent;
    if (looksLocal(*conditionOf(branch)))
      flags |= Branch::LooksLocal;
    if (loop && branch.isTerminator() && loop->isLoopExiting(branch.getParent()))
      flags |= Branch::Loop;
    if (isa<SwitchInst>(branch))
      flags |= Branch::Switch;
    return flags;
  }

  [[nodiscard]] std::optional<unsigned> errorExitOf(const Instruction &branch) const {
    if (isa<BranchInst>(branch) && !flow_.isErrorBlock(*branch.getParent()))
      for (const unsigned successor : {0U, 1U})
        if (flow_.isErrorBlock(*branch.getSuccessor(successor)))
          return successor;
    return std::nullopt;
  }

  bool isWorthCounting(Instruction &branch, bool nearCollective) {
    const Reach guarded = guarded_.lookup(&branch);
    if (guarded >= Reach::Likely || argumentChoices_.contains(&branch))
      return true;
    if (!nearCollective && guarded == Reach::Nothing)
      return false;
    if (flagsOf(branch) & (Branch::RankDependent | Branch::LooksLocal))
      return true;
    if (unit_.reach.of(function_) != Reach::Collective || unit_.spareCounters == 0)
      return false;
    --unit_.spareCounters;
    return true;
  }

  /// The test itself may be hot, and costs nothing this way.
  void countErrorExit(Instruction &branch, unsigned exit) {
    BasicBlock &error = *branch.getSuccessor(exit);
    routine_.branches[indexOf(branch)].flags |= Branch::ErrorExit;
    count(branch, indexOf(branch), *error.getFirstInsertionPt(),
          ConstantInt::getBool(branch.getContext(), exit == 0));
  }

  void countOutcomes(Instruction &branch) {
    const unsigned index = indexOf(branch);
    if (argumentChoices_.contains(&branch))
      routine_.branches[index].flags |= Branch::ChoosesArgument;
    else if (guarded_.lookup(&branch) < Reach::Likely)
      routine_.branches[index].flags |= Branch::MaySleep;
    routine_.branches[index].flags |= unsigned{flagReadBy(*conditionOf(branch))}
                                      << Branch::tagShift;
    count(branch, index, branch, conditionOf(branch));
  }

  /// An arm gets an entry of its own, which guards nothing.
  void countFlagsSet(Instruction &branch) {
    for (BasicBlock *arm : successors(&branch)) {
      const unsigned tag = flagSetByArm(*arm);
      if (tag == 0 || flow_.isErrorBlock(*arm))
        continue;
      routine_.branches.push_back({branch.getDebugLoc().getLine(),
                                   Branch::SetsFlag | Branch::MaySleep | (tag << Branch::tagShift),
                                   {}});
      count(branch, routine_.branches.size() - 1, *arm->getFirstInsertionPt(),
            ConstantInt::getTrue(branch.getContext()));
    }
  }

  void count(Instruction &branch, unsigned index, Instruction &before, Value *outcome) {
    if (routine_.firstBranch == 0) {
      const DISubprogram &source = *function_.getSubprogram();
      const std::string identity = (routine_.symbol + sys::path::filename(source.getFilename()) +
                                    Twine(source.getLine()) + ":" + Twine(routine_.branches.size()))
                                       .str();
      // Never 0, however many branches follow.
      routine_.firstBranch = (static_cast<BranchId>(xxh3_64bits(identity)) >> 1) | 1;
    }
    routine_.branches[index].flags |= Branch::Counted;
    IRBuilder<> builder(&before);
    builder.SetCurrentDebugLocation(branch.getDebugLoc());
    CallInst *call = builder.CreateCall(&declareHook(*function_.getParent(), Hook::Branch),
                                        {builder.getInt32(routine_.firstBranch + index),
                                         builder.CreateZExtOrTrunc(outcome, builder.getInt32Ty())});
    if (routine_.branches[index].flags & Branch::MaySleep)
      allowSleep(*call);
  }

  Function &function_;
  Unit &unit_;
  Survey::Routine &routine_;
  Flow flow_;
  LoopInfo loops_;
  DenseSet<const Loop *> collectiveLoops_;
  SmallVector<CallBase *> collectiveCalls_;
  DenseSet<const Instruction *> argumentChoices_;
  DenseMap<const Instruction *, Reach> guarded_; ///< The most that each branch decides on.
  DenseMap<const Instruction *, unsigned> indices_;
  SmallVector<Instruction *> unlinked_; ///< Branches whose own guards are still to be noted.
  DenseMap<unsigned, std::pair<unsigned, SmallVector<unsigned>>> sitesOnLine_; ///< Count; sharable.
};

bool canThrow(const Function &function) {
  return !function.doesNotThrow() && any_of(instructions(function), isThrow);
}

/// One that the unit calls by name may be inlined into a kernel, where a count would cost much.
bool setsFlagOutOfLine(const Function &function) {
  return none_of(function.users(), [](const User *user) { return isa<CallBase>(user); }) &&
         any_of(function, flagSetByArm);
}

class UnitSurvey {
public:
  UnitSurvey(Module &module, const BranchPlaces &rankDependent) : unit_{ReachMap(module), {}} {
    for (const BranchPlace &place : rankDependent)
      unit_.rankDependent.emplace(place.line, sys::path::filename(place.file));
    const Function *main = module.getFunction("main");
    unit_.spareCounters =
        main && !main->isDeclaration() ? spareCountersOfMain : spareCountersOfUnit;

    std::vector<Function *> others;
    for (Function &function : module) {
      if (!classify(function))
        continue;
      if (unit_.reach.of(function) >= Reach::Likely)
        nearCollective_.push_back(&function);
      else if (unit_.reach.of(function) == Reach::Unknown || canThrow(function) ||
               setsFlagOutOfLine(function))
        others.push_back(&function);
    }
    for (std::size_t i = 0; i < nearCollective_.size(); ++i) // It grows.
      visit(*nearCollective_[i], true);
    for (Function *function : others)
      visit(*function, false);
  }

  Survey survey;

private:
  /// Returns whether the function is the user's own.
  bool classify(const Function &function) {
    const DISubprogram *source = function.getSubprogram();
    if (!source || function.isDeclaration())
      return false;
    const Reach reach = unit_.reach.of(function);
    if (reach == Reach::Nothing)
      survey.inert.insert(source);
    if (reach >= Reach::Likely)
      survey.collective.insert(source);
    if (isStandardName(function.getName())) {
      survey.standard.insert(source);
      return false;
    }
    return !function.hasFnAttribute(Attribute::Naked);
  }

  void visit(Function &function, bool nearCollective) {
    if (survey.routines.contains(function.getSubprogram()))
      return;
    FunctionSurvey visitor(function, unit_, survey.routines[function.getSubprogram()]);
    visitor.noteCalls();
    visitor.countBranches(nearCollective);
    if (!nearCollective)
      return;
    // A helper that only such functions call runs as seldom as they do.
    for (const Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      Function *callee = call ? call->getCalledFunction() : nullptr;
      if (callee && callee->hasLocalLinkage() && !visitor.isHot(*call->getParent()) &&
          callee->hasNUses(++coldUses_[callee]) && classify(*callee))
        nearCollective_.push_back(callee);
    }
  }

  Unit unit_;
  std::vector<Function *> nearCollective_;
  DenseMap<const Function *, unsigned> coldUses_;
};

} // namespace

Survey::CallKey Survey::keyOf(const DILocation &call) {
  return {call.getLine(), call.getDiscriminator()};
}

Survey surveyUnit(Module &module, const BranchPlaces &rankDependent) {
  return UnitSurvey(module, rankDependent).survey;
}

} // namespace mpilint
