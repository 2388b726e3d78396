#include "runtime/reporting/Notice.h"

#include "runtime/recorder/Job.h"

#include <cstdio>

namespace mpilint::reporting {

void noteOnce(Notice notice, bool speaks) {
  static constexpr const char *subjects[] = {
      "communicators that reach into another job",
      "communicators made from groups, as sessions do",
      "communicators made from now on, for lack of shared memory",
      "a communicator that was made by a call that the runtime did not see",
      "whether later sends rely on buffering, on ranks where one has waited long for its receiver",
  };
  static constinit std::atomic<unsigned> concerned = 0;
  static constinit std::atomic<unsigned> spoken = 0;
  const auto index = static_cast<unsigned>(notice);
  const unsigned bit = 1U << index;
  const bool isExplained = (concerned.fetch_or(bit) & ~bit) != 0;
  if (!speaks || (notice == Notice::UnseenCommunicator && isExplained) ||
      (spoken.fetch_or(bit) & bit) != 0)
    return;
  const bool promisesBits = notice != Notice::NoRoom && notice != Notice::SlowReceiver &&
                            Job::exists() && options().reproducible != Reproducible::Off;
  std::fprintf(stderr, "mpi-lint: note: not checking %s%s\n", subjects[index],
               promisesBits ? "; their reductions are native, so not reproducible" : "");
}

} // namespace mpilint::reporting
