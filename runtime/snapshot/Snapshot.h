// A job's state at one moment, read from its nodes' records and free of process addresses.
#pragma once

#include "runtime/paths/Decode.h"
#include "runtime/record/Layout.h"

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace mpilint::snapshot {

/// A module's index and an address in its file: equal on all ranks for one place. 0 is no place.
/// In a snapshot, every address field of the record's structures holds one of these.
using Address = std::uint64_t;

inline constexpr int moduleShift = 40;
constexpr std::size_t moduleOf(Address address) { return (address >> moduleShift) - 1; }
constexpr std::uint64_t offsetOf(Address address) {
  return address & ((std::uint64_t{1} << moduleShift) - 1);
}
constexpr Address addressIn(std::size_t module, std::uint64_t offset) {
  return (module + 1) << moduleShift | offsetOf(offset);
}

/// A file that claims more ranks than this is taken to be damaged.
inline constexpr int largestJob = 1 << 22;

struct Module {
  std::string path;
  std::uint64_t buildId = 0;
  /// Set for a function of a Python script, which counts as a module whose addresses are lines.
  std::string function{};
  auto operator<=>(const Module &) const = default;
};

/// From the text of a `ScriptPlace`.
Module scriptFunction(std::string_view text);

/// Oldest first. Threads with equal histories share one.
using History = std::vector<HistoryEntry>;

struct ThreadSnapshot {
  int index = 0;
  int systemId = 0;
  bool ended = false;
  CurrentCall current; ///< The last call, if its phase is `Outside`.
  std::uint64_t calls = 0;
  Need need = Need::Nothing;
  bool alone = false;
  bool othersIdle = false;
  std::uint32_t polls = 0;
  std::uint32_t stillMs = 0; ///< How long it has been in this call, or outside MPI.
  std::string label;
  std::vector<Address> unwound; ///< Empty unless the thread was unwound where it is now.
  std::string exception;        ///< The one that ended its Python script, if any.
  std::vector<Address> traceback;
  std::shared_ptr<const History> history; ///< Never null.
  std::vector<FrameWord> frames;          ///< The frame array, outermost first.
  /// Null if it is empty. Of many ranks in one place, only the first few keep theirs.
  std::shared_ptr<const Trail> trail;

  bool inCall() const { return current.phase != Phase::Outside; }
  /// The collective that it is in, if any.
  const CollectiveCall *collective() const;
};

struct CommunicatorSnapshot {
  std::string name; ///< As MPI_Comm_set_name gave it, or empty.
  Call madeBy = Call::Init;
  Site madeAt;
  /// World ranks in rank order. Which group of an intercommunicator comes first is arbitrary.
  std::shared_ptr<const std::vector<int>> members;
  std::shared_ptr<const std::vector<int>> remoteMembers; ///< Empty for an intracommunicator.

  /// Of both groups.
  std::vector<int> allMembers() const;
};

/// A SavedParting. Of many ranks on one path, only the first few keep their trail.
struct PartingSnapshot {
  CommunicatorId communicator = 0;
  std::uint64_t number = 0;
  PathId path = 0;
  bool rooted = false;
  std::shared_ptr<const Trail> trail;
};

struct RankSnapshot {
  struct Progress {
    CommunicatorId communicator = 0;
    std::uint64_t started = 0;
  };

  int rank = 0;
  int node = 0;
  int process = 0;
  RankState state = RankState::Running;
  bool threadMultiple = false;
  bool uncounted = false;
  bool full = false;
  bool exiting = false;
  std::shared_ptr<const std::string> settings;
  std::vector<ThreadSnapshot> threads;
  std::vector<Progress> progress; ///< On each live communicator, by ascending ID.
  std::vector<RequestRecord> requests;
  std::vector<TrafficRecord> traffic; ///< By ascending key.
  std::vector<MessageUse> messageUses;
  std::vector<HandlesRecord> handles;
  std::optional<ConflictRecord> conflict;
  std::vector<FreeRecord> frees;
  std::vector<PartingSnapshot> partings;
  std::vector<UnwoundParting> unwoundPartings;

  /// The number of the last collective begun on a communicator, if the record tells.
  std::optional<std::uint64_t> started(CommunicatorId communicator) const;
  std::span<const TrafficRecord> trafficWith(int peer) const;

  struct Found {
    const ThreadSnapshot *thread = nullptr;
    const HistoryEntry *entry = nullptr;
    explicit operator bool() const { return entry != nullptr; }
  };
  /// That collective, if it is recent enough.
  Found find(CommunicatorId communicator, std::uint64_t number) const;
};

struct RaisedIncident {
  Incident incident;
  bool fatal = false;
  int rank = 0;
  int thread = 0;
};

RaisedIncident raisedBy(int rank, const IncidentRecord &incident, bool fatal);

struct Snapshot {
  std::uint64_t job = 0;
  std::int64_t startedAt = 0;
  int worldSize = 0;
  int nodeCount = 0;
  int terminatedBy = 0;
  bool live = false;
  bool withoutBarrier = false;
  std::string program;
  std::string library;
  std::map<int, std::string> hosts; ///< Of the nodes that were read.
  std::vector<Module> modules;
  std::vector<RankSnapshot> ranks; ///< Ascending, without those whose record is missing.
  std::unordered_map<CommunicatorId, CommunicatorSnapshot> communicators;
  std::unordered_map<PathId, RawPath> paths; ///< From all ranks' logs.
  std::vector<RaisedIncident> incidents;     ///< The one to explain comes first.
  std::vector<std::string> gaps;

  /// Null if its record is missing.
  const RankSnapshot *rank(int worldRank) const;
  const ThreadSnapshot *threadOf(const RaisedIncident &raised) const;
  const CommunicatorSnapshot *communicator(CommunicatorId id) const;

  /// For when one rank has run its last destructor: those that have begun to exit count as gone.
  void takeExitsAsFinal();
};

} // namespace mpilint::snapshot
