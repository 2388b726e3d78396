// A call whose arguments repeat is checked anew when what they refer to has changed.
// clang-format off
// RUN: %mpicc -g %s -o %t && rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t correct | count 0
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t counts | FileCheck %s --check-prefix=COUNTS
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t type | FileCheck %s --check-prefix=TYPE
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t op | FileCheck %s --check-prefix=OP
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t others | FileCheck %s --check-prefix=OTHERS
// RUN: export MPILINT_OPTIONS=barrier=0
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run %t correct | count 0
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run %t nonblocking | FileCheck %s --check-prefix=NONBLOCKING
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
// By this step, each call has long been remembered.
enum { Change = 100, Steps = 200 };
static int rank, in[16], out[16];
static MPI_Datatype type;

static void exchange(int sent, int expected) {
  static int sendCounts[2], receiveCounts[2];
  static const int places[] = {0, 8};
  sendCounts[1 - rank] = sent;
  receiveCounts[1 - rank] = expected;
  MPI_Alltoallv(in, sendCounts, places, MPI_INT, out, receiveCounts, places, MPI_INT, WORLD);
}

// The libraries give the new type the handle of the old one.
static void broadcast(int length) {
  static int made;
  if (made != length) {
    if (made != 0)
      MPI_Type_free(&type);
    MPI_Type_contiguous(made = length, MPI_INT, &type);
    MPI_Type_commit(&type);
  }
  MPI_Bcast(out, 1, type, 0, WORLD);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the types.
static void keepLast(void *from, void *to, int *count, MPI_Datatype *of) {
  (void)from, (void)to, (void)count, (void)of;
}

static void reduce(int commutes) {
  static MPI_Op op;
  static int made = -1;
  if (made != commutes) {
    if (made != -1)
      MPI_Op_free(&op);
    MPI_Op_create(keepLast, made = commutes, &op);
  }
  MPI_Allreduce(in, out, 1, MPI_INT, op, WORLD);
}

static void start(MPI_Op op) {
  static MPI_Request request;
  MPI_Iallreduce(in, out, 1, MPI_INT, op, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  const int endless = strcmp(mode, "nonblocking") == 0;
  for (int step = 1; step <= Steps || endless; ++step) {
    const int late = step >= Change;
    const int odd = late && rank == 1;
    if (strcmp(mode, "correct") == 0) {
      exchange(1 + (late && rank == 0), 1 + odd);
      broadcast(1 + late);
      reduce(late);
      start(late ? MPI_MAX : MPI_SUM);
    } else if (strcmp(mode, "counts") == 0) {
      // COUNTS: error: ranks disagree at collective #100 on MPI_COMM_WORLD
      // COUNTS: 1 sends 8 bytes
      exchange(1 + odd, 1);
    } else if (strcmp(mode, "type") == 0) {
      // TYPE: error: ranks disagree at collective #100 on MPI_COMM_WORLD
      broadcast(1 + odd);
    } else if (strcmp(mode, "op") == 0) {
      // OP: error: ranks disagree at collective #100 on MPI_COMM_WORLD
      reduce(odd);
    } else if (strcmp(mode, "others") == 0) {
      // Rank 0, whose own call has not changed, must still find the pair.
      // OTHERS: error: ranks disagree at collective #100 on MPI_COMM_WORLD
      // OTHERS: expects 12
      exchange(1, 1 + (2 * odd));
    } else {
      // NONBLOCKING: error: ranks disagree at collective #100 on MPI_COMM_WORLD
      // NONBLOCKING: The op differs
      const MPI_Op ops[] = {MPI_SUM, MPI_MAX};
      start(ops[(step == Change) & rank]);
    }
  }
  MPI_Type_free(&type);
  MPI_Finalize();
}
