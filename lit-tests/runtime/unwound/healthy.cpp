// Correct programs whose stacks mislead an unwinder. Each runs as it does natively, and in silence.
// UNSUPPORTED: sanitizer
// RUN: %mpicxx -g -O2 %s -o %t
// RUN: %mpiexec -n 2 mpi-lint run %t 2>&1 | count 0
#include <csignal>
#include <cstdlib>
#include <mpi.h>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

int rank;
volatile double sink;

[[gnu::noinline]] void sum(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (value != 1)
    std::abort();
}

[[gnu::noinline]] void lead() { sum(1), sink = 1; }
[[gnu::noinline]] void follow() { sum(0), sink = 2; }
[[gnu::noinline, gnu::cold]] void leadRarely() { sum(1), sink = 3; }

// Behind an indirect call, the arms of these two look like different callees.
void byJumps(int turn) { turn == rank ? lead() : follow(); }
void byColdCode(int turn) { (turn == rank ? leadRarely() : follow()), sink = 4; }

ucontext_t outside;

/// As in a fiber library without unwind tables, its caller's address is not one.
[[gnu::noinline]] void fiber() {
  static_cast<void *volatile *>(__builtin_frame_address(0))[1] = reinterpret_cast<void *>(16);
  sum(rank);
  setcontext(&outside);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (void (*volatile step)(int) : {byJumps, byColdCode})
    for (volatile int turn = 0; turn < 2; turn = turn + 1)
      step(turn);

  // The unwinder's own fault is not the program's.
  std::signal(SIGSEGV, [](int) { _exit(3); });
  std::vector<char> stack(1 << 18);
  ucontext_t inside;
  getcontext(&inside);
  inside.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(&inside, fiber, 0);
  swapcontext(&outside, &inside);
  MPI_Finalize();
}
