// A report needs little of the program's stack, no `fork`, and no working `malloc`. Without the
// helper, the rank still says what happened and saves the record.
// UNSUPPORTED: sanitizer
// RUN: rm -rf %t.dir && mkdir -p %t.dir/lib && cd %t.dir && %mpicc -g -pthread %s -o app

// RUN: %exits 0 env MPILINT_OPTIONS=timeout=0.5 %mpiexec -n 2 mpi-lint run ./app late \
// RUN:   | FileCheck %s --check-prefixes LATE,LINE --implicit-check-not forked
// LATE: mpi-lint: warning: {{.*}} [late-rank]

// One of MPICH's own frames takes 128 kB.
// RUN: %exits 66 %mpiexec -n 2 \
// RUN:   sh -c 'ulimit -s %if mpich %{192%} %else %{128%} && exec mpi-lint run ./app differ' \
// RUN:   | FileCheck %s --check-prefixes DIFFER,LINE --implicit-check-not forked
// DIFFER: mpi-lint: error: {{.*}} [collective-mismatch]

// The handlers of the MPIs would hang in `malloc`.
// RUN: { env OMPI_MCA_opal_signal= UCX_HANDLE_ERRORS=none %mpiexec -n 2 mpi-lint run ./app crash \
// RUN:   2>&1 && echo survived || true; } \
// RUN:   | FileCheck %s --check-prefix CRASH --implicit-check-not survived
// CRASH: mpi-lint: error: rank 0 {{.*}}SIGSEGV

// RUN: rm -rf mpilint-* && cp %runtime lib
// RUN: %exits 66 %mpiexec -n 2 env LD_PRELOAD=$(echo $PWD/lib/*) ./app differ \
// RUN:   | FileCheck %s --check-prefix ALONE
// ALONE: mpi-lint: error: rank {{[01]}} on {{.*}} [collective-mismatch]
// ALONE-NEXT: mpi-lint-diagnose failed.
// ALONE-NEXT: Full record: mpi-lint report
// RUN: %exits 1 mpi-lint report mpilint-* | FileCheck %s --check-prefixes DIFFER,LINE
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int rank;
static char mode;
static volatile int heapIsLocked;

void *realMalloc(size_t size) __asm__("__libc_malloc");
void *malloc(size_t size) {
  while (heapIsLocked)
    pause();
  return realMalloc(size);
}

static void noteFork(void) { fputs("forked\n", stderr); }

static void *work(void *unused) {
  int value = 0;
  if (mode == 'l' && rank == 0)
    sleep(2);
  if (mode == 'c' && rank == 0) {
    heapIsLocked = 1;
    *(volatile int *)unused = 1;
  }
  // LINE: helper.c:[[#@LINE+1]]
  MPI_Bcast(&value, 1, MPI_INT, mode == 'd' ? rank : 0, MPI_COMM_WORLD);
  return unused;
}

int main(int argc, char **argv) {
  int provided;
  pthread_t thread;
  pthread_attr_t small;
  mode = argv[1][0];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  pthread_atfork(noteFork, NULL, NULL);
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 48 << 10);
  pthread_create(&thread, &small, work, NULL);
  pthread_join(thread, NULL);
  return MPI_Finalize();
}
