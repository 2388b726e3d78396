// Counts the program's live handles by the call that made them, so that a leak can be placed.
#pragma once

#include "runtime/recorder/Threads.h"

namespace mpilint::recorder {

class LiveHandles : public Part<LiveHandles> {
public:
  /// For a handle that the thread's current call has made. MPI may give out one handle many times.
  void add(HandleKind kind, std::uintptr_t handle, PathId path);
  /// It takes the latest of those. A handle that was never added is ignored.
  void remove(HandleKind kind, std::uintptr_t handle);

  /// Of all kinds and places.
  std::uint64_t count() const { return count_; }

private:
  struct Share {
    std::uint64_t count = 0;
    std::uint64_t serial = 0;
  };

  HandlesRecord &recordOf(HandleKind kind, Site site);

  std::mutex mutex_;
  std::map<std::tuple<HandleKind, std::uintptr_t, HandlesRecord *>, Share> shares_;
  std::map<std::tuple<Call, std::uint64_t, PathId>, HandlesRecord *> places_;
  ChunkElements<HandlesRecord, ChunkKind::Handles> records_;
  std::uint64_t serial_ = 0;
  std::uint64_t count_ = 0;
};

} // namespace mpilint::recorder
