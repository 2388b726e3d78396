// A handler or a sanitizer that ends the rank must not hide the crash.
// UNSUPPORTED: sanitizer
// RUN: %mpicc -g %s -o %t && %mpicc -g -fsanitize=address %s -o %t.asan
// DEFINE: %{run} = not %mpiexec -n 2 mpi-lint run
// RUN: %{run} %t raise 2>&1 | FileCheck %s --check-prefixes=SIGNAL,CHECK
// RUN: %{run} %t _exit 2>&1 | FileCheck %s --check-prefixes=SIGNAL,CHECK
// RUN: %{run} %t.asan null 2>&1 | FileCheck %s --check-prefixes=SIGNAL,CHECK
// RUN: %{run} %t.asan heap 2>&1 | FileCheck %s --check-prefixes=HEAP,CHECK
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void raiseAgain(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static void leave(int number) { _exit(number); }

int main(int argc, char **argv) {
  if (strcmp(argv[1], "raise") == 0)
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = raiseAgain, .sa_flags = SA_NODEFER}, NULL);
  if (strcmp(argv[1], "_exit") == 0)
    signal(SIGSEGV, leave);
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  volatile int *cells = strcmp(argv[1], "heap") == 0 ? malloc(sizeof(int)) : NULL;
  // SIGNAL: mpi-lint: error: rank 1 {{.*}} crashed with SIGSEGV {{.*}}[signal]
  // HEAP: mpi-lint: error: rank 1 {{.*}} was ended by a sanitizer{{.*}}[sanitizer]
  // CHECK-NEXT: rank 1 crashed
  // CHECK-NEXT: main ending-handlers.c:[[#@LINE+2]]
  if (rank == 1)
    cells[rank] = 1;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
