// The layout of a node's record: plain data, which docs/record-format.md describes.
//
// The live file is a NodeHeader, a pool of text, and a fixed-size area for each local rank. A
// rank's area is a run of chunks, then its slots. An image, which is what is saved or sent, is the
// same header, the used text and the used chunks, with no gaps.
#pragma once

#include "runtime/record/CollectiveCall.h"
#include "runtime/record/Incident.h"
#include "runtime/record/PathAreas.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace mpilint::record {

inline constexpr std::array<char, 8> magic = {'m', 'p', 'i', 'l', 'i', 'n', 't', '\0'};
inline constexpr std::uint32_t formatVersion = 1;

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t largestPage = 64 * kibibyte;
inline constexpr std::size_t headerCapacity = 12 * kibibyte; ///< With what the ranks share.
inline constexpr std::size_t textOffset = largestPage;
inline constexpr std::size_t textCapacity = 1024 * kibibyte;
inline constexpr std::size_t chunkCapacity = 4096 * kibibyte;
/// The slot area holds the agreement's slots, and then the lanes of reproducible reductions.
inline constexpr std::size_t laneAreaOffset = 4096 * kibibyte;
inline constexpr std::size_t laneAreaSize = 1024 * kibibyte;
inline constexpr std::size_t slotAreaSize = laneAreaOffset + laneAreaSize;

constexpr std::size_t rankAreaOffset(std::size_t localRank) {
  return textOffset + textCapacity + localRank * (chunkCapacity + slotAreaSize);
}

/// For a field that another thread or process uses at the same time.
template <class T> std::atomic_ref<T> shared(const T &field) {
  return std::atomic_ref<T>(const_cast<T &>(field));
}

/// Text that is cut to fit. It is safe to read whatever bytes it holds.
template <std::size_t Size> struct FixedText {
  std::array<char, Size> bytes{};

  void assign(std::string_view text) {
    const std::size_t length = text.copy(bytes.data(), Size - 1);
    bytes[length] = '\0';
  }
  std::string_view view() const { return {bytes.data(), strnlen(bytes.data(), Size)}; }
};

/// A piece of the node's pool of text.
struct TextRef {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

enum class Form : std::uint32_t { Live = 0, Image = 1, ImageOfLiveJob = 2 };

struct NodeHeader {
  std::array<char, 8> magic{};
  std::uint32_t version = 0;
  Form form = Form::Live;
  std::uint64_t job = 0;      ///< Random, and the same on all nodes.
  std::int64_t startedAt = 0; ///< In seconds since 1970.
  std::int32_t worldSize = 0;
  std::int32_t nodeCount = 0;
  std::int32_t node = 0; ///< Nodes are numbered in the order of their lowest ranks.
  std::int32_t rankCount = 0;
  std::uint32_t textUsed = 0;
  std::int32_t terminatedBy = 0; ///< The signal with which the job was ended from outside.
  FixedText<64> host;
  FixedText<64> program;
  FixedText<128> library; ///< The MPI library's version.
};

enum class ChunkKind : std::uint32_t {
  Unused = 0,
  Rank = 1, ///< Always a rank's first chunk.
  Thread = 2,
  History = 3,
  Modules = 4,
  Group = 5,
  Communicator = 6,
  Requests = 7,
  Traffic = 8,
  Frees = 9,
  Frames = 10,  ///< Follows its thread's chunk. An image has only the frames in use.
  Paths = 11,   ///< An image has only the used part of the log.
  Trail = 12,   ///< In images only: the rest of the Frames chunk.
  Parting = 13, ///< In images only: one of the rest of the Paths chunk.
  End = 14,     ///< Closes an image, so that one that is cut short is noticed.
  MessageUses = 15,
  Handles = 16,
  Conflict = 17,
  // CallerAreas.h has these.
  Callers = 50,        ///< An image has only the nodes in use.
  CallerPartings = 51, ///< In images only: the rest of the Callers chunk.
  ScriptSample = 52,
  ScriptException = 53,
};

struct ChunkHeader {
  ChunkKind kind = ChunkKind::Unused;
  std::uint32_t size = 0; ///< Of what follows; a multiple of 8.
};

enum class RankState : std::uint8_t {
  Running = 0,
  Finalized = 1,
  Exited = 2,
  Crashed = 3,
  Aborted = 4
};

/// Why a rank ended the job.
struct IncidentRecord {
  CommunicatorId communicator = 0;
  std::uint64_t number = 0;
  std::int32_t thread = 0;
  IncidentKind kind{};
  std::uint8_t present = 0;
  FixedText<400> text;
};

struct RankRecord {
  std::uint32_t chunkBytes = 0; ///< Of all chunks of this rank, this one included.
  std::int32_t rank = 0;
  std::int32_t process = 0;
  RankState state = RankState::Running;
  std::uint8_t threadMultiple = 0;
  std::uint8_t uncounted = 0; ///< Some messages are missing from the Traffic chunks.
  std::uint8_t full = 0;      ///< Something did not fit in the record.
  std::uint8_t exiting = 0;   ///< It has called exit, but a destructor may yet call MPI_Finalize.
  std::uint8_t withoutBarrier = 0; ///< Its collectives are compared only afterwards.
  TextRef settings;                ///< Lines of NAME=value.
  std::uint32_t freesOffset = 0;   ///< Of the Frees chunk in the live area, or 0.
  IncidentRecord incident;
};

enum class Phase : std::uint8_t {
  Outside = 0, ///< The call has returned.
  Native = 1,  ///< Inside the MPI library, or in a wait of the program's own.
  Added = 2,   ///< In the wait for agreement, which the program would not make without us.
};

/// Where a call was made.
struct Site {
  std::uint64_t returnAddress = 0;
  PathId path = 0;
};

struct CurrentCall {
  std::uint64_t returnAddress = 0;
  CommunicatorId communicator = 0; ///< Set for collectives only.
  std::uint64_t number = 0;
  Call call = Call::Init;
  Phase phase = Phase::Outside;
};

/// What a thread that is stalled needs in order to go on.
enum class Need : std::uint8_t {
  Nothing = 0,     ///< It has not stalled, or has in a call that tells us nothing.
  Members = 1,     ///< The members of its current collective.
  AllRequests = 2, ///< Each of the requests that name it as their waiter.
  AnyRequest = 3,
  Unknown = 4, ///< Something that the record does not follow.
  Polling = 5, ///< It does little but test for the requests that name it.
};

inline constexpr std::size_t stackCapacity = 48;

struct ThreadRecord {
  CurrentCall current;
  std::uint64_t calls = 0;       ///< Grows with each MPI call.
  std::uint64_t collectives = 0; ///< How many were ever put in its History chunk.
  std::int32_t index = 0;
  std::int32_t systemId = 0; ///< 0 once the thread has ended.

