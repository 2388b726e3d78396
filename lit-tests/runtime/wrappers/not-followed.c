// What the runtime cannot follow works as before, with one notice; the rest is still checked.
// RUN: %mpicc %s -o %t %link_runtime
// RUN: %if openmpi %{ %exits 66 env OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
// RUN:   %mpiexec -n 2 %t spawn | FileCheck %s %}
// RUN: %if mpich %{ %exits 0 %mpiexec -n 2 %t session | FileCheck %s --check-prefix SESSION %}
// CHECK: mpi-lint: note: not checking communicators that reach into another job
// CHECK-NOT: mpi-lint:
// CHECK: mpi-lint: error: ranks disagree at collective #{{[0-9]+}} on MPI_COMM_WORLD
// CHECK: The root differs.
// SESSION: mpi-lint: note: not checking communicators made from groups, as sessions do
// SESSION-NOT: mpi-lint:
#include <mpi.h>
#include <string.h>

static int countsMembers(MPI_Comm comm, int expected) {
  int members = 1;
  MPI_Barrier(comm);
  MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, comm);
  return members == expected;
}

int main(int argc, char **argv) {
  MPI_Comm comm, parent, merged;
  int rank;
#if MPI_VERSION >= 4
  if (strcmp(argv[1], "session") == 0) {
    MPI_Session session;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    const int right = countsMembers(comm, 2);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    return !right;
  }
#endif
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_get_parent(&parent);
  if (strcmp(argv[1], "spawn") == 0) {
    comm = parent;
    if (parent == MPI_COMM_NULL)
      MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &comm,
                     MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(comm, 0, &merged);
    if (!countsMembers(merged, 3))
      MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&comm);
  }
  MPI_Bcast(&argc, 1, MPI_INT, rank, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
