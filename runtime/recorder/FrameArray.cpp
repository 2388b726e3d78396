// Keeps each thread's frame array and trail: the functions that instrumented code calls.
#include "runtime/recorder/FrameArray.h"

#include "runtime/recorder/Sleep.h"

#include <cerrno>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mpilint::recorder {

[[gnu::tls_model("initial-exec")]] constinit thread_local FrameThread frameThread;

namespace {

struct alignas(scratchLineBytes) ScratchLine {
  FrameWord word;
};
std::array<ScratchLine, 1U << scratchLineBits> scratch;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool isShared = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadFrames *copyForChild = nullptr;

FrameWord *scratchFrame(std::uintptr_t stackTop) {
  const std::uint64_t hash = (stackTop >> scratchStackShift) * goldenRatio;
  return &scratch[hash >> (64 - scratchLineBits)].word;
}

ThreadFrames *mapPrivately(const ThreadFrames *content) {
  void *memory = mmap(nullptr, sizeof(ThreadFrames), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return nullptr;
  if (content != nullptr)
    std::memcpy(memory, content, sizeof(ThreadFrames));
  return static_cast<ThreadFrames *>(memory);
}

/// With `keptSize` 0, the pages of a shared mapping stay where they are as well.
bool mapOverArray(ThreadFrames *source, std::size_t keptSize) {
  // Past the C library, since UCX patches its mremap with one that loses the new address.
  return source != nullptr &&
         syscall(SYS_mremap, source, keptSize, sizeof(ThreadFrames),
                 long{MREMAP_MAYMOVE | MREMAP_FIXED}, frameThread.frames) != -1;
}

// The copy is made before the fork, since afterwards the parent goes on changing the array.
void beforeFork() { copyForChild = isShared ? mapPrivately(frameThread.frames) : nullptr; }

void afterForkInParent() {
  if (copyForChild != nullptr)
    munmap(copyForChild, sizeof(ThreadFrames));
}

void afterForkInChild() {
  mapOverArray(copyForChild, sizeof(ThreadFrames));
  isShared = false;
}

void releaseArray(void *frames) {
  frameThread.stackSize = 0;
  frameThread.frames = nullptr;
  isShared = false;
  munmap(frames, sizeof(ThreadFrames));
}

pthread_key_t makeExitKey() {
  pthread_key_t key{};
  pthread_key_create(&key, releaseArray);
  pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);
  return key;
}

/// The program's allocator may be instrumented, and call back into us from here.
[[gnu::noinline, gnu::cold]] void makeArray() {
  frameThread.tried = true;
  const int savedError = errno;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void *low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    static const pthread_key_t exitKey = makeExitKey();
    if (ThreadFrames *frames = mapPrivately(nullptr)) {
      pthread_setspecific(exitKey, frames);
      frameThread.frames = frames;
      frameThread.stackLow = reinterpret_cast<std::uintptr_t>(low);
      frameThread.stackSize = size;
    }
  }
  errno = savedError;
}

[[gnu::always_inline]] inline FrameWord *push(FunctionId function, std::uintptr_t stackTop,
                                              std::uintptr_t stackBottom) {
  ThreadFrames &frames = *frameThread.frames;
  frames.trail.countEntry(function);
  const unsigned depth = liveDepth(frames, stackTop);
  std::uint16_t detached = 0;
  const std::uintptr_t gap = (depth > 0 ? frames.slots[depth - 1].stackBottom : 0) - stackTop;
  if (gap != 0) {
    if (depth > 0 && isCarvedFrom(frames.slots[depth - 1], stackTop))
      return scratchFrame(stackTop);
    detached = depth > 0 ? 1 : 0;
  }
  if (depth == ThreadFrames::capacity) [[unlikely]]
    return scratchFrame(stackTop);
  if (depth <= frameThread.searched)
    frameThread.searched = gap >= SleepState::leastStackBytes && anyHasSlept() ? depth : depth + 1;
  FrameSlot &slot = frames.slots[depth];
  slot = {{FrameWord::noCallYet, detached, function}, stackTop, stackBottom};
  frames.depth = depth + 1;
  return &slot.word;
}

