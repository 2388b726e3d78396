// Captures the calling thread's path at an MPI call, and logs each distinct path once.
#include "runtime/base/Files.h"
#include "runtime/base/LoadedModules.h"
#include "runtime/recorder/FrameArray.h"

#include "runtime/recorder/Capture.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <set>
#include <span>
#include <string_view>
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

std::mutex logLock;
std::atomic<RankPaths *> area;
bool (*commitPart)(const void *, std::size_t) = nullptr;

/// Never destroyed: programs call MPI from their own static destructors.
std::set<PathId> &logged() {
  static auto *paths = new std::set<PathId>;
  return *paths;
}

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

/// An address as its module's file name and an offset, which address randomisation leaves alone.
std::uint64_t stableAddress(std::uintptr_t address) {
  const LoadedModule module = moduleAt(address);
  return module.holds(address)
             ? extend(std::hash<std::string_view>()(fileNameOf(module.path)), address - module.bias)
             : address;
}

void forgetPaths() {
  logged().clear();
  for (CacheEntry &entry : cache)
    entry.path.store(0, std::memory_order_relaxed);
}

void log(RankPaths &paths, PathId path, Slots slots, std::uintptr_t returnAddress) {
  const std::size_t words = RankPaths::headerWords + slots.size();
  if (paths.logUsed + words > paths.log.size()) {
    // The paths that are still in use come back at their next call.
    paths.logUsed = 0;
    forgetPaths();
  }
  if (!logged().insert(path).second ||
      !commitInPathArea(&paths.log[paths.logUsed], words * sizeof(std::uint64_t)))
    return;
  std::uint32_t used = paths.logUsed;
  for (const std::uint64_t word : {path, std::uint64_t{returnAddress}, std::uint64_t{slots.size()}})
    paths.log[used++] = word;
  for (const FrameSlot &slot : slots)
    paths.log[used++] = std::bit_cast<std::uint64_t>(slot.word);
  std::atomic_ref(paths.logUsed).store(used, std::memory_order_release);
}

[[gnu::noinline]] PathId identify(std::uint64_t framesHash, Slots slots,
                                  std::uintptr_t returnAddress, CacheEntry &entry,
                                  std::uint64_t key) {
  const PathId path = finish(framesHash, returnAddress != 0 ? stableAddress(returnAddress) : 0);
  const std::lock_guard lock(logLock);
  if (RankPaths *paths = area)
    log(*paths, path, slots, returnAddress);
  entry.path.store(path, std::memory_order_relaxed);
  entry.check.store(key ^ path, std::memory_order_relaxed);
  return path;
}

Slots liveSlots(std::uintptr_t stackTop) {
  if (!frameThread.ownsStack(stackTop))
    return {};
  const ThreadFrames &frames = *frameThread.frames;
  const Slots slots(frames.slots.data(), liveDepth(frames, stackTop));
  return !slots.empty() && isCarvedFrom(slots.back(), stackTop) ? Slots() : slots;
}

} // namespace

PathId capturePath(Caller caller) {
  Slots slots = liveSlots(caller.stackTop);
  std::uint64_t hash = 0;
  for (const FrameSlot &slot : slots) {
    // Frames above one that has returned were left by an exception that we did not see caught.
    if (slot.word.site == FrameWord::returned) [[unlikely]] {
      slots = Slots(slots.data(), &slot);
      break;
    }
    hash = extend(hash, slot.word);
  }
  const bool complete = !slots.empty() && callsMpi(slots.back().word.site);
  const BufferSizes announced = std::exchange(frameThread.announced, {});
  frameThread.buffers = complete ? announced : BufferSizes{};

  const std::uintptr_t returnAddress = complete ? 0 : caller.returnAddress;
  const std::uint64_t key = extend(hash, returnAddress);
  CacheEntry &entry = cache[key >> (64 - cacheBits)];
  const PathId path = entry.path.load(std::memory_order_relaxed);
  if ((entry.check.load(std::memory_order_relaxed) ^ path) == key && path != 0) [[likely]]
    return path;
  return identify(hash, slots, returnAddress, entry, key);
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
  area = paths;
  commitPart = commit;
}

RankPaths *pathArea() { return area; }

bool commitInPathArea(const void *start, std::size_t size) {
  return commitPart == nullptr || commitPart(start, size);
}

} // namespace mpilint::recorder
