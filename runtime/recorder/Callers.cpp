// The unwinder walks each distinct stack once, and we note in which words it found the return
// addresses. From the same call with the same stack pointer, the caller's return address lies in
// the same word again, and if that matches so does the next. So comparing those words proves that
// the whole stack is the same. A frame whose size varies adds the word that holds its frame
// pointer, and a sleeping function adds its frame word.
#include "runtime/recorder/Callers.h"

#include "runtime/base/Hash.h"
#include "runtime/recorder/Python.h"
#include "runtime/recorder/Sleep.h"
#include "runtime/recorder/Unwind.h"

#include <cerrno>
#include <pthread.h>
#include <sys/mman.h>

namespace mpilint::recorder {

#ifdef __x86_64__
namespace {

/// A word of the stack, and what it held.
struct Guard {
  std::uint64_t address;
  std::uint64_t value;
};

/// The runtime's own frames come first.
constexpr std::size_t mostFrames = stackCapacity + 12;

struct KnownStack {
  std::uint64_t key;
  std::uint64_t hash;
  std::uint32_t firstGuard;
  std::uint16_t guardCount;
  bool hasSleepers;
};

/// Stacks that begin alike form a tree: where one fails a guard, the value that is there instead
/// gives the key of the next to try. It is zeroed pages at first, and starts again when it is full.
struct StackCache {
  static constexpr std::uint32_t capacity = 8191;

  std::uint32_t stackCount;
  std::uint32_t guardCount;
  std::array<std::uint16_t, 16384> index; ///< 1 + a place in `stacks`, or 0.
  std::array<KnownStack, capacity> stacks;
  std::array<Guard, 32 * std::size_t{capacity}> guards;

  /// Where that key is, or belongs.
  std::uint16_t &placeOf(std::uint64_t key) {
    for (std::uint64_t place = key;; ++place)
      if (std::uint16_t &entry = index[place % index.size()];
          entry == 0 || stacks[entry - 1].key == key)
        return entry;
  }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local StackCache *stackCache = nullptr;

/// Sanitizers take some of these words for the red zones of a function's variables.
[[gnu::no_sanitize("address", "thread")]] inline std::uint64_t wordAt(std::uint64_t address) {
  return *reinterpret_cast<const std::uint64_t *>(address);
}

struct Trace {
  std::array<UnwoundFrame, mostFrames> frames;
  std::size_t first = 0; ///< The frame that called MPI.
  std::size_t end = 0;
  std::size_t count;

  Trace(Caller caller, bool endsAtInterpreter) : count(unwindSafely(frames)) {
    while (first < count && frames[first].stackPointer != caller.stackTop)
      ++first;
    // A return address that is not where `call` puts it belongs to a signal.
    for (end = first; end < std::min(count, first + stackCapacity) &&
                      wordAt(frames[end].stackPointer - 8) == frames[end].address;)
      if (const std::uint64_t address = frames[end++].address;
          endsAtInterpreter && isInInterpreter(address))
        break;
  }

  /// The word in which a function further in has saved that frame's frame pointer, or 0.
  std::uint64_t savedFramePointer(std::size_t frame) const {
    const std::uint64_t value = frames[frame].framePointer;
    while (frame > 0 && frames[frame - 1].framePointer == value)
      --frame;
    for (std::uint64_t word = frames[frame].stackPointer - 16;
         frame > 0 && word >= frames[frame - 1].stackPointer; word -= 8)
      if (wordAt(word) == value)
        return word;
    return 0;
  }

  template <class Visit> void forEachSleepingFrame(Visit visit) const {
    for (std::size_t frame = first; frame < end && frame + 1 < count; ++frame)
      if (const std::optional<SleepingFrame> found = findSleepingFrame(
              frames[frame].address, frames[frame].stackPointer, frames[frame + 1].stackPointer))
        visit(*found);
  }

