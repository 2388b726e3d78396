// Runs each generated program on several processes, with collectives that compare their calls
// instead of hanging, and prints the numbers of those whose ranks disagree.
#define _DEFAULT_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Ranks = 3, Disagreed = 66 };
enum Kind { Barrier, Bcast, Allreduce, Scan, End };

extern void (*const programs[])(void);

static struct {
  pthread_barrier_t gate;
  int call[Ranks];
  unsigned value[Ranks];
} *shared;
static int me;

// Replaces the value with the sum over a range of ranks.
static int meet(enum Kind kind, int root, unsigned *value, int first, int last) {
  shared->call[me] = (int)kind * Ranks + root;
  shared->value[me] = *value;
  pthread_barrier_wait(&shared->gate);
  for (int rank = 0; rank < Ranks; rank++)
    if (shared->call[rank] != shared->call[0])
      _exit(Disagreed);
  *value = 0;
  for (int rank = first; rank <= last; rank++)
    *value += shared->value[rank];
  pthread_barrier_wait(&shared->gate);
  return MPI_SUCCESS;
}

int MPI_Comm_rank(MPI_Comm comm, int *rank) {
  *rank = me;
  return MPI_SUCCESS;
}

int MPI_Barrier(MPI_Comm comm) { return meet(Barrier, 0, &(unsigned){0}, 0, 0); }

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return meet(Bcast, root, buffer, root, root);
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  return meet(Allreduce, 0, out, 0, Ranks - 1);
}

int MPI_Scan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return meet(Scan, 0, out, 0, me);
}

int main(void) {
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_barrierattr_t betweenProcesses;
  pthread_barrierattr_init(&betweenProcesses);
  pthread_barrierattr_setpshared(&betweenProcesses, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared->gate, &betweenProcesses, Ranks);
  for (int number = 0; programs[number]; number++) {
    for (me = 0; me < Ranks; me++)
      if (fork() == 0) {
        programs[number]();
        _exit(meet(End, 0, &(unsigned){0}, 0, 0));
      }
    int status = 0;
    while (wait(&status) > 0)
      if (!WIFEXITED(status))
        return EXIT_FAILURE;
    if (WEXITSTATUS(status) == Disagreed)
      printf("%d\n", number);
  }
}
