// The flight recorder, as the wrappers see it. Nothing inline here allocates, locks or reads a
// clock.
#pragma once

#include "runtime/frames/Capture.h"
#include "runtime/record/Layout.h"

#include <memory>
#include <span>

namespace mpilint {

/// What a thread keeps for itself. It is constant-initialised, so using it calls nothing.
struct ThreadState {
  record::ThreadRecord *record = nullptr;
  record::HistoryRing *history = nullptr;
  bool countsOrder = false; ///< Whether its collectives count for the order of frees.
  int deferredError = 0;    ///< A fatal one, which the wrapper reports once it knows the request.
  std::uint32_t failedPolls = 0;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState threadState;

/// Gives the calling thread its place in the record.
record::ThreadRecord &attachThread();

inline record::ThreadRecord &thisThread() {
  record::ThreadRecord *thread = threadState.record;
  return thread != nullptr ? *thread : attachThread();
}

/// Marks the thread as inside an MPI call. Scopes nest. For use after `startRecord` only.
class CallScope {
public:
  /// A test or probe `counts` only once it succeeds, so that a thread that polls is seen as still.
  CallScope(Call call, const Caller &caller, bool counts = true) : thread_(thisThread()) {
    record::CurrentCall &current = thread_.current;
    if (current.phase != record::Phase::Outside) [[unlikely]]
      std::construct_at(&outer_.call, current), nested_ = true;
    current.returnAddress = caller.returnAddress;
    current.communicator = 0;
    current.call = call;
    current.phase = record::Phase::Native;
    thread_.calls += counts ? 1 : 0;
  }
  ~CallScope() {
    if (nested_) [[unlikely]]
      thread_.current = outer_.call;
    else
      thread_.current.phase = record::Phase::Outside;
  }
  CallScope(const CallScope &) = delete;
  CallScope &operator=(const CallScope &) = delete;

  void beginAddedWait() { thread_.current.phase = record::Phase::Added; }
  void endAddedWait() { thread_.current.phase = record::Phase::Native; }
  record::ThreadRecord &thread() const { return thread_; }

private:
  /// Left unwritten unless scopes nest.
  union Saved {
    Saved() {}
    record::CurrentCall call;
  };

  record::ThreadRecord &thread_;
  bool nested_ = false;
  Saved outer_;
};

/// The record of the last collective that this thread noted, which may still be amended.
inline CollectiveCall &latestCollective() {
  return (*threadState.history)[(thisThread().collectives - 1) % record::historyCapacity].call;
}

struct RecordedGroup;

/// A communicator's, window's or file's entry in the record, for as long as this object lives.
class RecordedCommunicator {
public:
  /// Members are world ranks, in rank order. It was made by the thread's current call, unless
  /// that is no collective (as when a wait completes an MPI_Comm_idup).
  RecordedCommunicator(CommunicatorId id, std::span<const int> members,
                       std::span<const int> remoteMembers = {});
  ~RecordedCommunicator();
  RecordedCommunicator(const RecordedCommunicator &) = delete;
  RecordedCommunicator &operator=(const RecordedCommunicator &) = delete;

  CommunicatorId id() const { return record_->id; }
  void setName(std::string_view name) { record_->name.assign(name); }

  /// The world rank of a point-to-point peer, or `anyPeer` if `rank` names none.
  int worldRankOfPeer(int rank) const {
    return static_cast<std::size_t>(rank) < peers_.size() ? peers_[rank] : record::anyPeer;
  }

  /// Call it inside the collective's scope, before posting or waiting.
  void noteCollective(const CallScope &scope, const CollectiveCall &call, Mode mode) {
    record::ThreadRecord &thread = scope.thread();
    (*threadState.history)[thread.collectives % record::historyCapacity] = {
        call, thread.current.returnAddress};
    record::shared(thread.collectives).store(thread.collectives + 1, std::memory_order_release);
    thread.current.communicator = call.communicator;
    thread.current.number = call.number;
    record_->started = call.number;
    if (mode == Mode::Blocking && threadState.countsOrder)
      ++*blockingCalls_;
  }

  /// Call it in MPI_Comm_free, after `noteCollective`. It may warn of the order of frees.
  void noteFree();

private:
  std::uint64_t position() const;

  record::CommunicatorRecord *record_;
  RecordedGroup *group_;
  RecordedGroup *remoteGroup_ = nullptr;
  std::span<const int> peers_;
  std::uint64_t *blockingCalls_; ///< On any communicator with these members.
  std::uint64_t madeAtPosition_ = 0;
  bool ordered_ = false; ///< Whether all members made it at the same point of their runs.
};

/// Where the job's ranks are. Nodes are numbered in the order of their lowest ranks.
struct Placement {
  int rank = 0;
  int size = 0;
  int node = 0;
  int nodeCount = 0;
  int localRank = 0;
  std::span<const int> nodeOfRank;      ///< By world rank.
  std::span<const int> localRankOfRank; ///< By world rank.
  std::span<const int> localRanks;      ///< This node's world ranks, ascending.
  bool oversubscribed = false;
  bool threadMultiple = false;
};

/// Set by `startRecord`. Where shared memory cannot be had, each rank is a node of its own.
inline Placement placement;

/// A local rank's `record::slotAreaSize` bytes: zeroed and page-aligned. Neither read nor write
/// any part before it is committed.
std::byte *slotArea(int localRank);

/// Backs that part of a slot area with memory; false if none is left. Any local rank may commit
/// any part, more than once. The first `committedSlotBytes` of each area need no call.
bool commitSlots(int localRank, std::size_t offset, std::size_t size);
inline constexpr std::size_t committedSlotBytes = 64 * record::kibibyte;

} // namespace mpilint
