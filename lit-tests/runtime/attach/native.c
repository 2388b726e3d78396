// A job is read from outside, with or without the runtime, and then goes on to its end.
// RUN: rm -rf %t && mkdir %t && cd %t && %mpicc -g %s -o app
// DEFINE: %{until} = %S/Inputs/look-until $job
// RUN: %mpiexec -n 4 ./app & job=$!
// RUN: %{until} 'awaitInput  native.c:30' 'MPI_Recv' 'ranks 0,3' 'MPI_Allreduce' \
// RUN:   -- mpi-lint status --attach $job | FileCheck %s --check-prefixes=CHECK,BARE
// RUN: %{until} native.c:30 MPI_Recv 'ranks 0,3' -- sh -c "mpi-lint status --attach $job \
// RUN:   --save saved && mpi-lint report saved" | FileCheck %s --check-prefixes=CHECK,BARE
// RUN: mpi-lint report saved --format json | jq '.absent[1].process' | diff - process
// RUN: touch input && wait $job && rm input
//
// RUN: %mpiexec -n 4 mpi-lint run ./app & job=$!
// RUN: %{until} 'awaitInput' 'MPI_Recv(from' 'ranks 0,3' 'waiting for ranks 1-2' \
// RUN:   -- mpi-lint status --attach $job | FileCheck %s --check-prefixes=CHECK,RECORD
// RUN: mpi-lint status --attach $job --save both && mpi-lint report both | grep awaitInput
// RUN: touch input && wait $job
//
// RUN: echo '{"version": 1' > saved/stacks-9.json
// RUN: %exits 2 mpi-lint report saved | grep "stacks-9.json' is damaged"
// RUN: %exits 2 mpi-lint status --attach nonesuch | grep "no MPI job 'nonesuch'"
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static void awaitInput(void) {
  FILE *file = fopen("process", "w");
  fprintf(file, "%d\n", getpid());
  fclose(file);
  // clang-format off
  while (access("input", F_OK) != 0) usleep(10000);
  // clang-format on
}

int main(int argc, char **argv) {
  int rank, value = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // CHECK: app, 4 ranks on 1 node
  // CHECK: rank 1
  // CHECK-NEXT: main native.c:[[#@LINE+3]]
  // CHECK-NEXT: > MPI_Recv
  if (rank == 1)
    MPI_Recv(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // CHECK-NEXT: {{^}}rank 2
  // CHECK-NEXT: main native.c:[[#@LINE+4]]
  // CHECK-NEXT: awaitInput native.c:
  // CHECK-NEXT: > outside MPI
  if (rank == 2) {
    awaitInput();
    MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  // CHECK-NEXT: {{^}}ranks 0,3
  // CHECK-NEXT: main native.c:[[#@LINE+2]]
  // CHECK-NEXT: > MPI_Allreduce
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  // BARE-NEXT: Absent: rank 1 is process {{[0-9]+}} on
  // CHECK-NEXT: Absent: rank 2 is process {{[0-9]+}} on
  // RECORD: Pending requests:
  MPI_Finalize();
}
