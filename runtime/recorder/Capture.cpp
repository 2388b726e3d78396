// Captures the calling thread's path at an MPI call, and logs each distinct path once.
#include "runtime/paths/Decode.h"
#include "runtime/recorder/CallerLog.h"
#include "runtime/recorder/Callers.h"
#include "runtime/recorder/FrameArray.h"
#include "runtime/recorder/LiveRecord.h"
#include "runtime/recorder/Python.h"
#include "runtime/recorder/Sleep.h"

#include "runtime/recorder/Capture.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <set>
#include <span>
#include <utility>

namespace mpilint::recorder {
namespace {

using Slots = std::span<const FrameSlot>;

/// Maps what is quick to hash, an address included, to the ID of a path that has been logged.
/// `check` is the key xor the ID, so that a reader needs no lock to notice a torn entry.
struct CacheEntry {
  std::atomic<std::uint64_t> check;
  std::atomic<PathId> path;
};
constexpr unsigned cacheBits = 12;
std::array<CacheEntry, 1U << cacheBits> cache;

CacheEntry &entryOf(std::uint64_t key) { return cache[key >> (64 - cacheBits)]; }

std::mutex logLock;
std::atomic<RankPaths *> area;
std::atomic<RankCallers *> unwoundArea;
bool (*commitPart)(const void *, std::size_t) = nullptr;

struct LoggedPaths {
  static constexpr std::size_t mostKeys = 65536;

