// The pass after optimisation: makes functions keep the frame array.
#include "clang-plugin/instrument/FramePass.h"

#include "clang-plugin/instrument/Flow.h"
#include "clang-plugin/instrument/Hooks.h"
#include "clang-plugin/instrument/Reach.h"
#include "clang-plugin/instrument/Sleep.h"
#include "clang-plugin/instrument/TableBuilder.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <mpilint/Calls.h>

using namespace llvm;

namespace mpilint {
namespace {

constexpr std::size_t bytesPerFrame = 60;
constexpr std::size_t bytesPerSite = 5;
constexpr unsigned registerArguments = 6;
constexpr unsigned forwarderSize = 24; ///< In instructions.
constexpr unsigned mostExitEdges = 3;  ///< Beyond this, a frame for the whole function is smaller.
constexpr unsigned kernelSize = 200;
constexpr unsigned mostSideCalls = 6;
constexpr unsigned mostSites = siteIndex(UINT16_MAX);

constexpr unsigned unknownCode = 0;

enum class Need : std::uint8_t {
  None,
  IfFramed, ///< Worth a store, but not a frame.
  Frame,
};

struct Site {
  CallBase *call = nullptr;
  unsigned code = 0;

  [[nodiscard]] unsigned codeAfter() const {
    return call->hasFnAttr(Attribute::ReturnsTwice) ? unknownCode : code;
  }
};

/// A type of its own, so that a site's store keeps no loop from being vectorised at link time.
MDNode *siteAliasTag(LLVMContext &context, bool isCxx) {
  MDBuilder builder(context);
  MDNode *root = builder.createTBAARoot(isCxx ? "Simple C++ TBAA" : "Simple C/C++ TBAA");
  MDNode *anything = builder.createTBAAScalarTypeNode("omnipotent char", root);
  MDNode *site = builder.createTBAAScalarTypeNode("mpilint site", anything);
  return builder.createTBAAStructTagNode(site, site, 0);
}

std::uint32_t bufferSize(const CallBase &call, std::optional<std::size_t> position) {
  if (!position || *position >= call.arg_size())
    return 0;
  const Value *buffer = call.getArgOperand(*position);
  ObjectSizeOpts options;
  options.EvalMode = ObjectSizeOpts::Mode::Max;
  options.NullIsUnknownSize = true;
  std::uint64_t size = 0;
  const bool known =
      buffer->getType()->isPointerTy() &&
      getObjectSize(buffer, size, call.getModule()->getDataLayout(), nullptr, options);
  return known && size <= UINT32_MAX ? size : 0;
}

bool callsWrapper(const CallBase &call) {
  const Function *callee = calleeOf(call);
  return callee && wrapsLibrary(*callee);
}

/// A call of MPI, or one that is told its own line in order to report an error or to trace.
bool isSlow(const CallBase &call) {
  const auto isOwnLine = [&](const Value *argument) {
    const auto *number = dyn_cast<ConstantInt>(argument);
    return number && number->equalsInt(call.getDebugLoc().getLine());
  };
  return (callsMpiDirectly(call) && reachWithoutBody(call) != Reach::Nothing) ||
         (call.getDebugLoc() && any_of(call.args(), isOwnLine) &&
          any_of(call.args(), [](const Value *argument) { return isa<GlobalVariable>(argument); }));
}

class Framer {
public:
  Framer(Function &function, const Survey &survey, MDNode *aliasTag)
      : function_(function), module_(*function.getParent()), survey_(survey), aliasTag_(aliasTag),
        errorBlocks_(findErrorBlocks(function, Aborts::Return)),
        unwindBlocks_(findUnwindBlocks(errorBlocks_)) {}

  /// Returns about how many bytes the function has grown by: 0 if it needs no frame.
  std::size_t run(TableBuilder &table, FrameOptions options) {
    const std::size_t bytes = addFrame(table);
    return bytes > 0 && maySleep()
               ? bytes + letFrameSleep(function_, enters_, options.optimisedAtLink)
               : bytes;
  }

private:
  std::size_t addFrame(TableBuilder &table) {
    SmallVector<BasicBlock *> framed;
    findSites(framed);
    if (framed.empty() || isAlias())
      return 0;
    dominators_.recalculate(function_);
    if (callsOnlyOnSidePaths(framed))
      return frameEachCall(table);
    chooseStart(framed);
    erase_if(sites_, [&](const Site &site) { return !isFramed(*site.call->getParent()); });
    if (sites_.empty())
      return 0;

    const bool forwards =
        function_.arg_size() > 1 && function_.getInstructionCount() <= forwarderSize;
    enter(forwards ? Hook::EnterSaving : Hook::Enter, numberSites(table),
          *start_->getFirstNonPHIOrDbgOrAlloca());
    markSites();
    markEnds();
    return bytesPerFrame + (bytesPerSite * sites_.size());
  }

