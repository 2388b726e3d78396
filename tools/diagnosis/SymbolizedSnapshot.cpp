#include "tools/diagnosis/SymbolizedSnapshot.h"

#include "runtime/paths/PathFrames.h"
#include "runtime/paths/SiteTables.h"
#include "tools/diagnosis/ScriptFrames.h"
#include "tools/diagnosis/Symbols.h"

#include <bit>
#include <filesystem>
#include <fmt/format.h>
#include <ranges>

namespace mpilint::diagnosis {
namespace {

bool isStandardLibrary(const StackFrame &frame) {
  return frame.file.find("/include/c++/") != frame.file.npos ||
         frame.function.starts_with("std::") || frame.function == "_start";
}

/// A Fortran compiler writes a `main` that calls the main program.
bool endsInFortranStartUp(const Stack &stack) {
  if (stack.size() < 2 || stack.back().function != "main")
    return false;
  const std::string &callee = stack[stack.size() - 2].function;
  const std::string extension = std::filesystem::path(stack.back().file).extension();
  return callee == "MAIN__" || callee == "_QQmain" || extension.starts_with(".f") ||
         extension.starts_with(".F");
}

bool isSanitizerReport(const StackFrame &frame) {
  constexpr std::string_view prefixes[] = {"__sanitizer::Die", "__asan", "__hwasan",
                                           "__msan",           "__tsan", "__ubsan"};
  return std::ranges::any_of(prefixes,
                             [&](auto prefix) { return frame.function.starts_with(prefix); });
}

bool isPlaced(const StackFrame &frame) { return frame.line != 0 || isStandardLibrary(frame); }

/// Symbols have namespaces and template arguments that the frame array's names lack.
bool isSameFunction(const StackFrame &unwound, const StackFrame &framed) {
  const std::string name = unwound.function.substr(0, unwound.function.find('<'));
  return name == framed.function || name.ends_with("::" + framed.function) ||
         (unwound.line != 0 && placeText(unwound) == placeText(framed));
}

/// Puts the unwound frames that lie further in than the frame array on top of it. The first
/// `innermost` of them are one compiled function and the calls that were inlined into it.
void splice(const Stack &unwound, std::size_t innermost, bool wasInterrupted, Stack &stack) {
  auto shared = std::ranges::find_first_of(unwound, stack, isSameFunction);
  const auto same = std::ranges::find_if(stack, [&](const StackFrame &frame) {
    return innermost != 0 && isSameFunction(unwound[innermost - 1], frame);
  });
  // Of a function that was interrupted, the array has only the last call that it made.
  if (same != stack.end() && unwound.front().line != 0) {
    stack.erase(stack.begin(), same + 1);
    shared = unwound.begin() + static_cast<std::ptrdiff_t>(innermost);
  } else if (same != stack.end() && wasInterrupted) {
    stack.erase(stack.begin(), same);
    stack.front().isLastCall = true;
  }
  stack.insert(stack.begin(), unwound.begin(), shared);
}

} // namespace

SymbolizedSnapshot::SymbolizedSnapshot(const Snapshot &snapshot)
    : snapshot(snapshot), symbols_(std::make_unique<Symbols>(snapshot.modules)),
      origins_(snapshot.startedAt) {}
SymbolizedSnapshot::~SymbolizedSnapshot() = default;

const SiteTables &SymbolizedSnapshot::siteTables() {
  if (tables_)
    return *tables_;
  tables_ = std::make_unique<SiteTables>();
  std::set<FunctionId> unplaced;
  const auto addFrames = [&](const std::vector<FrameWord> &frames) {
    for (const FrameWord word : frames)
      unplaced.insert(word.function);
  };
  for (const auto &[id, path] : snapshot.paths)
    addFrames(path.frames);
  for (const RankSnapshot &rank : snapshot.ranks)
    for (const ThreadSnapshot &thread : rank.threads)
      addFrames(thread.frames);
  for (const Module &module : snapshot.modules) {
    if (!module.function.empty())
      continue;
    tables_->addModule(module.path);
    std::erase_if(unplaced, [&](FunctionId id) {
      const SiteTables::FunctionRef *found = tables_->findFunction(id);
      if (found != nullptr)
        moduleOfTable_.emplace(found->table, module.path);
      return found != nullptr;
    });
  }
  return *tables_;
}

StackFrame SymbolizedSnapshot::placeIn(const SiteTable &table, const SiteTable::Routine &routine,
                                       unsigned line) {
  StackFrame frame{routine.name, fileOf(table, routine), static_cast<int>(line)};
  origins_.mark(frame, moduleOfTable_[&table]);
  return frame;
}

Stack SymbolizedSnapshot::symbolise(std::span<const Address> addresses) {
  Stack stack;
  for (const Address address : addresses)
    if (!symbols_->isPlumbing(address) && !isPythonGlue(*symbols_, address))
      for (const StackFrame &frame : symbols_->framesAt(address))
        origins_.mark(stack.emplace_back(frame), symbols_->pathOf(address));
  return stack;
}

const Stack &SymbolizedSnapshot::resolve(const std::vector<FrameWord> &frames,
                                         std::span<const Address> addresses, bool atMpiCall) {
  std::vector<std::uint64_t> key{frames.size(), atMpiCall ? 1U : 0U};
  for (const FrameWord word : frames)
    key.push_back(std::bit_cast<std::uint64_t>(word));
  key.insert(key.end(), addresses.begin(), addresses.end());
  const Stack *&known = resolved_[std::move(key)];
  if (known != nullptr)
    return *known;

  const auto script =
      std::ranges::find_if(addresses, [&](Address address) { return symbols_->isScript(address); });
  const std::span<const Address> native(addresses.begin(), script);
  Stack stack;
  bool hasGaps = false;
  if (!frames.empty()) {
    const std::vector<PathFrame> steps = framesOf({frames, 0}, siteTables());
    for (const PathFrame &step : steps | std::views::reverse) {
      stack.push_back(placeIn(*step.table, *step.routine, step.line()));
      if (step.gapBelow)
        stack.push_back({"...", "", 0});
      hasGaps |= step.gapBelow;
    }
  }
  // The frame array is exact even where the optimiser merged calls, so unwinding only adds to it.
  const bool reachesTop = !stack.empty() && atMpiCall && callsMpi(frames.back().site);
  if (!reachesTop || hasGaps) {
    Stack unwound = script == addresses.end() ? symbolise(native)
                                              : symbolise(libraryEntries(*symbols_, native));
    if (native.size() > 1 && !unwound.empty() && std::ranges::all_of(unwound, isPlaced)) {
      stack = std::move(unwound);
    } else if (!reachesTop) {
      const auto top = std::ranges::find_if_not(
          native, [&](Address address) { return symbols_->isPlumbing(address); });
      const std::size_t innermost = top == native.end() ? 0 : symbolise({top, 1}).size();
      splice(unwound, std::min(innermost, unwound.size()),
             !atMpiCall && native.size() > 1 && top == native.begin(), stack);
    }
  }
  std::erase_if(stack, [](const StackFrame &frame) { return frame.function == "_start"; });
  // Clang links a sanitizer into the program itself.
  stack.erase(stack.begin(),
              std::ranges::find_if(stack | std::views::reverse, isSanitizerReport).base());
  if (endsInFortranStartUp(stack))
    stack.pop_back();
  if (!std::ranges::all_of(stack, isStandardLibrary))
    std::erase_if(stack, isStandardLibrary);
  const std::size_t nativeFrames = stack.size();
  appendScriptFrames(*symbols_, native, {script, addresses.end()}, stack);
  for (StackFrame &frame : std::span(stack).subspan(nativeFrames))
    origins_.mark(frame, "");
  known = &*stacks_.insert(std::move(stack)).first;
  return *known;
}

const Stack &SymbolizedSnapshot::presentStackOf(const ThreadSnapshot &thread) {
  // The innermost frame of a rank that crashed is not at a call, even if it was at one before.
  const bool atMpiCall = thread.inCall() || thread.need == Need::Polling;
  if (!thread.unwound.empty())
    return resolve(thread.frames, thread.unwound, atMpiCall);
  if (!thread.inCall() && !thread.frames.empty())
    return resolve(thread.frames, {}, false);
  if (const CollectiveCall *call = thread.collective(); call != nullptr && thread.frames.empty())
    return stackAt({thread.current.returnAddress, call->path});
  return resolve(thread.frames, {&thread.current.returnAddress, 1}, atMpiCall);
}

const Stack &SymbolizedSnapshot::stackOf(const ThreadSnapshot &thread) {
  const Stack &stack = presentStackOf(thread);
  // The interpreter is shutting down, and the script was last where it raised.
  return stack.empty() && !thread.traceback.empty() ? resolve({}, thread.traceback, false) : stack;
}

const Stack &SymbolizedSnapshot::stackOf(const ThreadSnapshot &thread, const HistoryEntry &entry) {
  if (thread.collective() == &entry.call)
    return stackOf(thread);
  return stackAt({entry.returnAddress, entry.call.path});
}

const Stack &SymbolizedSnapshot::stackAt(const Site &site) {
  const auto path = snapshot.paths.find(site.path);
  if (path == snapshot.paths.end())
    return resolve({}, {&site.returnAddress, 1}, true);
  if (!path->second.callers.empty())
    return resolve(path->second.frames, path->second.callers, path->second.returnAddress == 0);
  const Address address = site.returnAddress != 0 ? site.returnAddress : path->second.returnAddress;
  return resolve(path->second.frames, {&address, 1}, path->second.returnAddress == 0);
}

StackFrame SymbolizedSnapshot::placeAt(const Site &site) { return mainFrame(stackAt(site)); }

std::string SymbolizedSnapshot::nameOf(CommunicatorId communicator) {
  std::string &name = names_[communicator];
  if (!name.empty())
    return name;
  const CommunicatorSnapshot *known = snapshot.communicator(communicator);
  if (communicator == worldId)
    return name = "MPI_COMM_WORLD";
  if (known == nullptr)
    return name = "a communicator that was freed later";
  if (!known->name.empty())
    return name = known->name.starts_with("MPI_") ? known->name : fmt::format("'{}'", known->name);

  const CallInfo &maker = callInfo(known->madeBy);
  const std::string place = placeText(placeAt(known->madeAt));
  // Many can come from one line, so the name has a part of the ID.
  return name =
             fmt::format("{} {:04x} ({}{}{})",
                         maker.has(Role::NewWin)    ? "window"
                         : maker.has(Role::NewFile) ? "file"
                                                    : "communicator",
                         communicator & UINT16_MAX, maker.name, place.empty() ? "" : " at ", place);
}

std::vector<std::string> SymbolizedSnapshot::gaps() const {
  std::vector<std::string> gaps = symbols_->gaps();
  if (std::string changed = origins_.changedSourcesText(); !changed.empty())
    gaps.push_back(std::move(changed));
  return gaps;
}

} // namespace mpilint::diagnosis
