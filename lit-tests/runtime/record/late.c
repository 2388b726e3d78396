// Without a proof there is one report at the timeout, and the job goes on unless told not to.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc -g -pthread %s -o app
// RUN: export MPILINT_OPTIONS=timeout=0.4
// RUN: %exits 0 %mpiexec -n 3 mpi-lint run ./app sleep | FileCheck %s --check-prefix=SLEEP
// RUN: ls | count 1
// RUN: export MPILINT_OPTIONS=timeout=0.4:on_timeout=abort
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app pool | FileCheck %s --check-prefix=POOL
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app poll | FileCheck %s --check-prefix=POLL
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app detach | FileCheck %s --check-prefix=NATIVE
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, value;

// The sleep is never cut short, and it lasts until the report is out.
static int sleeper(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  const int interrupted = rank == 2 && sleep(2) != 0;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  // SLEEP:     mpi-lint: warning: ranks 0-1 have waited {{.*}} for rank 2 [late-rank]
  // SLEEP:     sleeper late.c:[[@LINE-2]]
  // SLEEP:     rank 2 outside MPI; its last call was MPI_Barrier
  // SLEEP-NOT: warning
  // SLEEP:     mpi-lint: note: the late ranks arrived after all
  // SLEEP-NOT: mpi-lint
  return interrupted;
}

static void *worker(void *tag) {
  int got = 0;
  MPI_Recv(&got, 1, MPI_INT, 1 - rank, tag != NULL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // POOL: mpi-lint: error: {{.*}} [late-rank]
  // POOL: This looks like a deadlock of ranks 0-1. It is not proven
  // POOL: every worker thread that uses MPI is blocked in it
  return NULL;
}

static void pool(void) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, worker, NULL);
  pthread_create(&threads[1], NULL, worker, &value);
  pthread_join(threads[0], NULL);
}

static void poll(void) {
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD, &request);
  for (int done = 0; !done; usleep(100))
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  // POLL: mpi-lint: error: {{.*}} in MPI_Test {{.*}} [late-rank]
  // POLL: poll late.c:[[@LINE-2]]
  // POLL: pending{{.*}}: MPI_Irecv(from rank 1, tag 5, 4 bytes)
}

// No rank is in a wait of ours, so only the watchdog can notice.
static void detach(void) {
  int size = 1 << 22;
  void *buffer = malloc(size);
  MPI_Buffer_attach(buffer, size);
  MPI_Bsend(calloc(1, size), size / 2, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Buffer_detach(&buffer, &size);
  // NATIVE: mpi-lint: error: ranks 0-1 have waited {{.*}} in MPI_Buffer_detach [late-rank]
  // NATIVE: detach late.c:[[@LINE-2]]
}

int main(int argc, char **argv) {
  int level = 0, failed = 0;
  const int threaded = !strcmp(argv[1], "pool");
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (threaded)
    pool();
  else if (!strcmp(argv[1], "poll"))
    poll();
  else if (!strcmp(argv[1], "detach"))
    detach();
  else
    failed = sleeper();
  MPI_Finalize();
  return failed;
}
