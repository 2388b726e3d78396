// The pass of `--predict`, before optimisation: has each guard tell the runtime its operands.
#include "clang-plugin/instrument/GuardPass.h"

#include "clang-plugin/instrument/Colours.h"
#include "clang-plugin/instrument/Flow.h"
#include "clang-plugin/instrument/Reach.h"
#include "clang-plugin/instrument/TableNotes.h"
#include "clang-plugin/instrument/Tracer.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace mpilint {
namespace {

using Side = GuardTable::Side;
using Step = GuardTable::Step;

/// By the values that Open MPI and MPICH give the two handles.
unsigned flagsOfHandle(const Value *value) {
  constexpr std::uint64_t mpichWorld = 0x44000000;
  const auto *number = dyn_cast<ConstantInt>(value);
  const StringRef name = isa<GlobalVariable>(value) ? value->getName() : "";
  if (name == "ompi_mpi_comm_world" || (number && number->equalsInt(mpichWorld)))
    return Step::PassesWorld;
  return name == "ompi_mpi_comm_self" || (number && number->equalsInt(mpichWorld + 1))
             ? Step::PassesSelf
             : 0;
}

bool isEmpty(const Side &side) { return side.certain.empty() && side.possible.empty(); }

/// Where a function puts its result, if it has several `return` statements.
const Value *resultSlotOf(Function &function) {
  for (BasicBlock &block : function)
    if (const auto *end = dyn_cast<ReturnInst>(block.getTerminator()); end && end->getReturnValue())
      if (const auto *load = dyn_cast<LoadInst>(end->getReturnValue());
          load && load->getPointerOperand() == &function.getEntryBlock().front())
        return load->getPointerOperand();
  return nullptr;
}

class FunctionGuards {
public:
  FunctionGuards(Function &function, const ReachMap &reach, GuardWriter &writer)
      : function_(function), reach_(reach), writer_(writer), result_(resultSlotOf(function)),
        returnsStatus_(endsByReturningZero()),
        mayReturnZero_(
            any_of(function, [&](const BasicBlock &block) { return returnsZero(block); })),
        regions_(function, [&](const BasicBlock &block) { return isErrorExit(block); }),
        tracer_(function, regions_, writer) {}

  void run() {
    const DISubprogram &source = *function_.getSubprogram();
    const std::string file = pathOf(source);
    using Flag = GuardTable::Routine::Flag;
    routine_.symbol = writer_.textIndex(function_.getName());
    routine_.flags = (function_.hasLocalLinkage() ? Flag::Local : 0) |
                     (regions_.returns() ? 0 : Flag::NeverReturns);
    findSteps();
    routine_.body = stepsOf(regions_.body());
    // A coroutine's guards would stay open while it is suspended.
    if (!isStandardName(function_.getName()) && !function_.isPresplitCoroutine()) {
      tellColours(function_, writer_);
      if (!routine_.steps.empty() && !writer_.facts.excludedFiles.contains(file))
        addGuards();
      tracer_.answerCallers();
      closeAtCatchesAndReturns();
      writer_.splitBlocks();
    }
    if (!routine_.guards.empty()) {
      routine_.name = writer_.textIndex(displayName(source, function_.getName().str()));
      routine_.file = writer_.textIndex(file);
    }
    if (!function_.isDiscardableIfUnused() || !routine_.steps.empty())
      writer_.table.routines.push_back(std::move(routine_));
  }

private:
  struct Candidate {
    Regions::Fork fork;
    GuardTable::Guard guard;
    const SourceFacts::Test *test = nullptr; ///< If the branch makes its own comparison.
    bool isNegated = false;
  };

  const StoreInst *resultStoreIn(const BasicBlock &block) const {
    for (const Instruction &instruction : block)
      if (const auto *store = dyn_cast<StoreInst>(&instruction))
        if (store->getPointerOperand() == result_)
          return store;
    return nullptr;
  }

  const ConstantInt *constantReturnedBy(const BasicBlock &block) const {
    const StoreInst *store = resultStoreIn(block);
    return store ? dyn_cast<ConstantInt>(store->getValueOperand()) : nullptr;
  }

