// Whether the user has suppressed a check for a thread's stack.
#pragma once

#include "runtime/recorder/Threads.h"

namespace mpilint::reporting {

class SuppressedStacks : public Part<SuppressedStacks> {
public:
  /// For a thread that has been unwound. Each stack is looked up once.
  bool holds(IncidentKind kind, const ThreadRecord &thread);

private:
  std::mutex mutex_;
  std::map<std::uint64_t, bool> verdicts_;
};

/// For the calling thread, which it unwinds only if the check has suppressions.
bool isSuppressed(IncidentKind kind);

} // namespace mpilint::reporting
