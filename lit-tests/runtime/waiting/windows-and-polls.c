// Hangs in one-sided calls, in loops that poll, and beside idle threads.
// RUN: %mpicc -g -pthread %s -o %t && rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: export MPILINT_OPTIONS=timeout=2:on_timeout=abort
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t each | FileCheck %s --check-prefix=EACH
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t status | FileCheck %s --check-prefix=EACH
// RUN: export MPILINT_OPTIONS=timeout=40:on_timeout=abort
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t wait | FileCheck %s --check-prefix=WAIT
// RUN: %mpiexec -n 2 mpi-lint run %t idle > log 2>&1 && FileCheck %s --check-prefix=IDLE < log
// RUN: export MPILINT_OPTIONS=timeout=5:on_timeout=abort
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t lock | FileCheck %s --check-prefix=LOCK
// clang-format off
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <stdlib.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int rank, data[4];

// EACH: mpi-lint: error:
// EACH: MPI_Irecv(from rank {{[01]}}, tag 6, 4 bytes)
static void pollEach(int byStatus) {
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i)
    MPI_Irecv(&data[i], 1, MPI_INT, 1 - rank, 5 + i, WORLD, &requests[i]);
  MPI_Send(&rank, 1, MPI_INT, 1 - rank, 5, WORLD);
  for (int i = 0, done;; i = 1 - i)
    if (byStatus)
      MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
    else
      MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
}

// LOCK: mpi-lint: error:
// LOCK: Rank 1 waits for a lock on rank 0's part of the window, which rank 0 holds:
// LOCK-NEXT: it called MPI_Win_lock at windows-and-polls.c:[[#@LINE+3]]
static void lockKept(MPI_Win window) {
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
    MPI_Recv(data, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(data, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
  }
}

// WAIT: mpi-lint: error: {{.*}} [deadlock]
// WAIT: MPI_Win_wait
// WAIT: windows-and-polls.c:[[#@LINE+7]]
static void neverStarted(MPI_Win window) {
  MPI_Group all, other;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_excl(all, 1, &rank, &other);
  if (rank == 0) {
    MPI_Win_post(other, 0, window);
    MPI_Win_wait(window);
  }
  MPI_Barrier(WORLD);
}

// The thread looks idle, but something outside the process wakes it and it ends the wait.
static void *sleeper(void *semaphore) {
  while (sem_wait(semaphore) != 0) {
  }
  return MPI_Send(data, 1, MPI_INT, 1 - rank, 0, WORLD), NULL;
}

static void wakeOnceWarned(sem_t *semaphore, pid_t parent) {
  while (getppid() == parent && system("grep -q likely-deadlock log") != 0)
    usleep(50000);
  sem_post(semaphore);
  _exit(0);
}

// IDLE: mpi-lint: warning: this looks like a deadlock of ranks 0-1 [likely-deadlock]
static void besideIdleThread(sem_t *semaphore) {
  pthread_t thread;
  pthread_create(&thread, NULL, sleeper, semaphore);
  MPI_Recv(data + 1, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  const int isIdle = strcmp(argv[1], "idle") == 0;
  int level, *memory;
  MPI_Win window;
  sem_t *semaphore = mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sem_init(semaphore, 1, 0);
  const pid_t self = getpid();
  if (isIdle && fork() == 0)
    wakeOnceWarned(semaphore, self);
  MPI_Init_thread(&argc, &argv, isIdle ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(WORLD, &rank);
  if (isIdle)
    return besideIdleThread(semaphore), MPI_Finalize();
  if (strcmp(argv[1], "each") == 0 || strcmp(argv[1], "status") == 0)
    pollEach(strcmp(argv[1], "status") == 0);
  MPI_Win_allocate(16, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  if (strcmp(argv[1], "lock") == 0)
    lockKept(window);
  else
    neverStarted(window);
}