  bool returnsZero(const BasicBlock &block) const {
    const ConstantInt *code = constantReturnedBy(block);
    return code && code->isZero() && code->getBitWidth() == 32;
  }

  bool endsByReturningZero() const {
    for (const BasicBlock &block : reverse(function_))
      if (resultStoreIn(block))
        return returnsZero(block);
    return false;
  }

  bool endsJob(const CallBase &call) const {
    return writer_.factsOfCallee(call).endsJob || callsAbort(call);
  }

  bool endsWithErrorJump(const BasicBlock &block) const {
    const Instruction &end = *block.getTerminator();
    if (const auto *jump = dyn_cast<BranchInst>(&end); jump && end.getDebugLoc())
      return jump->isUnconditional() && jump->getSuccessor(0) != block.getNextNode() &&
             writer_.facts.errorJumps.contains(lineOf(*end.getDebugLoc()));
    // A jump out of a scope has no place, but the cleanups before it have that of the scope's end.
    const auto cleanup = find_if(reverse(block), [](const Instruction &instruction) {
      return static_cast<bool>(instruction.getDebugLoc());
    });
    return isa<BranchInst, SwitchInst>(end) && !end.getDebugLoc() && cleanup != block.rend() &&
           writer_.facts.errorJumps.contains(lineOf(*cleanup->getDebugLoc()));
  }

  bool isErrorExit(const BasicBlock &block) const {
    if (any_of(block, [&](const Instruction &instruction) {
          return isa<CallBase>(instruction) && endsJob(cast<CallBase>(instruction));
        }))
      return true;
    const StoreInst *store = resultStoreIn(block);
    if (!store)
      return endsWithErrorJump(block);
    const DILocation *place =
        store->getDebugLoc() ? store->getDebugLoc() : block.getTerminator()->getDebugLoc();
    if (!place)
      return false;
    const ConstantInt *code = constantReturnedBy(block);
    return (returnsStatus_ && code && !code->isZero()) ||
           (mayReturnZero_ && !returnsZero(block) &&
            writer_.facts.macroReturns.contains(lineOf(*place))) ||
           writer_.facts.errorReturns.contains(lineOf(*place));
  }

  void findSteps() {
    for (Instruction &instruction : instructions(function_)) {
      unsigned flags = 0;
      for (const Value *operand : instruction.operands())
        flags |= isa<CmpInst>(instruction) ? 0 : flagsOfHandle(operand);
      writer_.table.mentionsSelf |= (flags & Step::PassesSelf) != 0;
      const auto *call = dyn_cast<CallBase>(&instruction);
      const DILocation *place = instruction.getDebugLoc();
      if (!call || !place)
        continue;
      const Function *callee = calleeOf(*call);
      const Reach least = callsMpiDirectly(*call) ? Reach::Collective : Reach::Unknown;
      flags |= (endsJob(*call) ? Step::EndsJob : 0) |
               (writer_.factsOfCallee(*call).isCollective ? Step::Collective : 0) |
               (writer_.facts.ignoredLines.contains(lineOf(*place)) ? Step::Ignored : 0);
      if (reach_.of(*call) < least && (flags & (Step::EndsJob | Step::Collective)) == 0)
        continue;
      stepsIn_[call->getParent()].push_back(routine_.steps.size());
      calls_.push_back(call);
      routine_.steps.push_back(
          {writer_.textIndex(callee ? callee->getName() : ""), place->getLine(), flags});
    }
  }

  Side stepsOf(const Regions::Side &blocks) const {
    Side side;
    side.flags = (blocks.fails ? Side::Fails : 0) | (blocks.repeats ? Side::Repeats : 0);
    for (const BasicBlock *block : blocks.certain)
      append_range(side.certain, stepsIn_.lookup(block));
    for (const BasicBlock *block : blocks.possible)
      append_range(side.possible, stepsIn_.lookup(block));
    sort(side.possible);
    return side;
  }

  /// Whether a side that no rank takes may turn out to be sure to make a collective call.
  bool isWorthWatching(const Side &side, const Regions::Side &blocks) const {
    // A routine that reports an error for the caller to handle is taken to be local.
    const bool returnsError =
        blocks.fails && isa<BranchInst>(blocks.certain.back()->getTerminator());
    return any_of(side.certain, [&](std::uint32_t index) {
      const Step &step = routine_.steps[index];
      return step.symbol != 0 && (step.flags & Step::EndsJob) == 0 &&
             (!returnsError || reach_.of(*calls_[index]) >= Reach::Likely);
    });
  }

