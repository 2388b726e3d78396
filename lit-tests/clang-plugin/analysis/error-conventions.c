// A project's usual way of handing an error up is no finding, but a plain early return still is.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

int lastError;
int report(int line, int code);
static void flag(int code) { lastError |= code; }

#define FAIL(code)                                                                                 \
  do {                                                                                             \
    int reported = report(__LINE__, code);                                                         \
    return reported ? reported : 1;                                                                \
  } while (0)
#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition))                                                                              \
      FAIL(2);                                                                                     \
  } while (0)
#define ON_ROOT(statement)                                                                         \
  if (rank == 0)                                                                                   \
  statement

#define PAIR(n)                                                                                    \
  int byMacro##n(int rank) {                                                                       \
    REQUIRE(rank != n);                                                                            \
    MPI_Barrier(MPI_COMM_WORLD);                                                                   \
    return 0;                                                                                      \
  }                                                                                                \
  int byFlag##n(int rank) {                                                                        \
    if (rank == n) {                                                                               \
      flag(1);                                                                                     \
      return lastError;                                                                            \
    }                                                                                              \
    MPI_Barrier(MPI_COMM_WORLD);                                                                   \
    return lastError;                                                                              \
  }
#define FOUR(n) PAIR(n##1) PAIR(n##2) PAIR(n##3) PAIR(n##4)
FOUR(1);
FOUR(2);
FOUR(3);
FOUR(4);

int returnsEarly(int rank) {
  if (rank == 3)
    return 0;
  // CHECK: :[[#@LINE+1]]:3: warning: 'MPI_Barrier' on 'MPI_COMM_WORLD' is called on only some ranks
  MPI_Barrier(MPI_COMM_WORLD);
  return 0;
}

int guardsInMacro(int rank) {
  // CHECK: :[[#@LINE+1]]:11: warning: 'MPI_Barrier'
  ON_ROOT(MPI_Barrier(MPI_COMM_WORLD));
  return 1;
}

int main(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  byMacro11(rank);
  if (byFlag11(rank) == 0)
    MPI_Barrier(MPI_COMM_WORLD);
  returnsEarly(rank);
  guardsInMacro(rank);
  return 0;
}
