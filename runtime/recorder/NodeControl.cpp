#include "runtime/recorder/NodeControl.h"

#include "runtime/recorder/Job.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mpilint::recorder {

bool Claim::stake() {
  State open;
  return state.compare_exchange_strong(open, {placement().node, Gathering});
}

bool Claim::isOurs() const { return state.load().node == placement().node; }

Claim *NodeControl::claimOf(std::uint64_t cause) {
  if (cause == 0)
    return &fatal;
  for (std::size_t probe = 0; probe < warnings.size(); ++probe) {
    Claim &claim = warnings[(cause + probe) % warnings.size()];
    std::uint64_t found = claim.cause;
    if (found == cause ||
        (found == 0 && (claim.cause.compare_exchange_strong(found, cause) || found == cause)))
      return &claim;
  }
  return nullptr;
}

void NodeControl::release(CommunicatorId id) {
  for (auto &entry : released)
    if (CommunicatorId found = 0; entry.compare_exchange_strong(found, id) || found == id)
      return;
}

bool NodeControl::isReleased(CommunicatorId id) const {
  for (const auto &entry : released)
    if (const CommunicatorId found = entry; found == 0 || found == id || found == everyCommunicator)
      return found != 0;
  return false;
}

void NodeControl::wakeWatchdogs() {
  ++wakeUps;
  syscall(SYS_futex, &wakeUps, FUTEX_WAKE, INT32_MAX);
}

void NodeControl::sleepUntilWoken(std::uint32_t seen, Clock::duration limit) {
  const timespec timeout{limit / 1s, (limit % 1s) / 1ns};
  syscall(SYS_futex, &wakeUps, FUTEX_WAIT, seen, &timeout);
}

} // namespace mpilint::recorder
