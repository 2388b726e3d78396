// Notices a thread that does nothing but test or probe in a loop of its own.
#pragma once

#include "runtime/waiting/WaitRecord.h"

namespace mpilint::waiting {

WaitRecord *notePollSlowly();

/// Call it after a test or probe that found nothing, inside its scope. Gives a record to describe
/// the wait in now and then, if the thread does nothing but poll. At first it does so for many
/// polls running, since a loop may test its requests one by one.
inline WaitRecord *noteFailedPoll() {
  constexpr std::uint32_t pollsPerLook = 32;
  return ++threadState.failedPolls % pollsPerLook == 0 || threadState.pollsToDescribe != 0
             ? notePollSlowly()
             : nullptr;
}

} // namespace mpilint::waiting