  void addGuards() {
    std::vector<Candidate> candidates;
    for (BranchInst *branch : regions_.branches()) {
      const auto [source, isNegated] = peel(branch->getCondition());
      auto *test = dyn_cast<Instruction>(source);
      if (!test || !branch->getDebugLoc() || !tracer_.hasComparison(test))
        continue;
      // The condition of a loop or of `&&` may be on another line than its branch.
      const DILocation *place =
          isa<PHINode>(test) || !test->getDebugLoc() ? branch->getDebugLoc() : test->getDebugLoc();
      if (place->getLine() == 0)
        place = branch->getDebugLoc();
      Candidate candidate{
          regions_.forkAt(*branch),
          {writer_.nextId(function_, *place), place->getLine(), place->getColumn(), {}},
          tracer_.testAt(*test),
          isNegated};
      for (const unsigned way : {0, 1})
        candidate.guard.sides[way] = stepsOf(candidate.fork.sides[way]);
      if (!all_of(candidate.guard.sides, isEmpty) &&
          !writer_.facts.ignoredLines.contains(lineOf(*place)) &&
          !writer_.facts.ignoredLines.contains(lineOf(*branch->getDebugLoc())))
        candidates.push_back(std::move(candidate));
    }
    for (const Candidate &candidate : candidates)
      addGuard(candidate, candidates);
    for (const auto &[block, join] : joins_) {
      IRBuilder<> builder(block, block->getFirstInsertionPt());
      Value *open = builder.CreateLoad(builder.getInt64Ty(), openJoins());
      close(builder, builder.CreateIsNotNull(builder.CreateAnd(open, bitOfJoin(join))), join);
    }
  }

  static bool encloses(const Candidate &outer, const Candidate &inner) {
    return outer.fork.decidesOn(*inner.fork.branch->getParent());
  }

  /// `if (n > 0) sum(x); if (n == 0) sum(0);` has the arms of one branch.
  static void addStepsOfTwins(const Candidate &own, ArrayRef<Candidate> all,
                              GuardTable::Guard &guard) {
    for (const Candidate &twin : all) {
      if (&twin == &own || !own.test || !twin.test || own.test->left.empty() ||
          own.test->left != twin.test->left || own.test->right != twin.test->right ||
          own.test->orders == 0 || encloses(own, twin) || encloses(twin, own) ||
          (own.guard.sides[1].flags & Side::Repeats) != 0)
        continue;
      const auto ordersOn = [](const Candidate &each, unsigned way) {
        return way != each.isNegated ? each.test->orders : ~each.test->orders & 7;
      };
      // Between a count and 0, only the orders equal and greater come up.
      const unsigned possible = own.test->bound == 0 ? ~GuardTable::Comparison::Less : ~0U;
      for (const unsigned way : {0, 1})
        for (const unsigned twinWay : {0, 1})
          if (const Side &side = twin.guard.sides[twinWay];
              (ordersOn(own, way) & ordersOn(twin, twinWay) & possible) != 0 &&
              (side.flags & Side::Fails) == 0)
            append_range(guard.sides[way].possible,
                         concat<const std::uint32_t>(side.certain, side.possible));
    }
  }

  void addGuard(const Candidate &candidate, ArrayRef<Candidate> all) {
    const auto &[branch, blocks, joinBlock] = candidate.fork;
    const std::array<Side, 2> &sides = candidate.guard.sides;
    GuardState state;
    state.id = candidate.guard.id;
    for (const unsigned way : {0, 1}) {
      if (regions_.splits(*branch) && !isEmpty(sides[way]))
        state.ways |= GuardState::opens(way);
      if (!blocks[way].fails && isWorthWatching(sides[!way], blocks[!way]))
        state.ways |= GuardState::passes(way);
    }
    if (state.ways == 0)
      return;
    const bool opens = (state.ways & (GuardState::opens(0) | GuardState::opens(1))) != 0;
    if (opens && joinBlock)
      state.join = joins_.insert({joinBlock, joins_.size() + 1}).first->second;
    addStepsOfTwins(candidate, all, routine_.guards.emplace_back(candidate.guard));

    GlobalVariable *variable = variableFor(state);
    const Tracer::Trace trace = tracer_.trace(branch->getCondition(), variable);
    IRBuilder<> builder(branch);
    writer_.callHook(builder, GuardWriter::isSet(builder, builder.getInt8Ty(), variable),
                     Hook::Guard,
                     {variable, opens ? openJoins() : ConstantPointerNull::get(builder.getPtrTy()),
                      builder.CreateZExt(branch->getCondition(), builder.getInt32Ty()), trace[0],
                      trace[1], trace[2]});
  }