  /// It only hands its arguments on, as the public names of many libraries do. A frame would make
  /// it several times as large, and tell nothing that its caller's and its callee's do not.
  [[nodiscard]] bool isAlias() const {
    const auto *call = dyn_cast<CallInst>(sites_.front().call);
    return call && call->isTailCall() && function_.getInstructionCount() == 2 &&
           !function_.arg_empty() && equal(call->args(), make_pointer_range(function_.args())) &&
           calleeOf(*call) && !callsMpiDirectly(*call) && !function_.hasAddressTaken() &&
           !survey_.collective.contains(function_.getSubprogram()) && !module_.getFunction("main");
  }

  /// The test costs size, so it is left out where the frame is sure to be entered seldom. A
  /// function that resumes must stay awake to drop the frames of its callees.
  [[nodiscard]] bool maySleep() const {
    const auto isSeldom = [&](const CallInst *enter) {
      const BasicBlock *block = enter->getParent();
      return errorBlocks_.contains(block) || any_of(sites_, [&](const Site &site) {
               return site.call->getParent() == block && isSlow(*site.call);
             });
    };
    return !resumes_ && !all_of(enters_, isSeldom) && function_.getName() != "main" &&
           !function_.getSection().starts_with(".text.startup");
  }

  [[nodiscard]] Need needOf(const CallBase &call) const {
    const bool onErrorPath = errorBlocks_.contains(call.getParent());
    if (call.isMustTailCall() || isa<CallBrInst>(call))
      return Need::None;
    const Function *callee = calleeOf(call);
    const DISubprogram *body = callee ? callee->getSubprogram() : nullptr;
    Reach reach = reachWithoutBody(call);
    if (survey_.inert.contains(body))
      return survey_.standard.contains(body) || onErrorPath ? Need::None : Need::IfFramed;
    if (reach == Reach::Nothing)
      return callsMpiDirectly(call) || callsWrapper(call) ? Need::IfFramed : Need::None;
    for (const DILocation *link = call.getDebugLoc(); link; link = link->getInlinedAt())
      if (survey_.inert.contains(link->getScope()->getSubprogram()))
        return Need::None;
    if (!onErrorPath || reach >= Reach::Likely || survey_.collective.contains(body))
      return Need::Frame;
    // Else every small function with an assertion would pay for a frame.
    return unwindBlocks_.contains(call.getParent()) && !callsMpiDirectly(call) ? Need::None
                                                                               : Need::IfFramed;
  }

  [[nodiscard]] bool isUsersCall(const CallBase &call) const {
    for (const DILocation *link = call.getDebugLoc(); link; link = link->getInlinedAt())
      if (!survey_.standard.contains(link->getScope()->getSubprogram()))
        return true;
    return false;
  }

  void findSites(SmallVectorImpl<BasicBlock *> &framed) {

    for (Instruction &instruction : instructions(function_)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      const Need need = call ? needOf(*call) : Need::None;
      if (need != Need::None)
        sites_.push_back({call});
      if (need == Need::Frame && isUsersCall(*call))
        framed.push_back(call->getParent());
    }
  }

  /// A small loop that seldom calls out, say to allocate a node, is often run very often.
  [[nodiscard]] bool callsOnlyOnSidePaths(ArrayRef<BasicBlock *> framed) const {
    if (sites_.size() > mostSideCalls || function_.getInstructionCount() > kernelSize ||
        survey_.collective.contains(function_.getSubprogram()) ||
        function_.callsFunctionThatReturnsTwice())
      return false;
    const LoopInfo loops(dominators_);
    if (loops.empty() || any_of(sites_, [&](const Site &site) {
          return site.call->isTerminator() || loops.getLoopFor(site.call->getParent());
        }))
      return false;
    df_iterator_default_set<BasicBlock *> avoided;
    avoided.insert(framed.begin(), framed.end());
    return any_of(depth_first_ext(&function_.getEntryBlock(), avoided),
                  [](const BasicBlock *block) { return isa<ReturnInst>(block->getTerminator()); });
  }

