// A blocking call that the MPI library carries out just as the program made it.
#pragma once

#include "runtime/waiting/WaitRecord.h"

namespace mpilint::waiting {

/// Make it just before the call. If that lasts, the watchdog unwinds the thread and records what it
/// waits for; a short call pays a dozen stores.
class LibraryWait final : public BlockingCall {
public:
  /// For a call whose needs the record does not follow, or shows in another way.
  [[gnu::always_inline]] LibraryWait() { begin(); }

  [[gnu::always_inline]] explicit LibraryWait(std::span<const Envelope> messages)
      : need_(Need::AllRequests), messages_(messages) {
    begin();
  }

  [[gnu::always_inline]] LibraryWait(std::span<const MPI_Request> requests, Need need)
      : need_(need), requests_(requests) {
    begin();
  }

  ~LibraryWait() { hideBlockingCall(); }
  LibraryWait(const LibraryWait &) = delete;
  LibraryWait &operator=(const LibraryWait &) = delete;

  void beginStall(ThreadRecord &thread) override;
  void endStall(ThreadRecord &thread) override;

private:
  [[gnu::always_inline]] void begin() {
    registers.save();
    showBlockingCall(this);
  }

  Need need_ = Need::Nothing;
  std::span<const Envelope> messages_;
  std::span<const MPI_Request> requests_;
  WaitRecord record_;
};

} // namespace mpilint::waiting
