// The plugin's warnings behave as the compiler's own do.
// REQUIRES: plugin
// DEFINE: %{cc} = %clang -fplugin=%plugin %mpi_includes -c %s -o %t.o

// RUN: %exits 0 %{cc} | FileCheck %s --implicit-check-not='{{: warning:}}'
// RUN: %exits 0 %{cc} -fplugin-arg-mpilint-warnings-only | FileCheck %s
// RUN: %exits 0 %{cc} -fplugin-arg-mpilint-instrument-only | count 0
// RUN: %exits 0 %{cc} -w -Werror | count 0
// RUN: %exits 0 %{cc} -E -Qunused-arguments | count 0
// RUN: %exits 1 %{cc} -Werror | FileCheck %s --check-prefix=ERROR
// ERROR: error: {{.*}}[divergent-collective]

// RUN: %exits 0 %{cc} -fplugin-arg-mpilint-checks=maybe-divergent \
// RUN:   | FileCheck %s --check-prefix=MAYBE --implicit-check-not='{{: warning:}}'
// RUN: %exits 1 %{cc} -fplugin-arg-mpilint-warning-only | FileCheck %s --check-prefix=TYPO
// TYPO: unknown plugin argument 'warning-only'; did you mean 'warnings-only'?

// RUN: %exits 1 %{cc} -DBROKEN | FileCheck %s --check-prefix=BROKEN --implicit-check-not=divergent
// BROKEN: error: "broken"
#ifdef BROKEN
#error "broken"
#endif

#include <mpi.h>

void step(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // CHECK: plugin.c:[[@LINE+4]]:5: warning: {{.*}}'MPI_Barrier'{{.*}} [divergent-collective]
  // CHECK: plugin.c:[[@LINE+2]]:{{[0-9]+}}: note: {{.*}}branch
  // CHECK: plugin.c:[[@LINE-3]]:3: note: {{.*}}'MPI_Comm_rank'
  if (rank == 0)
    MPI_Barrier(MPI_COMM_WORLD);
  // MAYBE: plugin.c:[[@LINE+2]]:5: warning: {{.*}} [maybe-divergent]
  if (MPI_Wtime() > 9)
    MPI_Barrier(MPI_COMM_WORLD);
#pragma clang diagnostic ignored "-Wbackend-plugin"
  if (rank == 3)
    MPI_Barrier(MPI_COMM_WORLD);
}
