// The size of a buffer on a communicator that is not followed is not taken for the next call's.
// REQUIRES: plugin, mpich
// RUN: mpi-lint compile %mpicc -w -O1 %s -o %t
// RUN: %exits 0 %mpiexec -n 2 %t | FileCheck %s --implicit-check-not=warning
// CHECK: note: not checking communicators made from groups
#include <mpi.h>
#include <stdlib.h>

int main(void) {
  MPI_Init(NULL, NULL);
#if MPI_VERSION >= 4
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  int count = 1000;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
  MPI_Bcast(&count, 1, MPI_INT, 0, comm);
  int *values = calloc(count, sizeof *values);
  MPI_Bcast(values, count, MPI_INT, 0, MPI_COMM_WORLD);
  free(values);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
#endif
  MPI_Finalize();
}
