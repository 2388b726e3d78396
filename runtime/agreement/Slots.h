// What a rank shows the other ranks of its node, and how it finds room for it.
#pragma once

#include "runtime/record/CollectiveCall.h"
#include "runtime/record/Layout.h"
#include "runtime/record/PathAreas.h"

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace mpilint::agreement {

/// What the members of a round add up.
struct Tally {
  enum Flag : std::uint8_t {
    MatchesAnyType = 1,
    NoRoom = 2,    ///< Some member has no slots, so nothing was compared.
    OtherCall = 4, ///< Some member made a call that takes no part in this round.
  };

  Balance balance;
  PathDigest paths;
  std::uint8_t flags = 0;

  void merge(const Tally &other) {
    balance += other.balance;
    paths.merge(other.paths);
    flags |= other.flags;
  }
  bool isClean() const { return (balance.shapes | balance.amounts | balance.types | flags) == 0; }
  bool hasFault() const { return balance.shapes != 0 || balance.amounts != 0 || flags & OtherCall; }
  bool hasTypeFault() const { return balance.types != 0 && !(flags & MatchesAnyType); }
};

/// Data that rides along with a tally.
struct alignas(8) Payload {
  std::array<std::byte, 16> bytes;
};

/// What a member shows of a call that it makes without a round.
struct ShownCall {
  PathId path = 0;
  std::uint64_t shape = 0;
  std::optional<std::uint64_t> types; ///< Nothing if they match any.
};

/// One cache line with one writer. The release store of `stamp` publishes the rest.
struct alignas(64) Slot {
  std::atomic<std::uint64_t> stamp; ///< The round, above the tally's flags.
  Balance balance;
  PathDigest paths;
  Payload payload;

  void write(std::uint64_t round, const Tally &tally) {
    balance = tally.balance;
    paths = tally.paths;
    stamp.store(round << 8 | tally.flags, std::memory_order_release);
  }
  bool holds(std::uint64_t round) const {
    return stamp.load(std::memory_order_acquire) >> 8 == round;
  }

  /// Nobody waits for this or is waited for, so a reader may find that it has changed meanwhile.
  void show(std::uint64_t number, const ShownCall &call) {
    stamp.store(0, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);
    shared(paths.lowest).store(call.path, std::memory_order_relaxed);
    shared(balance.shapes).store(call.shape, std::memory_order_relaxed);
    shared(balance.types).store(call.types.value_or(0), std::memory_order_relaxed);
    stamp.store((number | shownMark) << 8 | (call.types ? 1 : 0), std::memory_order_release);
  }
  std::optional<ShownCall> shown(std::uint64_t number) const {
    const std::uint64_t before = stamp.load(std::memory_order_acquire);
    const ShownCall call{shared(paths.lowest), shared(balance.shapes),
                         before & 1 ? std::optional(shared(balance.types).load()) : std::nullopt};
    return before >> 8 == (number | shownMark) && stamp == before ? std::optional(call)
                                                                  : std::nullopt;
  }
  static constexpr std::uint64_t shownMark = std::uint64_t{1} << 55; ///< No round has it.

  Tally read() const {
    return {balance, paths, static_cast<std::uint8_t>(stamp.load(std::memory_order_relaxed))};
  }
};
static_assert(sizeof(Slot) == 64);

/// One rank's slots for one communicator.
struct SlotBlock {
  /// The communicator, until this rank has stopped reading the other ranks' blocks for it.
  std::atomic<CommunicatorId> readerOf;
  /// The number and part of the shape of recent calls that did not wait.
  std::array<std::atomic<std::uint64_t>, 7> starts;
  /// Two of each `Wait`, used in turn: a rank can be one round ahead of its readers, and no more.
  std::array<Slot, 4> rounds;
  /// Where a node's leader passes on the total of all nodes.
  Slot verdict;
};

/// One rank's part of the node file. It starts as zeros, and pages are touched from the front.
struct SlotArea {
  static constexpr std::uint32_t capacity = 10'000;

  std::atomic<std::uint32_t> used;
  /// Once set, no block is ever added: so all members come to one view of who has a block.
  std::atomic<bool> full;
  std::array<std::atomic<CommunicatorId>, capacity> owners;
  std::array<SlotBlock, capacity> blocks;

  /// Ranks tend to make communicators in one order, so the search starts at `hint`.
  const SlotBlock *find(CommunicatorId id, std::uint32_t hint) const;
};

/// Hands out the blocks of this rank's area.
class SlotPool {
public:
  /// Backs a range of the area with memory, and says whether it could.
  using Commit = std::function<bool(void *begin, std::size_t bytes)>;

  SlotPool(SlotArea &area, Commit commit) : area_(area), commit_(std::move(commit)) {}

  const SlotArea &area() const { return area_; }
  std::uint32_t indexOf(const SlotBlock &block) const { return &block - area_.blocks.data(); }

  /// Null if there is no room.
  SlotBlock *take(CommunicatorId id);
  /// The block is reused once the owners of `readers` have let go of the communicator too.
  void give(SlotBlock &block, std::vector<const SlotBlock *> readers);

private:
  struct Retired {
    std::uint32_t index;
    CommunicatorId id;
    std::vector<const SlotBlock *> readers;
  };

  SlotBlock *reuse();
  SlotBlock *grow();

  SlotArea &area_;
  Commit commit_;
  std::mutex mutex_;
  std::deque<Retired> retired_;
};

} // namespace mpilint::agreement
