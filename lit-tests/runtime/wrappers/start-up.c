// A job that the runtime cannot work in stops in MPI_Init, with one message that names the cure.
// RUN: %mpicc %s -o %t

// RUN: %exits 2 env MPILINT_OPTIONS=on_timout=abort %mpiexec -n 3 mpi-lint run %t \
// RUN:   | FileCheck %s --check-prefix SPELLING --implicit-check-not mpi-lint: \
// RUN:     --implicit-check-not "past MPI_Init"
// SPELLING: mpi-lint: error: unknown option 'on_timout' {{.*}}did you mean 'on_timeout'?

// RUN: %exits 2 %mpiexec -n 1 mpi-lint run %t : \
// RUN:     -n 2 env MPILINT_OPTIONS=reproducible=exact mpi-lint run %t \
// RUN:   | FileCheck %s --check-prefix DIFFERENT --implicit-check-not mpi-lint:
// DIFFERENT: mpi-lint: error: rank 1 has reproducible=exact but rank 0 has reproducible=off

// RUN: %exits 2 %mpiexec -n 2 mpi-lint run %t : -n 1 %t \
// RUN:   | FileCheck %s --check-prefix PARTLY --implicit-check-not mpi-lint:
// PARTLY: mpi-lint: error: rank 2 has not loaded the runtime; start every program of the job with

// The launcher may itself be a rank of another job, and hand that job's variables down.
// RUN: %if mpich %{ %exits 2 env PMIX_RANK=0 PMIX_NAMESPACE=outer %mpiexec -n 2 mpi-lint run %t : \
// RUN:   -n 1 %t | FileCheck %s --check-prefix PARTLY --implicit-check-not mpi-lint: %}

// RUN: %if both-mpis %{ %exits 2 %mpiexec -n 1 mpi-lint run \
// RUN:   --mpi $(test %mpi = mpich && echo openmpi || echo mpich) %t \
// RUN:   | FileCheck %s --check-prefix WRONG -DMPI=%mpi %}
// WRONG: but the program uses another MPI, {{.*}}; use libmpilint-[[MPI]].so

// RUN: env MPILINT_OPTIONS=check=0 %mpiexec -n 2 mpi-lint run %t differ 2>&1 \
// RUN:   | FileCheck %s --check-prefix OFF --implicit-check-not mpi-lint:
// OFF: past MPI_Init

// Nodes are those that MPI sees, even where its launcher knows of one.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %if mpich %{ %exits 66 env MPIR_CVAR_NUM_CLIQUES=2 %mpiexec -n 2 mpi-lint run %t differ && \
// RUN:   test -e mpilint-*/node-1.rec %}

// The runtime exports nothing that could clash with the program's own names.
// RUN: nm -D --defined-only %runtime > %t.names && grep -q MPI_Bcast %t.names
// RUN: not grep -vE ' ((P?MPIX?|_*mpilint)_|_[Ee]xit$|sigaction$|(bsd_|_*sysv_)?signal$)' %t.names
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, argc > 1 && rank ? MPI_MAX : MPI_SUM,
                MPI_COMM_WORLD);
  puts("past MPI_Init");
  MPI_Finalize();
  return 0;
}