  Need need = Need::Nothing;
  std::uint8_t alone = 0; ///< All of the program's threads are stalled, and none has gone on since.
  std::uint8_t othersIdle = 0; ///< Each thread is stalled, or sleeps until another wakes it.
  std::uint32_t polls = 0;     ///< Grows while a stalled thread drives MPI's progress.
  std::uint32_t stillMs = 0;   ///< How long `calls` has been `stillCalls`.
  std::uint64_t stillCalls = 0;
  FixedText<64> label;

  std::uint64_t stackCalls = 0; ///< The stack is current if this equals `calls`.
  std::uint32_t stackDepth = 0;
  std::array<std::uint64_t, stackCapacity> stack{}; ///< Return addresses, innermost first.
  std::uint32_t sleepingCount = 0;
  /// The innermost frames of that stack which the frame array lacks. An image has only those in
  /// use.
  std::array<FrameSlot, 16> sleeping{};
};

struct HistoryEntry {
  CollectiveCall call;
  std::uint64_t returnAddress = 0;
};

/// A History chunk follows its thread's, and is a ring of either length. The newest entry is at
/// (collectives - 1) modulo that; in an image it is the last.
inline constexpr std::size_t historyCapacity = 64;
inline constexpr std::size_t historyCapacityWithoutBarrier = 256;

/// An element of a Modules chunk: a loaded executable or library.
struct ModuleRecord {
  std::uint64_t bias = 0; ///< What was added to the file's addresses.
  std::uint64_t end = 0;
  TextRef path;
  std::uint64_t buildId = 0; ///< Its first bytes, or 0.
};

/// The world ranks first, first + stride, and so on.
struct RankRun {
  std::int32_t first = 0;
  std::int32_t stride = 0;
  std::int32_t count = 0;
};

/// Followed by its runs, in the order of the members' ranks.
struct GroupRecord {
  std::uint64_t hash = 0;
  std::uint64_t runCount = 0;
};

struct CommunicatorRecord {
  CommunicatorId id = 0;
  std::uint64_t started = 0; ///< The number of the last collective that this rank began.
  std::uint64_t group = 0;   ///< The hash of a Group chunk.
  std::uint64_t remoteGroup = 0;
  Site madeAt;
  Call madeBy = Call::Init;
  FixedText<64> name;
};

inline constexpr std::int32_t anyPeer = -1;
inline constexpr std::int32_t anyTag = -1;

enum class RequestState : std::uint8_t {
  Unused = 0,
  Inactive = 1,
  Active = 2,
  Complete = 3,
  Failed = 4
};
enum class Direction : std::uint8_t {
  Send = 0,
  Receive = 1,
  Probe = 2,
  Collective = 3,
  Other = 4,
  Lock = 5, ///< On a window. It is `Active` while it is asked for, and `Complete` once it is held.
};

/// The tags of a window's entries. Posting and completing an epoch are counted as messages.
enum WindowTag : std::int32_t {
  PostTag = 0,
  CompleteTag = 1,
  SharedLockTag = 2,
  ExclusiveLockTag = 3,
  UncheckedLockTag = 4, ///< The program has promised that nothing conflicts with it.
};

/// An element of a Requests chunk. A blocking call has one only once it has stalled or failed.
/// The open locks and epochs of a window have one each, for each peer.
struct RequestRecord {
  CommunicatorId communicator = 0;
  Site startedAt;
  std::int64_t count = 0; ///< Of elements; or the number of a collective.
  std::int32_t peer = 0;  ///< A world rank.
  std::int32_t tag = 0;
  std::int32_t elementSize = 0; ///< In bytes, or 0 if not known.
  std::int32_t position = 0;    ///< In the array that its waiter passed.
  std::int32_t waiter = 0;      ///< 1 + the index of the stalled thread that waits for it, or 0.
  Call call{};
  Direction direction = Direction::Other;
  RequestState state = RequestState::Unused;
  std::uint8_t cancelled = 0; ///< Then it completes whatever its peer does.
  /// MPI gave it the same handle as another request, so the one that completed may have been this.
  std::uint8_t mayBeAnother = 0;
  std::uint32_t repeats = 0; ///< How many more requests from the same place it stands for.

