// Notices a call from a thread that the granted thread level forbids.
#pragma once

#include "runtime/recorder/Threads.h"

namespace mpilint::usage {

class ThreadLevel : public Part<ThreadLevel> {
public:
  /// On the thread that has initialised MPI.
  ThreadLevel();

  void check(Call call, Caller caller);

private:
  int level_ = 0;
  const pthread_t mainThread_ = pthread_self();
  std::atomic<const ThreadRecord *> lastCaller_ = nullptr;
};

/// Call it before the call's scope begins.
inline void checkThreadLevel(Call call, Caller caller) {
  if (!threadState.mayCallFreely) [[unlikely]]
    ThreadLevel::get().check(call, caller);
}

} // namespace mpilint::usage