  std::size_t frameEachCall(TableBuilder &table) {
    const FunctionId id = numberSites(table);
    for (const Site &site : sites_) {
      enter(Hook::EnterSaving, id, *site.call);
      store(site.code, *site.call);
      store(FrameWord::returned, *site.call->getNextNode());
    }
    return bytesPerFrame * sites_.size();
  }

  void enter(Hook hook, FunctionId id, Instruction &before) {
    IRBuilder<> builder(&before);
    builder.SetCurrentDebugLocation(nowhere());
    Function &callee = declareHook(module_, hook);
    frame_ = builder.CreateCall(&callee, {builder.getInt32(id), stackTop(builder)});
    frame_->setCallingConv(callee.getCallingConv());
    enters_.push_back(frame_);
  }

  /// As late as possible, so that a fast path without calls pays nothing, but not inside a loop.
  void chooseStart(ArrayRef<BasicBlock *> framed) {
    BasicBlock *entry = &function_.getEntryBlock();
    for (BasicBlock *block : framed)
      if (dominators_.isReachableFromEntry(block))
        start_ = start_ ? dominators_.findNearestCommonDominator(start_, block) : block;
    if (!start_ || start_ == entry || function_.callsFunctionThatReturnsTwice()) {
      start_ = entry;
      return;
    }
    const LoopInfo loops(dominators_);
    while (loops.getLoopFor(start_) || start_->isEHPad())
      start_ = dominators_.getNode(start_)->getIDom()->getBlock();
    for (BasicBlock &block : function_)
      if (isFramed(block))
        for (BasicBlock *next : successors(&block))
          if (!isFramed(*next) && !next->isEHPad() && !is_contained(exits_, Edge(&block, next)))
            exits_.emplace_back(&block, next);
    const auto isUnsplittable = [](const Edge &edge) {
      return isa<IndirectBrInst, CallBrInst>(edge.first->getTerminator());
    };
    if (exits_.size() > mostExitEdges || any_of(exits_, isUnsplittable)) {
      start_ = entry;
      exits_.clear();
    }
  }

  [[nodiscard]] bool isFramed(const BasicBlock &block) const {
    return dominators_.isReachableFromEntry(&block) && dominators_.dominates(start_, &block);
  }

  FunctionId numberSites(TableBuilder &table) {
    const bool growsStack = any_of(instructions(function_), [](const Instruction &instruction) {
      const auto *variable = dyn_cast<AllocaInst>(&instruction);
      return variable && !variable->isStaticAlloca();
    });
    table.beginFunction(function_);
    for (Site &site : sites_) {
      // It may have a frame of its own, which must not seem to hang from the call before.
      if (callsWrapper(*site.call)) {
        site.code = FrameWord::noCallYet;
        continue;
      }
      const bool pushes =
          site.call->arg_size() > registerArguments || site.call->hasByValArgument();
      const unsigned index = table.addSite(*site.call, growsStack || pushes);
      site.code =
          index < mostSites ? siteCode(index, callsMpiDirectly(*site.call)) : FrameWord::noCallYet;
      wide_ |= site.code > UINT8_MAX;
    }
    wide_ |= module_.getDataLayout().isBigEndian();
    return table.endFunction(function_);
  }

  /// The code that the frame is sure to hold as each block begins, which need not be stored again.
  [[nodiscard]] DenseMap<const BasicBlock *, unsigned> codesOnEntry() const {
    DenseMap<const BasicBlock *, unsigned> onExit;
    for (const Site &site : sites_)
      onExit[site.call->getParent()] = site.codeAfter();
    DenseMap<const BasicBlock *, unsigned> onEntry{{start_, unknownCode}};
    for (SmallVector<const BasicBlock *> changed{start_}; !changed.empty();) {
      const BasicBlock *block = changed.pop_back_val();
      const auto own = onExit.find(block);
      const unsigned code = own != onExit.end() ? own->second : onEntry.lookup(block);
      for (const BasicBlock *next : successors(block)) {
        const auto [entry, added] = onEntry.try_emplace(next, code);
        if (added ||
            (entry->second != code && std::exchange(entry->second, unknownCode) != unknownCode))
          changed.push_back(next);
      }
    }
    return onEntry;
  }

