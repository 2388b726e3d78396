#include "runtime/agree/Notice.h"

#include "runtime/options/Options.h"

#include <atomic>
#include <cstdio>

namespace mpilint {

void noteOnce(Notice notice) {
  static constexpr const char *subjects[] = {
      "communicators that reach into another job",
      "communicators made from groups, as sessions do",
      "communicators made from now on, for lack of shared memory",
  };
  static std::atomic<bool> given[std::size(subjects)];
  const auto index = static_cast<std::size_t>(notice);
  if (given[index].exchange(true))
    return;
  const bool promisesBits = notice != Notice::NoRoom && options.reproducible != Reproducible::Off;
  std::fprintf(stderr, "mpi-lint: note: not checking %s%s\n", subjects[index],
               promisesBits ? "; their reductions are native, so not reproducible" : "");
}

} // namespace mpilint
