// Most guards stand before calls that never reach a collective, and many are in hot loops. So a
// guard that is evaluated often without guarding one is put to sleep, and then costs one test.
#include "runtime/prediction/OpenGuards.h"

#include "runtime/base/LoadedModules.h"
#include "runtime/recorder/FrameArray.h"

#include <cerrno>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>
#include <utility>

namespace mpilint::prediction {

[[gnu::tls_model("initial-exec")]] constinit thread_local GuardThread *guardThread = nullptr;

namespace {

constexpr unsigned evaluationsBeforeSleep = 256;
constexpr unsigned passesPerInterval = 4;
/// A guard's passes are kept in its first intervals, and after those when the sleepers are woken.
constexpr unsigned earlyIntervals = 8;
/// Each wait for the next waking is longer by this fraction of the run so far.
constexpr unsigned wakingDivisor = 8;
constexpr unsigned mostAnswers = 64; ///< A callee that runs more getters than this is no getter.
constexpr std::size_t mostColourTests = 8;

/// Intervals are what lies between the collectives of all ranks, so all ranks count them alike.
std::atomic<std::uint64_t> interval = 1;
std::atomic<std::uint64_t> lastWaking = 1;

/// It allocates nothing, since the program's allocator may have guards itself.
struct Sleepers {
  std::mutex mutex;
  unsigned long long unloads = 0; ///< Of libraries, when the first fell asleep.
  std::size_t count = 0;
  std::array<GuardState *, 1U << 15> states{};
};
constinit Sleepers sleepers;

template <class T> T peek(T &field) {
  return std::atomic_ref(field).load(std::memory_order_relaxed);
}
template <class T> void poke(T &field, unsigned value) {
  std::atomic_ref(field).store(value, std::memory_order_relaxed);
}

[[gnu::noinline]] void putToSleep(GuardState &state) {
  // A signal handler or a forked child must not wait here.
  const std::unique_lock lock(sleepers.mutex, std::try_to_lock);
  if (!lock)
    return;
  poke(state.awake, 0);
  poke(state.hasSlept, 1);
  if (sleepers.count < sleepers.states.size())
    sleepers.states[sleepers.count++] = &state;
}

void wakeSleepers() {
  const unsigned long long unloads = loaderCounts().unloads;
  const std::lock_guard lock(sleepers.mutex);
  const bool someMayBeGone = std::exchange(sleepers.unloads, unloads) != unloads;
  for (GuardState *state : std::span(sleepers.states).first(std::exchange(sleepers.count, 0))) {
    if (someMayBeGone && !moduleAt(state).holds(reinterpret_cast<std::uintptr_t>(state)))
      continue;
    poke(state->evaluations, 0);
    poke(state->awake, 1);
  }
}

void releaseThread(void *memory) {
  std::exchange(guardThread, nullptr)->~GuardThread();
  munmap(memory, sizeof(GuardThread));
}

[[gnu::noinline, gnu::cold]] GuardThread *makeThread() {
  static const pthread_key_t exitKey = [] {
    pthread_key_t key{};
    pthread_key_create(&key, releaseThread);
    return key;
  }();
  const int savedError = errno;
  void *memory = mmap(nullptr, sizeof(GuardThread), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) {
    guardThread = new (memory) GuardThread;
    pthread_setspecific(exitKey, memory);
  }
  errno = savedError;
  return guardThread;
}

GuardThread *ownThread() { return guardThread != nullptr ? guardThread : makeThread(); }

/// Fibers take turns on one thread, so their guards do not nest.
bool isOnOtherStack(const void *variable) {
  return frameThread.stackSize != 0 &&
         !frameThread.ownsStack(reinterpret_cast<std::uintptr_t>(variable));
}

/// The upper bits of `open` hold where the function's own guards begin, plus 1.
unsigned firstOwn(const GuardThread &thread, OpenJoins &open) {
  if (open >> joinBits == 0)
    open |= OpenJoins{thread.depth + 1} << joinBits;
  return std::min<unsigned>((open >> joinBits) - 1, thread.depth);
}

void noteOpen(GuardThread &thread, OpenJoins &open, const Evaluation &evaluation) {
  unsigned at = firstOwn(thread, open);
  // A loop's guard takes its own earlier place.
  while (at < thread.depth && thread.open[at].guard != evaluation.guard)
    ++at;
  if (at == GuardThread::capacity)
    return;
  const std::uint64_t round = at < thread.depth ? thread.open[at].round + 1 : 0;
  thread.depth = std::max(thread.depth, at + 1);
  thread.open[at] = evaluation;
  thread.open[at].round = round;
  open |= bitOfJoin(evaluation.join);
}

void notePassed(GuardThread &thread, GuardState &state, const Evaluation &evaluation) {
  const std::uint64_t now = interval.load(std::memory_order_relaxed);
  if (peek(state.lastPassedIn) != static_cast<std::uint16_t>(now)) {
    const unsigned earlier = peek(state.intervalsPassed);
    if (earlier == earlyIntervals && lastWaking.load(std::memory_order_relaxed) != now)
      return;
    poke(state.intervalsPassed, std::min(earlier + 1, earlyIntervals));
    poke(state.lastPassedIn, now);
    poke(state.passesInInterval, 0);
  }
  const unsigned passes = peek(state.passesInInterval);
  if (passes >= passesPerInterval || thread.passedCount == GuardThread::capacity)
    return;
  poke(state.passesInInterval, passes + 1);
  thread.passed[thread.passedCount++] = evaluation;
}

void stopAsking(GuardThread &thread) {
  if (std::uint32_t *askers = std::exchange(thread.askers, nullptr))
    --std::atomic_ref(*askers);
}

} // namespace

void keepAwake(Evaluation &open) {
  GuardState &state = *open.state;
  // A loop's guard may have fallen asleep since, and then holds the operands of an earlier round.
  open.hasSlept = peek(state.hasSlept) != 0;
  if (peek(state.hasGuarded) == 0) {
    poke(state.hasGuarded, 1);
    poke(state.awake, 1);
  }
}

void beginInterval() {
  const std::uint64_t now = ++interval;
  if (const std::uint64_t last = lastWaking; now > last + (last / wakingDivisor)) {
    lastWaking = now;
    wakeSleepers();
  }
}

} // namespace mpilint::prediction