  /// Whether the program still has to complete it. A message to or from nobody does not count.
  bool isUnfinished() const {
    return (state == RequestState::Active || state == RequestState::Complete) &&
           (direction != Direction::Other || callInfo(call).isCollective() ||
            callInfo(call).family == Family::OneSided);
  }
  /// Whether it is a lock or an epoch, for which the program has no request.
  bool isEpoch() const {
    return callInfo(call).family == Family::OneSided && callInfo(call).mode == Mode::Blocking;
  }
};

using RequestChunk = std::array<RequestRecord, 32>;

inline constexpr std::int32_t trafficBuckets = 15;

constexpr std::int32_t trafficBucket(CommunicatorId communicator, std::int32_t tag) {
  return static_cast<std::int32_t>((communicator + static_cast<std::uint32_t>(tag)) %
                                   trafficBuckets);
}

/// An element of a Traffic chunk: how many messages were begun to a peer, and completely received
/// from it. A rank that has seen too many communicators and tags counts the new ones by bucket.
struct TrafficRecord {
  static constexpr CommunicatorId bucketed = UINT64_MAX;

  struct Key {
    std::int32_t peer = 0;
    std::int32_t tag = 0;            ///< Or the bucket.
    CommunicatorId communicator = 0; ///< Or `bucketed`; 0 in an unused element.
    auto operator<=>(const Key &) const = default;

    bool isBucket() const { return communicator == bucketed; }
    std::size_t bucket() const { return trafficBucket(isBucket() ? 0 : communicator, tag); }
  };

  Key key;
  std::uint32_t sent = 0;
  std::uint32_t received = 0;
  std::uint64_t sentAt = 0; ///< The return address of the first send.
};

/// An element of a MessageUses chunk: the part of a TrafficRecord's messages that one place has
/// sent, or received, under one type signature.
struct MessageUse {
  TrafficRecord::Key key;
  Site site;                     ///< The path is that of the latest message, or 0.
  std::uint64_t fingerprint = 0; ///< Of the signature; 0 if it matches any, or is not known.
  std::int64_t bytes = 0;
  std::uint32_t latest = 0; ///< The TrafficRecord's count after the latest of these messages.
  Call call{};
  Direction direction = Direction::Send;
  TypeCode element = TypeCode::None; ///< The one basic type in the signature, or `Derived`.
};

enum class HandleKind : std::uint8_t {
  Comm = 0,
  Win = 1,
  File = 2,
  Type = 3,
  Group = 4,
  Op = 5,
  Info = 6,
  Request = 7,
};

/// An element of a Handles chunk: how many of the handles that one call has made are live.
struct HandlesRecord {
  Site madeAt;
  std::uint64_t live = 0;
  Call madeBy{};
  HandleKind kind{};
};

/// A Conflict chunk: the pending operation whose buffer a warning is about.
struct ConflictRecord {
  Site startedAt;
  Call call{};
};

/// An element of the Frees chunk, a ring.
struct FreeRecord {
  CommunicatorId communicator = 0;
  std::uint64_t position = 0; ///< How many blocking collectives all members saw during its life.
  Site freedAt;
  Site madeAt;
};

} // namespace mpilint::record
