// The extent of an etype must agree in the file, which under "external32" is not its extent here.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicc %s -o app
// RUN: %exits 0 %mpiexec -n 2 mpi-lint run ./app external32 | count 0
// RUN: %exits 66 %mpiexec -n 2 mpi-lint run ./app native | FileCheck %s
// CHECK: extent of the etype differs
#include <mpi.h>

int main(int argc, char **argv) {
  int rank;
  MPI_File file;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_open(MPI_COMM_WORLD, "app", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_Datatype type = rank == 0 ? MPI_INT : MPI_LONG;
  MPI_File_set_view(file, 0, type, type, argv[1], MPI_INFO_NULL);
  MPI_File_close(&file);
  MPI_Finalize();
  return 0;
}