using namespace mpilint;
using namespace mpilint::prediction;

void mpilint_guard(GuardState *guard, OpenJoins *open, std::uint32_t way, ComparisonId comparison,
                   std::int64_t left, std::int64_t right) {
  if (peek(guard->hasGuarded) == 0) {
    const unsigned evaluations = peek(guard->evaluations) + 1;
    if (evaluations > evaluationsBeforeSleep)
      return putToSleep(*guard);
    poke(guard->evaluations, evaluations);
  }
  GuardThread *thread = ownThread();
  if (thread == nullptr || comparison == 0 || isOnOtherStack(__builtin_frame_address(0)))
    return;
  const Evaluation evaluation{guard->id,
                              guard->join,
                              static_cast<std::uint8_t>(way),
                              peek(guard->hasSlept) != 0,
                              {comparison, left, right},
                              guard};
  if ((guard->ways & GuardState::opens(way)) != 0)
    noteOpen(*thread, *open, evaluation);
  if ((guard->ways & GuardState::passes(way)) != 0 && peek(guard->hasGuarded) == 0)
    notePassed(*thread, *guard, evaluation);
}

void mpilint_join(OpenJoins *open, std::uint32_t join) {
  GuardThread *thread = guardThread;
  if (thread == nullptr || *open == 0)
    return;
  unsigned depth = firstOwn(*thread, *open);
  *open = *open >> joinBits << joinBits;
  if (join != everyJoin)
    for (; depth < thread->depth && thread->open[depth].join != join; ++depth)
      *open |= bitOfJoin(thread->open[depth].join);
  thread->depth = depth;
}

void mpilint_mark(OpenJoins *open) {
  if (GuardThread *thread = ownThread(); thread && !isOnOtherStack(__builtin_frame_address(0)))
    firstOwn(*thread, *open);
}

void mpilint_ask(std::uint32_t *askers) {
  GuardThread *thread = ownThread();
  if (thread == nullptr)
    return;
  thread->answerer = nullptr;
  thread->answers = 0;
  if (thread->askers == nullptr)
    ++std::atomic_ref(*(thread->askers = askers));
}

void mpilint_answer(const void *function, ComparisonId comparison, std::int64_t left,
                    std::int64_t right) {
  GuardThread *thread = guardThread;
  if (thread == nullptr || thread->askers == nullptr)
    return;
  thread->answerer = function;
  thread->answer = {comparison, left, right};
  if (++thread->answers == mostAnswers) {
    thread->answerer = nullptr;
    stopAsking(*thread);
  }
}

void mpilint_fetch(std::uint32_t *askers, const void *callee, Compared *answer) {
  GuardThread *thread = guardThread;
  if (thread == nullptr)
    return;
  if (std::exchange(thread->answerer, nullptr) == callee)
    *answer = thread->answer;
  if (askers != nullptr)
    stopAsking(*thread);
}

void mpilint_colour_test(std::int64_t value) {
  if (GuardThread *thread = ownThread()) {
    if (thread->colourTests.size() == mostColourTests)
      thread->colourTests.erase(thread->colourTests.begin());
    thread->colourTests.push_back(value);
  }
}

void mpilint_colour_known() {
  if (GuardThread *thread = ownThread())
    thread->isColourKnown = true;
}
