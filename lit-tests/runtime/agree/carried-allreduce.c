// Small reductions that ride in the agreement give the library's bits, as do those that may not.
// RUN: %mpicc -O1 %s -o %t %link_runtime
// RUN: %exits 0 %mpiexec -n 2 %t | count 0
// RUN: %if openmpi %{ %exits 0 %mpiexec -n 5 %t | count 0 %}
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double drawNumber(void) {
  const double special[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1e-40, 5e-324};
  return rand() % 4 ? (rand() - RAND_MAX / 2) / (1.0 + rand() % 1000) : special[rand() % 8];
}

int main(int argc, char **argv) {
  const MPI_Datatype types[] = {MPI_DOUBLE, MPI_FLOAT, MPI_INT, MPI_UNSIGNED_LONG};
  const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LXOR, MPI_BOR};
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  srand(rank + 1);
  for (int trial = 0; trial < 8; trial++)
    for (int type = 0; type < 4; type++)
      for (int op = 0; op < (type < 2 ? 4 : 7); op++) {
        union {
          double doubles[3];
          float floats[3];
          int ints[6];
        } in = {{0}}, checked = in, native = in;
        for (int i = 0; i < 3; i++)
          if (type == 0)
            in.doubles[i] = drawNumber();
          else if (type == 1)
            in.floats[i] = drawNumber();
          else
            in.ints[i] = rand() % 3 ? rand() - RAND_MAX / 2 : 0;
        const int count = trial < 6 ? 1 : trial - 4, inPlace = trial % 2;
        if (inPlace)
          checked = native = in;
        const void *send = inPlace ? MPI_IN_PLACE : &in;
        MPI_Allreduce(send, &checked, count, types[type], ops[op], MPI_COMM_WORLD);
        PMPI_Allreduce(send, &native, count, types[type], ops[op], MPI_COMM_WORLD);
        if (memcmp(&checked, &native, sizeof native) != 0)
          printf("trial %d, type %d, op %d differs\n", trial, type, op);
      }
  MPI_Finalize();
  return 0;
}
