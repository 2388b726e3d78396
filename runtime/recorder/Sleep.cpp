#include "runtime/recorder/Sleep.h"

#include "runtime/recorder/FrameArray.h"
#include "runtime/recorder/Unwind.h"

#include <bit>

namespace mpilint::recorder {

constinit std::atomic<std::uint32_t> sleeperCount = 0;

namespace {

/// Any thread or signal handler may add one, so there is no lock. It is whole once `state` is set.
/// Its library may be gone, so `state` is followed only when its function is on the stack.
struct Sleeper {
  std::atomic<SleepState *> state;
  std::uint32_t id = 0;
  std::uintptr_t code = 0;
  std::atomic<std::uintptr_t> function; ///< The start of that code, once it has been asked for.
};
constinit std::array<Sleeper, 16384> everySleeper{};

std::span<Sleeper> sleepersSoFar() {
  return std::span(everySleeper).first(std::min<std::size_t>(sleeperCount, everySleeper.size()));
}

std::uintptr_t functionOf(Sleeper &sleeper) {
  if (sleeper.function == 0)
    sleeper.function = functionAround(sleeper.code);
  return sleeper.function;
}

/// Only if there is just one, since memory that the call has not written may hold anything.
[[gnu::no_sanitize("address", "thread")]] std::optional<SleepingFrame>
findFrameWord(const Sleeper &sleeper, std::uintptr_t stackBottom, std::uintptr_t stackTop) {
  const auto mark = std::bit_cast<std::uint64_t>(SleepState{SleepState::asleep, sleeper.id});
  std::optional<SleepingFrame> found;
  for (std::uintptr_t at = stackBottom; at + sizeof(OwnFrame) <= stackTop; at += sizeof mark) {
    const auto &own = *reinterpret_cast<const OwnFrame *>(at);
    const std::uint64_t site = std::bit_cast<std::uint64_t>(own.word) - mark;
    if (own.stackTop != stackTop || site == FrameWord::returned || site > UINT16_MAX)
      continue;
    if (found)
      return std::nullopt;
    const FrameWord word{static_cast<std::uint16_t>(site), 0, sleeper.id};
    found = {{word, stackTop, stackBottom}, at, sleeper.state};
  }
  return found;
}

} // namespace

void putToSleep(SleepState &state, std::uintptr_t code) {
  if (std::ranges::none_of(sleepersSoFar(), [&](const Sleeper &known) {
        return known.state == &state && known.id == state.id;
      })) {
    const std::size_t place =
        sleeperCount < everySleeper.size() ? sleeperCount++ : everySleeper.size();
    if (place >= everySleeper.size())
      return;
    everySleeper[place].id = state.id;
    everySleeper[place].code = code;
    everySleeper[place].state = &state;
  }
  std::atomic_ref(state.pace).store(SleepState::asleep);
  noteLostCounts();
}

void noteLostCounts() {
  Trail *trail = makeThreadTrail();
  const std::span<Sleeper> all = sleepersSoFar();
  for (std::uint32_t &next = frameThread.sleepersNoted;
       trail != nullptr && next < all.size() && all[next].state != nullptr; ++next) {
    trail->lose(all[next].id);
    for (BranchCount &count : trail->branches)
      if (all[next].code == 0 && count.branch == all[next].id)
        count = {};
  }
}

std::optional<SleepingFrame> findSleepingFrame(std::uintptr_t address, std::uintptr_t stackBottom,
                                               std::uintptr_t stackTop) {
  // With room for the registers that it spills.
  constexpr std::uintptr_t mostBytes = 16 * SleepState::mostVariableBytes;
  if (!anyHasSlept() || stackTop - stackBottom > mostBytes || stackBottom % sizeof(FrameWord) != 0)
    return std::nullopt;
  const std::uintptr_t function = functionAround(address);
  for (Sleeper &sleeper : sleepersSoFar())
    if (function != 0 && sleeper.state != nullptr && sleeper.code >= function &&
        functionOf(sleeper) == function)
      if (const std::optional<SleepingFrame> found = findFrameWord(sleeper, stackBottom, stackTop))
        return found;
  return std::nullopt;
}

} // namespace mpilint::recorder
