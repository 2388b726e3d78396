// One rank's part in one collective: its number, its entry in the record, and the agreement.
#pragma once

#include "runtime/agreement/Communicator.h"
#include "runtime/agreement/LateChecks.h"
#include "runtime/agreement/LeaderLink.h"
#include "runtime/agreement/PendingDuplicates.h"
#include "runtime/agreement/Signature.h"

namespace mpilint::agreement {

/// Finds a rank that sends this one something other than it expects, and notes it in the call.
/// Collective over the communicator.
class PairSearch {
public:
  virtual void run(CollectiveCall &call) const = 0;

protected:
  ~PairSearch() = default;
};

/// Lives as long as the call, so that a second thread on the communicator is noticed.
class CollectiveScope {
public:
  CollectiveScope(Communicator &comm, CallScope &scope) : comm_(comm), scope_(scope) {
    // A collective of one member meets nobody, so threads cannot cross in it.
    if (comm.members.size() == 1)
      return;
    const void *other = comm.user.load(std::memory_order_acquire);
    // A program that promised one thread at a time does not pay for a locked instruction.
    if (!other && !placement().threadMultiple)
      comm.user.store(&threadState, std::memory_order_relaxed);
    else if (!other)
      comm.user.compare_exchange_strong(other, &threadState);
    owns_ = !other;
    if (other && other != &threadState) [[unlikely]]
      failAsConcurrent();
  }
  CollectiveScope(const CollectiveScope &) = delete;
  ~CollectiveScope() {
    if (owns_)
      comm_.user.store(nullptr, std::memory_order_release);
  }

  /// False if it has one member, or in a callback from another call on it.
  bool isOnlyUser() const { return owns_; }

  /// Checks a blocking call, with the barrier or without, and has `callNative` carry it out.
  template <class CallNative>
  int run(Signature &signature, Wait wait, const PairSearch *search, CallNative callNative) {
    if (!LateChecks::exists()) {
      agree(signature, wait, search);
      return callNative();
    }
    if (!note(signature, Mode::Blocking, true))
      return callNative();
    if (!LateChecks::get().begin(comm_, signature.shown(), Mode::Blocking)) [[unlikely]]
      failAsLateMismatch();
    const int result = callNative();
    followPaths(signature.call, LateChecks::isWorthComparing()
                                    ? compareWithMates(signature)
                                    : PathDigest::of(signature.call.path));
    return result;
  }

  /// Waits for all members and compares their calls. Returns whether all came and matched; for
  /// `Wait::Needed` that is the same on all of them.
  bool agree(Signature &signature, Wait wait, const PairSearch *search = nullptr,
             const Payload *payload = nullptr) {
    if (!note(signature, Mode::Blocking, true))
      return false;
    Tally total{comm_.balance, PathDigest::of(signature.call.path),
                std::uint8_t(comm_.matchesAnyType ? Tally::MatchesAnyType : 0)};
    if (wait == Wait::Added)
      scope_.beginAddedWait();
    LeaderLink link(comm_.id, wait);
    const bool met =
        !comm_.hasNoRoom && comm_.rounds.meet(comm_.number, wait, total, link, payload);
    scope_.endAddedWait();
    if (met && PendingDuplicates::any()) [[unlikely]]
      PendingDuplicates::get().await(comm_.id);
    if (!met || !total.isClean()) [[unlikely]]
      if (!settle(met ? &total : nullptr, search))
        return false;
    followPaths(signature.call, total.paths);
    return true;
  }

  /// For a call that must not wait. It is compared with what can be seen now, and in full later.
  void start(Signature &signature);

  /// For MPI_Comm_free. A member may leave a communicator unfreed, so no sum includes it.
  void free(Signature &signature);

private:
  /// Returns whether there is anybody to agree with.
  bool note(Signature &signature, Mode mode, bool counts) {
    CollectiveCall &call = signature.call;
    if (comm_.members.size() == 1) {
      call.communicator = comm_.id;
      return false;
    }
    comm_.recorded.noteCollective(scope_.thread(), call, comm_.id, ++comm_.number);
    if (prediction::hasGuards()) [[unlikely]]
      prediction::observe(call, comm_.members, comm_.recorded.group->hash,
                          comm_.sharedMembers->membership);
    if (mode == Mode::Blocking)
      comm_.freePosition.noteBlockingCall();
    if (counts) {
      // The factor ties the call to its place, so that swapped calls do not cancel.
      const std::uint64_t factor = mix(comm_.id, call.number) | 1;
      const Balance own = signature.balance();
      comm_.balance += {own.shapes * factor, own.amounts * factor, own.types * factor};
      comm_.matchesAnyType |= signature.matchesAnyType;
    }
    return true;
  }

  void followPaths(const CollectiveCall &call, PathDigest all) {
    if (comm_.paths.agreed(call, all)) [[unlikely]]
      warnOfSlip();
  }

  void showStart(std::uint64_t shape);
  PathDigest compareWithMates(const Signature &signature);
  void failAsLateMismatch() const;
  bool settle(const Tally *total, const PairSearch *search);
  void searchPairs(const PairSearch *search) const;
  void failAsConcurrent() const;
  void warnOfSlip() const;

  Communicator &comm_;
  CallScope &scope_;
  bool owns_ = false;
};

/// For MPI_Finalize: compares the calls that no later one has covered, on any communicator.
void agreeOnAllCommunicators(const Communicator &world);

} // namespace mpilint::agreement
