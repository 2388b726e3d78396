#include "runtime/waiting/LibraryWait.h"

#include "runtime/waiting/StalledThreads.h"

namespace mpilint::waiting {

void LibraryWait::beginStall(ThreadRecord &thread) {
  if (!messages_.empty()) {
    record_.describe(thread, messages_);
  } else if (!requests_.empty()) {
    // Any of several may be complete already, and only for a receive do the counts tell.
    const bool hidesSome = need_ == Need::AllRequests && requests_.size() > 1;
    record_.describe(thread, requests_,
                     hidesSome ? std::optional(Direction::Receive) : std::nullopt);
  }
  StalledThreads::get().enter(thread, need_);
  if (isChecking() && thread.stackCalls != thread.calls) {
    live().recordModules();
    captureStackSafely(thread, thread.current.returnAddress, &registers);
  }
}

void LibraryWait::endStall(ThreadRecord &thread) {
  StalledThreads::get().leave(thread);
  record_.clear();
}

} // namespace mpilint::waiting