  /// In the order in which each makes the next safe to read.
  Guard *writeGuards(Guard *out) const {
    for (std::size_t frame = first; frame + 1 < end; ++frame) {
      const UnwoundFrame &own = frames[frame];
      const UnwoundFrame &caller = frames[frame + 1];
      if (own.framePointer >= own.stackPointer && own.framePointer <= caller.stackPointer - 16 &&
          own.framePointer % 8 == 0 && wordAt(own.framePointer + 8) == caller.address)
        if (const std::uint64_t word = savedFramePointer(frame))
          *out++ = {word, own.framePointer};
      *out++ = {caller.stackPointer - 8, caller.address};
    }
    return out;
  }
};

void releaseStackCache(void *cache) {
  stackCache = nullptr;
  munmap(cache, sizeof(StackCache));
}

void makeStackCache() {
  static const pthread_key_t exitKey = [] {
    pthread_key_t key{};
    pthread_key_create(&key, releaseStackCache);
    return key;
  }();
  const int savedError = errno;
  void *memory = mmap(nullptr, sizeof(StackCache), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory != MAP_FAILED) {
    madvise(memory, sizeof(StackCache), MADV_NOHUGEPAGE);
    pthread_setspecific(exitKey, memory);
    stackCache = static_cast<StackCache *>(memory);
  }
  errno = savedError;
}

[[gnu::noinline]] CallersHash learnStack(Caller caller, bool endsAtInterpreter, std::uint64_t key) {
  const Trace trace(caller, endsAtInterpreter);
  CallersHash hash{caller.returnAddress};
  for (std::size_t frame = trace.first; frame < trace.end; ++frame)
    hash.value = mix(hash.value, trace.frames[frame].address);
  std::array<Guard, 3 * stackCapacity> guards;
  Guard *end = trace.writeGuards(guards.data());
  trace.forEachSleepingFrame([&](const SleepingFrame &frame) {
    // It has led to MPI after all, so its next calls belong in the array.
    frame.wake();
    *end++ = {frame.wordAddress, wordAt(frame.wordAddress)};
    hash = {mix(hash.value, end[-1].value), true};
  });

  if (stackCache == nullptr)
    makeStackCache();
  if (StackCache *known = stackCache) {
    if (known->stackCount == known->capacity ||
        known->guardCount + guards.size() > known->guards.size()) {
      known->index = {};
      known->stackCount = known->guardCount = 0;
    }
    const auto count = static_cast<std::uint16_t>(end - guards.data());
    std::copy_n(guards.data(), count, &known->guards[known->guardCount]);
    known->stacks[known->stackCount++] = {key, hash.value, known->guardCount, count,
                                          hash.hasSleepers};
    known->guardCount += count;
    known->placeOf(key) = known->stackCount;
  }
  return hash;
}

} // namespace

std::size_t unwindCallers(Caller caller, bool endsAtInterpreter,
                          std::span<std::uint64_t, stackCapacity> out) {
  const Trace trace(caller, endsAtInterpreter);
  out[0] = caller.returnAddress;
  for (std::size_t frame = trace.first; frame < trace.end; ++frame)
    out[frame - trace.first] = trace.frames[frame].address;
  return std::max<std::size_t>(trace.end - trace.first, 1);
}

std::vector<FrameSlot> findSleepingCallers(Caller caller, bool endsAtInterpreter) {
  std::vector<FrameSlot> slots;
  Trace(caller, endsAtInterpreter).forEachSleepingFrame([&](const SleepingFrame &frame) {
    slots.push_back(frame.slot);
  });
  return slots;
}

[[gnu::noinline]] CallersHash hashCallers(Caller caller, bool endsAtInterpreter,
                                          std::uint64_t arrayHash) {
  // Asking for it makes this function save the program's frame pointer, if no other has.
  const auto ownFrame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::uint64_t key = mix(caller.returnAddress + arrayHash + (endsAtInterpreter ? 1 : 0),
                          caller.stackTop ^ ownFrame << 32);
  for (StackCache *known = stackCache; known != nullptr;) {
    const std::uint16_t entry = known->placeOf(key);
    if (entry == 0)
      break;
    const KnownStack &stack = known->stacks[entry - 1];
    const Guard *guard = &known->guards[stack.firstGuard];
    const Guard *end = guard + stack.guardCount;
    while (guard != end && wordAt(guard->address) == guard->value)
      ++guard;
    if (guard == end) [[likely]]
      return {stack.hash, stack.hasSleepers};
    key = mix(key + guard->address, wordAt(guard->address));
  }
  const CallersHash hash = learnStack(caller, endsAtInterpreter, key);
  asm volatile(""); // A tail call would give up that frame.
  return hash;
}

#else

std::size_t unwindCallers(Caller caller, bool, std::span<std::uint64_t, stackCapacity> out) {
  out[0] = caller.returnAddress;
  return 1;
}

std::vector<FrameSlot> findSleepingCallers(Caller, bool) { return {}; }

CallersHash hashCallers(Caller caller, bool, std::uint64_t) { return {caller.returnAddress}; }

#endif

} // namespace mpilint::recorder