  GlobalVariable *variableFor(const GuardState &state) {
    IRBuilder<> builder(function_.getContext());
    Constant *content = ConstantStruct::getAnon(
        {builder.getInt8(state.awake), builder.getInt8(state.ways), builder.getInt16(state.join),
         builder.getInt32(state.id), builder.getInt64(0)});
    auto *variable = new GlobalVariable(writer_.module, content->getType(), false,
                                        GlobalValue::PrivateLinkage, content, "mpilint.guard");
    variable->setAlignment(Align(8));
    return variable;
  }

  Value *openJoins() {
    if (!open_) {
      IRBuilder<> builder(&function_.getEntryBlock(), function_.getEntryBlock().begin());
      open_ = builder.CreateAlloca(builder.getInt64Ty());
      builder.SetInsertPointPastAllocas(&function_);
      cleared_ = builder.CreateStore(builder.getInt64(0), open_);
    }
    return open_;
  }

  void close(IRBuilderBase &builder, Value *condition, std::uint32_t join) {
    writer_.callHook(builder, condition, Hook::Join, {openJoins(), builder.getInt32(join)});
  }

  void closeAtCatchesAndReturns() {
    bool catches = false;
    for (Instruction &instruction : make_early_inc_range(instructions(function_))) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      if (routine_.steps.empty() || !call || !(beginsCatch(*call) || call->canReturnTwice()))
        continue;
      IRBuilder<> builder(instruction.getNextNode());
      // `setjmp` returns a first time too, with 0.
      const bool isSetjmp = call->getType()->isIntegerTy();
      close(builder, isSetjmp ? builder.CreateIsNotNull(&instruction) : nullptr, everyJoin);
      catches = true;
    }
    if (!open_)
      return;
    IRBuilder<> builder(cleared_->getNextNode());
    if (catches)
      writer_.callHook(builder, nullptr, Hook::Mark, {open_});
    for (BasicBlock &block : function_) {
      if (!isa<ReturnInst, ResumeInst>(block.getTerminator()))
        continue;
      Instruction *tail = block.getTerminatingMustTailCall();
      builder.SetInsertPoint(tail ? tail : block.getTerminator());
      Value *open = builder.CreateLoad(builder.getInt64Ty(), open_);
      close(builder, builder.CreateIsNotNull(open), everyJoin);
    }
  }

  Function &function_;
  const ReachMap &reach_;
  GuardWriter &writer_;
  const Value *result_;
  bool returnsStatus_; ///< So any other constant is the code of an error.
  bool mayReturnZero_; ///< So what a macro returns in its place is one.
  Regions regions_;
  Tracer tracer_;
  GuardTable::Routine routine_;
  std::vector<const CallBase *> calls_; ///< Of the steps.
  DenseMap<const BasicBlock *, SmallVector<std::uint32_t, 2>> stepsIn_;
  MapVector<BasicBlock *, unsigned> joins_; ///< 0 is the function's end.
  Value *open_ = nullptr;
  Instruction *cleared_ = nullptr;
};

} // namespace

void addGuards(Module &module, const SourceFacts &facts) {
  const ReachMap reach(module);
  GuardWriter writer(module, facts);
  SmallVector<Function *> functions;
  for (Function &function : module)
    if (mayCallHooks(function) &&
        (!isStandardName(function.getName()) || reach.of(function) != Reach::Nothing))
      functions.push_back(&function);
  for (Function *function : functions)
    FunctionGuards(*function, reach, writer).run();
  storeTable(module, writer.table, guardNoteType);
}

} // namespace mpilint