[[gnu::noinline]] FrameWord *enterSlowly(FunctionId function, std::uintptr_t stackTop,
                                         std::uintptr_t stackBottom) {
  if (!frameThread.tried)
    makeArray();
  return frameThread.ownsStack(stackTop) ? push(function, stackTop, stackBottom)
                                         : scratchFrame(stackTop);
}

[[gnu::always_inline]] inline FrameWord *enter(FunctionId function, std::uintptr_t stackTop,
                                               std::uintptr_t stackBottom) {
  if (!frameThread.ownsStack(stackTop)) [[unlikely]]
    return enterSlowly(function, stackTop, stackBottom);
  return push(function, stackTop, stackBottom);
}

[[gnu::noinline, gnu::cold]] FrameWord *enterAndSleep(SleepState &function, std::uintptr_t stackTop,
                                                      std::uintptr_t stackBottom) {
  // The function has called its hook from there.
  putToSleep(function, reinterpret_cast<const std::uintptr_t *>(stackBottom)[-1]);
  return enter(function.id, stackTop, stackBottom);
}

/// Null for a branch that has slept: a copy of it in another unit would count only some outcomes.
BranchCount *counterOf(Trail &trail, BranchId branch, bool maySleep) {
  const std::size_t sets = trail.branches.size() / Trail::ways;
  BranchCount *set = &trail.branches[branch % sets * Trail::ways];
  BranchCount *oldest = set;
  for (BranchCount *way = set; way != set + Trail::ways; ++way) {
    if (way->branch == branch)
      return way;
    if (trail.tick - way->tick > trail.tick - oldest->tick)
      oldest = way;
  }
  if (maySleep && trail.hasLost(branch))
    return nullptr;
  *oldest = {.branch = branch, .partial = oldest->branch != 0};
  return oldest;
}

void countOutcome(BranchId branch, std::uint32_t way, bool maySleep) {
  Trail *trail = makeThreadTrail();
  if (BranchCount *counter = trail != nullptr ? counterOf(*trail, branch, maySleep) : nullptr) {
    counter->tick = ++trail->tick;
    counter->last = way;
    counter->sum += counter->last;
    ++counter->evaluations;
  }
}

} // namespace

void shareThreadFrames(ThreadFrames &area) {
  if (!frameThread.tried)
    makeArray();
  if (frameThread.frames == nullptr)
    return;
  area = *frameThread.frames;
  isShared = mapOverArray(&area, 0);
  if (!isShared) // A stack that is never updated would be a false one.
    area.depth = 0;
}

void unshareThreadFrames() {
  if (isShared)
    isShared = !mapOverArray(mapPrivately(frameThread.frames), sizeof(ThreadFrames));
}

Trail *makeThreadTrail() {
  if (!frameThread.tried) [[unlikely]]
    makeArray();
  return threadTrail();
}

Trail *threadTrail() {
  return frameThread.frames != nullptr ? &frameThread.frames->trail : nullptr;
}

} // namespace mpilint::recorder

using namespace mpilint;
using namespace mpilint::recorder;

FrameWord *mpilint_enter(FunctionId function, std::uintptr_t stackTop, std::uintptr_t stackBottom) {
  return enter(function, stackTop, stackBottom);
}

FrameWord *mpilint_enter_or_sleep(SleepState *function, std::uintptr_t stackTop,
                                  std::uintptr_t stackBottom) {
  if (isDueToSleep(*function, frameThread.captures)) [[unlikely]]
    return enterAndSleep(*function, stackTop, stackBottom);
  return enter(function->id, stackTop, stackBottom);
}

void mpilint_resume(FrameWord *frame) {
  ThreadFrames *frames = frameThread.frames;
  if (frames == nullptr)
    return;
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(frame) -
                                reinterpret_cast<std::uintptr_t>(frames->slots.data());
  if (offset < sizeof frames->slots)
    frames->depth = (offset / sizeof(FrameSlot)) + 1;
}

void mpilint_branch(BranchId branch, std::uint32_t way) { countOutcome(branch, way, false); }

void mpilint_branch_or_sleep(SleepState *branch, std::uint32_t way) {
  if (isDueToSleep(*branch, frameThread.captures)) [[unlikely]]
    putToSleep(*branch, 0);
  countOutcome(branch->id, way, true);
}

void mpilint_buffers(std::uint32_t send, std::uint32_t receive) {
  frameThread.announced = {send, receive};
}
