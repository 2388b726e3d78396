// What takes the place of the barrier with barrier=0. None of it waits for another rank.
//
// Ranks mostly part where one of them does something new, so a node's ranks compare a few calls
// one by one after that. Otherwise they only compare a running hash now and then.
#pragma once

#include "runtime/agreement/Communicator.h"
#include "runtime/base/Hash.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/snapshot/Sightings.h"

#include <utility>

namespace mpilint::agreement {

class LateChecks : public Part<LateChecks> {
public:
  LateChecks();

  /// Before a call goes to the library. False if the members are seen to have differed.
  bool begin(Communicator &comm, const ShownCall &call, Mode mode) {
    comm.shapes = mix(comm.shapes + static_cast<unsigned>(mode), call.shape);
    comm.rounds.show(comm.number, call);
    const std::uint64_t step = mix(std::exchange(comm.lastPath, call.path), call.path);
    std::atomic<std::uint8_t> &steps = steps_[step / 8 % steps_.size()];
    if (const unsigned bit = 1U << step % 8; (steps.load(std::memory_order_relaxed) & bit) == 0)
        [[unlikely]] {
      steps |= bit;
      ++live().control->newSteps;
    }
    return comm.number % callsPerLook != 0 || compareCheckpoint(comm);
  }

  /// Ask after a blocking call, when most collectives have seen all of their members arrive.
  static bool isWorthComparing() {
    const std::uint32_t steps = live().control->newSteps.load(std::memory_order_relaxed);
    if (std::exchange(threadState.newStepsSeen, steps) != steps) [[unlikely]]
      threadState.callsToCompare = callsComparedAfterNewStep;
    return threadState.callsToCompare != 0 && threadState.callsToCompare-- != 0;
  }

private:
  static constexpr std::uint64_t callsPerCheckpoint = 128;
  /// How often a leader looks for the checkpoint that it still lacks. The call that differed must
  /// be in the history when that comes.
  static constexpr std::uint64_t callsPerLook = 32;
  static constexpr std::uint32_t callsComparedAfterNewStep = 16;

  bool compareCheckpoint(Communicator &comm);
  bool compareWithOtherNodes(const Communicator &comm, bool isDue);
  bool match(const Checkpoint &checkpoint);

  /// A bit for each hash of two paths that this rank has taken one after the other.
  std::array<std::atomic<std::uint8_t>, 32 * kibibyte> steps_{};
  /// This rank's checkpoints, or the previous node's, whichever came first.
  std::map<CollectiveKey, std::uint64_t> unmatched_;
};

} // namespace mpilint::agreement
