// Under `srun --jobid`, status picks that job from several on the node.
// REQUIRES: mpich
// DEFINE: %{until} = %S/Inputs/look-until $other
// RUN: rm -rf %t && mkdir %t && cd %t && %mpicc %s -o mine && cp mine other
// RUN: %mpiexec -n 1 env SLURM_JOB_ID=$$ mpi-lint run ./mine & mine=$!
// RUN: %mpiexec -n 1 env SLURM_JOB_ID=0 mpi-lint run ./other & other=$!
// RUN: %{until} ' mine' ' other' -- mpi-lint status
// RUN: SLURM_JOB_ID=$$ %{until} ': mine, 1 rank' -- mpi-lint status
// RUN: SLURM_JOB_ID=$$ %{until} ': mine, 1 rank' -- mpi-lint status --attach
// RUN: touch end && wait $mine && wait $other
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  while (access("end", F_OK) != 0)
    usleep(10000);
  MPI_Finalize();
}