  std::set<PathId> ids;
  std::map<std::uint64_t, PathId> byKey; ///< What no longer fits in `cache`.
  CallerLog callers;
};

/// Never destroyed: programs call MPI from their own static destructors.
LoggedPaths &logged() {
  static auto *paths = new LoggedPaths;
  return *paths;
}

/// What a capture has found, short of unwinding.
struct Sighting {
  Slots slots;
  std::uint64_t framesHash = 0;
  bool complete = false; ///< The frame array reaches up to the MPI call.
  bool inScript = false;
  bool hasSleepers = false; ///< The stack has frames that `slots` lacks.
};

/// The multiplication is off the chain that links one frame to the next.
std::uint64_t extend(std::uint64_t hash, std::uint64_t value) {
  return (std::rotl(hash, 23) * 3) + (value * goldenRatio);
}

std::uint64_t extend(std::uint64_t hash, FrameWord word) {
  return extend(hash, (std::uint64_t{word.function} << 16) | word.site);
}

PathId finish(std::uint64_t framesHash, std::uint64_t address) {
  return extend(framesHash, address) | 1;
}

void forgetPaths() {
  logged() = {};
  for (CacheEntry &entry : cache)
    entry.path.store(0, std::memory_order_relaxed);
}

void log(RankPaths &paths, PathId path, Caller caller, const Sighting &seen,
         std::span<const std::uint64_t> callers) {
  RankCallers *tree = unwoundArea;
  const std::size_t words = RankPaths::headerWords + seen.slots.size();
  if (logged().ids.contains(path))
    return;
  if (paths.logUsed + words > paths.log.size() || (tree != nullptr && !CallerLog::hasRoom(*tree))) {
    // The paths that are still in use come back at their next call.
    paths.logUsed = 0;
    if (tree != nullptr)
      tree->nodesUsed = 0;
    forgetPaths();
  }
  logged().ids.insert(path);
  frameThread.pathIsNew = true;
  if (tree != nullptr && !callers.empty())
    logged().callers.add(*tree, path, callers);
  if (!commitInPathArea(&paths.log[paths.logUsed], words * sizeof(std::uint64_t)))
    return;
  std::uint32_t used = paths.logUsed;
  paths.log[used++] = path;
  paths.log[used++] = seen.complete ? 0 : caller.returnAddress;
  paths.log[used++] = seen.slots.size();
  for (const FrameSlot &slot : seen.slots)
    paths.log[used++] = std::bit_cast<std::uint64_t>(slot.word);
  std::atomic_ref(paths.logUsed).store(used, std::memory_order_release);
}

std::size_t findCallers(Caller caller, const Sighting &seen,
                        std::span<std::uint64_t, stackCapacity> callers) {
  callers[0] = caller.returnAddress;
  std::size_t count = seen.complete ? 0 : 1;
  if (!seen.complete && unwoundArea != nullptr) {
    count = unwindCallers(caller, seen.inScript, callers);
    // The rank may be outside MPI when these addresses need names.
    if (LiveRecord::exists())
      live().recordModules();
  }
  return seen.inScript ? addPythonFrames(callers, count, 0) : count;
}

bool endsInMpi(Slots slots) { return !slots.empty() && callsMpi(slots.back().word.site); }

/// Makes it what it would have been with all functions awake, since they sleep on only some ranks.
void addSleepers(Caller caller, Sighting &seen, std::vector<FrameSlot> &storage) {
  storage = mergeFrames(seen.slots, findSleepingCallers(caller, seen.inScript));
  seen.slots = storage;
  seen.complete = endsInMpi(seen.slots);
  seen.framesHash = 0;
  for (const FrameSlot &slot : seen.slots)
    seen.framesHash = extend(seen.framesHash, slot.word);
}

/// The caller is apart from the rest, or GCC would pack it into a vector in every capture, and
/// stall.
[[gnu::noinline]] PathId identify(Caller caller, Sighting seen, std::uint64_t key) {
  std::unique_lock lock(logLock);
  const auto known = logged().byKey.find(key);
  PathId path = known != logged().byKey.end() ? known->second : 0;
  if (path == 0) {
    lock.unlock();
    std::vector<FrameSlot> merged;
    if (seen.hasSleepers)
      addSleepers(caller, seen, merged);
    std::array<std::uint64_t, stackCapacity> addresses;
    const std::span callers(addresses.data(), findCallers(caller, seen, addresses));
    lock.lock();
    path = finish(seen.framesHash, logged().callers.stableHash(callers));
    if (RankPaths *paths = area)
      log(*paths, path, caller, seen, callers);
    if (logged().byKey.size() == LoggedPaths::mostKeys)
      logged().byKey.clear();
    logged().byKey.emplace(key, path);
  }
  CacheEntry &entry = entryOf(key);
  entry.path.store(path, std::memory_order_relaxed);
  entry.check.store(key ^ path, std::memory_order_relaxed);
  return path;
}

/// Nothing on a stack whose frames are not recorded.
[[gnu::always_inline]] inline std::optional<Slots> liveSlots(std::uintptr_t stackTop) {
  if (!frameThread.ownsStack(stackTop))
    return std::nullopt;
  const ThreadFrames &frames = *frameThread.frames;
  const Slots slots(frames.slots.data(), liveDepth(frames, stackTop));
  return !slots.empty() && isCarvedFrom(slots.back(), stackTop) ? std::nullopt
                                                                : std::optional(slots);
}

} // namespace

PathId capturePath(Caller caller) {
  ++frameThread.captures;
  if (frameThread.sleepersNoted != sleeperCount.load(std::memory_order_relaxed)) [[unlikely]]
    noteLostCounts();
  const std::optional<Slots> recorded = liveSlots(caller.stackTop);
  Slots slots = recorded.value_or(Slots());
  std::uint64_t hash = 0;
  for (const FrameSlot &slot : slots) {
    // Frames above one that has returned were left by an exception that we did not see caught.
    if (slot.word.site == FrameWord::returned) [[unlikely]] {
      slots = Slots(slots.data(), &slot);
      break;
    }
    hash = extend(hash, slot.word);
  }
  const bool complete = endsInMpi(slots);
  const BufferSizes announced = std::exchange(frameThread.announced, {});
  frameThread.buffers = complete ? announced : BufferSizes{};

  const std::uint64_t script = hasPython ? hashPythonFrames() : 0;
  std::uint64_t callers = complete ? 0 : caller.returnAddress;
  bool hasSleepers = false;
  if (complete ? frameThread.searched < slots.size()
               : unwoundArea.load(std::memory_order_relaxed) != nullptr || anyHasSlept()) {
    const CallersHash found = hashCallers(caller, script != 0, hash);
    hasSleepers = found.hasSleepers && recorded;
    if (hasSleepers || !complete)
      callers = found.value;
    if (!hasSleepers && recorded)
      frameThread.searched = slots.size();
  }
  frameThread.pathHasFrames = !slots.empty() || hasSleepers;
  frameThread.pathIsNew = false;

  const std::uint64_t key = extend(hash, callers + script);
  const CacheEntry &entry = entryOf(key);
  const PathId path = entry.path.load(std::memory_order_relaxed);
  if ((entry.check.load(std::memory_order_relaxed) ^ path) == key && path != 0) [[likely]]
    return path;
  return identify(caller, {slots, hash, complete, script != 0, hasSleepers}, key);
}

PathId idOfPath(std::span<const FrameWord> frames) {
  std::uint64_t hash = 0;
  for (const FrameWord word : frames)
    hash = extend(hash, word);
  return finish(hash, 0);
}

BufferSizes knownBufferSizes() { return frameThread.buffers; }

void usePathArea(RankPaths *paths, bool (*commit)(const void *, std::size_t)) {
  const std::lock_guard lock(logLock);
  forgetPaths();
  unwoundArea = nullptr;
  area = paths;
  commitPart = commit;
}

RankPaths *pathArea() { return area; }

void useCallerArea(RankCallers *callers) { unwoundArea = callers; }
RankCallers *callerArea() { return unwoundArea; }

bool commitInPathArea(const void *start, std::size_t size) {
  return commitPart == nullptr || commitPart(start, size);
}

} // namespace mpilint::recorder
