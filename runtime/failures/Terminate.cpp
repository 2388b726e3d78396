// What the runtime's own copy of the C++ library does about an exception that nothing catches.
// This takes the place of its handler, which would bring a demangler into every rank.
#include "runtime/base/SafeText.h"

#include <cstdlib>
#include <exception>
#include <unistd.h>

void __gnu_cxx::__verbose_terminate_handler() {
  mpilint::base::writeAll(STDERR_FILENO, "mpi-lint: error: the runtime itself has failed\n");
  std::abort();
}
