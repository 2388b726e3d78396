// A rank's buffers in the node's shared memory, and the flags that say who may still read them.
#pragma once

#include "runtime/agreement/Slots.h"

#include <atomic>
#include <memory>
#include <span>
#include <vector>

namespace mpilint::reductions {

/// What a member of a blocking reduction shows the others in its slot of the agreement.
using Offer = Payload;

/// Only its owner writes to a lane. Each member of a reduction holds one, and counts the steps that
/// it has taken there. A lane can be used again once all members have taken their last step.
class Lane {
public:
  static constexpr std::int64_t capacity = 252 * 1024;

  /// Null if all of this rank's lanes are in use. All members of `communicator` are known to have
  /// finished what they did before its agreement number `meetings`.
  static Lane *acquire(std::uint64_t communicator, std::uint64_t meetings);
  /// What tells the members where `lane` is, or that there is none.
  static Offer offerOf(const Lane *lane);

  std::byte *data() const;
  /// As large as the lane, and private. Results are made here and then copied: a store to a line
  /// that another core has read must first fetch it, which `memcpy` avoids where the processor lets
  /// it.
  std::byte *scratch();
  /// Finds the members' lanes; false if one has none.
  bool join(std::span<const Offer *const> offers, std::span<const int> localRanks);
  const std::byte *dataOf(int rank) const;
  /// Takes a step, and waits until all members have.
  void barrier();
  /// Takes the last step, if the lane was joined.
  void release();

private:
  struct Shared;
  struct Member {
    const Shared *shared;
    std::uint64_t firstStep;
  };

  static Shared *sharedOf(int localRank, std::size_t index);
  bool prepare(std::size_t index);
  void step();
  bool allHaveStepped();

  std::atomic<bool> taken_ = false;
  Shared *shared_ = nullptr;
  std::unique_ptr<std::byte[]> scratch_;
  std::size_t index_ = 0;
  std::vector<Member> members_;
  std::size_t arrived_ = 0; ///< Members seen to have taken as many steps as this rank.
  std::uint64_t steps_ = 0; ///< In the last reduction.
  std::uint64_t allSteps_ = 0;
  std::uint64_t communicator_ = 0;
  std::uint64_t meeting_ = 0;
};

} // namespace mpilint::reductions
