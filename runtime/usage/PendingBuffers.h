// With check=2: the memory that pending operations read and write, which the program must leave
// alone until they are complete.
#pragma once

#include "runtime/library/Footprint.h"
#include "runtime/recorder/Threads.h"

namespace mpilint::usage {

/// What one call does to the program's memory.
struct BufferAccess {
  Footprint reads;
  Footprint writes;
};

/// A window, and a world rank in it or `anyPeer` for all.
using WindowTarget = std::pair<CommunicatorId, int>;

class PendingBuffers : public Part<PendingBuffers> {
public:
  /// Warns if the thread's current call must not touch that memory now, or writes a byte twice.
  void check(BufferAccess &access);

  /// For a checked access by the current call, which has succeeded. It lasts until its request is
  /// complete, or its target is synchronised. It may lack either.
  void begin(BufferAccess access, PathId path, const MPI_Request *request,
             std::optional<WindowTarget> target = {});

  /// For a persistent request, to which the library may have given another handle.
  void start(MPI_Request before, MPI_Request after);
  /// Warns if what the request reads has changed.
  void complete(MPI_Request request);
  void free(MPI_Request request);
  /// Call it before the library, which lets other ranks write to this one's window.
  void synchronize(WindowTarget target);

private:
  struct Operation;

  /// Finds the operations whose memory overlaps a footprint.
  class Index {
  public:
    using Entries = std::multimap<std::int64_t, std::pair<const Footprint *, const Operation *>>;

    Entries::iterator add(const Footprint &footprint, const Operation &operation);
    void remove(Entries::iterator entry);
    const Operation *findOverlap(const Footprint &footprint) const;

  private:
    Entries byFirstByte_;
    std::int64_t longest_ = 0;
  };

  using ByTarget = std::multimap<WindowTarget, std::shared_ptr<Operation>>;

  struct Operation {
    BufferAccess access;
    ConflictRecord origin;
    bool isActive = false;
    std::uint64_t digest = 0;
    Index::Entries::iterator reading{}, writing{};
    std::optional<ByTarget::iterator> atTarget{};

    bool isPersistent() const { return callInfo(origin.call).mode == Mode::Persistent; }
  };

  void warnOfConflicts(const BufferAccess &access, Call call);
  void activate(Operation &operation);
  void end(Operation &operation, bool verifies);
  void finish(MPI_Request request, bool isFreed);
  void warn(const Operation &pending, const std::string &text);

  const bool mayRead_ = areBuffersOnHost();
  std::mutex mutex_;
  Index readers_;
  Index writers_;
  std::multimap<MPI_Request, std::shared_ptr<Operation>> byRequest_;
  ByTarget byTarget_;
  ConflictRecord *conflict_ = live().allocateChunk<ConflictRecord>(ChunkKind::Conflict);
};

} // namespace mpilint::usage
