// Blocking reductions among the ranks of one node, through shared memory.
#pragma once

#include "runtime/reductions/Lane.h"
#include "runtime/reductions/Task.h"

namespace mpilint::reductions {

/// One per communicator, used by one thread at a time.
class NodeReduction {
public:
  /// `localRanks` gives each member's rank on the node.
  NodeReduction(std::uint64_t communicator, std::vector<int> localRanks, int rank);

  /// Shows the members this rank's contribution, or the start of it.
  Offer offer(const Task &task);
  /// False, on every member, if the reduction has to go by messages after all.
  bool finish(const Task &task, std::span<const Offer *const> offers);

private:
  enum class Method : std::uint8_t {
    InSlots, ///< The contributions ride in the agreement.
    Whole,   ///< Each rank combines all that it wants.
    Split,   ///< Each rank combines a share of each chunk, for all.
    Messages,
  };

  Method methodFor(const Task &task) const;
  void combineWhole(const Task &task);
  void combineSplit(const Task &task);
  void foldShare(const Task &task, Range share);
  void scanShare(const Task &task, Range share);
  void showChunk(const Task &task, std::int64_t begin);
  Range shareOf(const Task &task, std::int64_t chunkBegin, int rank) const;
  int size() const { return static_cast<int>(localRanks_.size()); }

  const std::uint64_t communicator_;
  const std::vector<int> localRanks_;
  const int rank_;
  std::uint64_t meetings_ = 0; ///< Agreements that all members are known to have reached.

  Method method_ = Method::Messages;
  Offer offer_{};
  Lane *lane_ = nullptr;
  std::int64_t shareLength_ = 0;
  std::vector<const std::byte *> rows_;
  std::vector<std::byte *> results_;
};

} // namespace mpilint::reductions
