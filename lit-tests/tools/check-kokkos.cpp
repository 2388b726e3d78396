// Views and reductions carry the rank as containers and loops do.
// REQUIRES: plugin, kokkos
// RUN: %exits 1 mpi-lint check %s -- -std=c++17 -isystem /usr/include/trilinos \
// RUN:   | FileCheck %s --implicit-check-not=warning:
#include <Kokkos_Core.hpp>
#include <mpi.h>

using Field = Kokkos::View<double *>;

double total(Field field) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "sum", field.extent(0), KOKKOS_LAMBDA(int i, double &part) { part += field(i); }, sum);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

int main() {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Field own("own", rank * 10);
  Field shared("shared", 10);
  Kokkos::View<double **> vectors("vectors", rank * 10, 3);

  // CHECK: check-kokkos.cpp:[[#@LINE+2]]:5: warning: 'total' reaches
  if (own.extent(0) > 0)
    total(own);
  if (shared.extent(0) > 0 && vectors.extent(1) > 0 && total(own) > 0)
    total(own);

  int bad = 0;
  Kokkos::parallel_reduce("bad", 10, KOKKOS_LAMBDA(int i, int &part) { part += i < rank; }, bad);
  // CHECK: check-kokkos.cpp:[[#@LINE+2]]:5: warning: 'MPI_Barrier'
  if (bad)
    MPI_Barrier(MPI_COMM_WORLD);
  Kokkos::parallel_reduce("bad", 10, KOKKOS_LAMBDA(int i, int &part) { part += i < 5; }, bad);
  if (bad)
    MPI_Barrier(MPI_COMM_WORLD);

  auto mirror = Kokkos::create_mirror_view(shared);
  Kokkos::deep_copy(shared, rank);
  Kokkos::deep_copy(mirror, shared);
  // CHECK: check-kokkos.cpp:[[#@LINE+2]]:5: warning: 'total' reaches
  if (mirror(0) > 0)
    total(own);
  MPI_Allreduce(MPI_IN_PLACE, mirror.data(), 10, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (mirror(0) > 0)
    total(own);

  // CHECK: check-kokkos.cpp:[[#@LINE+2]]:5: warning: 'total' reaches
  if (rank == 0)
    total(own);
}