  void markSites() {
    const DenseMap<const BasicBlock *, unsigned> onEntry = codesOnEntry();
    const BasicBlock *block = nullptr;
    unsigned current = unknownCode;
    for (const Site &site : sites_) {
      CallBase &call = *site.call;
      if (std::exchange(block, call.getParent()) != call.getParent())
        current = onEntry.lookup(block);
      if (std::exchange(current, site.codeAfter()) != site.code)
        store(site.code, call);
      // The store now tells the sites apart, so the back end may merge what follows it.
      if (!callsMpiDirectly(call))
        call.removeFnAttr(Attribute::NoMerge);
      if (callsMpiDirectly(call))
        tellBufferSizes(call);
      if (call.hasFnAttr(Attribute::ReturnsTwice) && !call.isTerminator())
        resume(*call.getNextNode());
    }
  }

  void markEnds() {
    for (BasicBlock &block : function_) {
      if (!isFramed(block))
        continue;
      if (const LandingPadInst *pad = block.getLandingPadInst();
          pad && pad->getNumClauses() > 0 && !unwindBlocks_.contains(&block))
        resume(*block.getFirstInsertionPt());
      if (CallInst *tail = block.getTerminatingMustTailCall())
        store(FrameWord::returned, *tail);
      else if (isa<ReturnInst>(block.getTerminator()))
        store(FrameWord::returned, *block.getTerminator());
    }
    for (const auto &[from, to] : exits_) {
      BasicBlock *last = from->getSingleSuccessor() ? from : SplitBlockPredecessors(to, from, "");
      store(FrameWord::returned, *last->getTerminator());
    }
  }

  void store(unsigned code, Instruction &before) {
    IRBuilder<> builder(&before);
    StoreInst *store =
        builder.CreateAlignedStore(builder.getIntN(wide_ ? 16 : 8, code), frame_, Align(2));
    store->setMetadata(LLVMContext::MD_tbaa, aliasTag_);
    store->setNoSanitizeMetadata();
  }

  void resume(Instruction &before) {
    IRBuilder<> builder(&before);
    builder.SetCurrentDebugLocation(nowhere());
    builder.CreateCall(&declareHook(module_, Hook::Resume), {frame_});
    resumes_ = true;
  }

  void tellBufferSizes(CallBase &call) {
    const std::optional<Call> known = findCall(calleeOf(call)->getName());
    if (!known || !callInfo(*known).movesData())
      return;
    const CallInfo &info = callInfo(*known);
    const std::uint32_t send =
        bufferSize(call, info.find(info.has(Role::Buffer) ? Role::Buffer : Role::SendBuffer));
    const std::uint32_t receive = bufferSize(call, info.find(Role::RecvBuffer));
    if (send == 0 && receive == 0)
      return;
    IRBuilder<> builder(&call);
    builder.SetCurrentDebugLocation(nowhere());
    builder.CreateCall(&declareHook(module_, Hook::Buffers),
                       {builder.getInt32(send), builder.getInt32(receive)});
  }

  [[nodiscard]] DILocation *nowhere() const {
    return DILocation::get(function_.getContext(), 0, 0, function_.getSubprogram());
  }

  using Edge = std::pair<BasicBlock *, BasicBlock *>;

  Function &function_;
  Module &module_;
  const Survey &survey_;
  MDNode *aliasTag_;
  DenseSet<const BasicBlock *> errorBlocks_;
  DenseSet<const BasicBlock *> unwindBlocks_;
  DominatorTree dominators_;
  SmallVector<Site> sites_;
  BasicBlock *start_ = nullptr; ///< The frame lives in the blocks that this one dominates.
  SmallVector<Edge> exits_;
  CallInst *frame_ = nullptr;
  SmallVector<CallInst *> enters_;
  bool resumes_ = false;
  bool wide_ = false;
};

bool canHaveFrame(const Function &function, FrameOptions options) {
  return mayCallHooks(function) &&
         !(options.optimisedAtLink && function.hasFnAttribute(Attribute::AlwaysInline));
}

} // namespace

std::size_t addFrames(Module &module, const Survey &survey, FrameOptions options) {
  MDNode *aliasTag = siteAliasTag(module.getContext(), options.isCxx);
  TableBuilder table(survey);
  std::size_t bytes = 0;
  for (Function &function : module) {
    if (!canHaveFrame(function, options) || survey.inert.contains(function.getSubprogram()))
      continue;
    const std::size_t growth = Framer(function, survey, aliasTag).run(table, options);
    bytes += growth;
    // Frames are told apart by their stack addresses, so two must never share one function.
    if (growth > 0 && options.optimisedAtLink)
      function.addFnAttr(Attribute::NoInline);
  }
  bytes += letCountsSleep(module);
  defineHooks(module);
  return bytes + table.emit(module);
}

} // namespace mpilint
