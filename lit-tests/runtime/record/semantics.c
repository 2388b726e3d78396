// Blocking calls are watched as they wait, and the program must not be able to tell. It prints what
// it sees, and that must be what it sees without the runtime.
// RUN: rm -rf %t.dir && mkdir -p %t.dir/shm && cd %t.dir && %mpicc %s -o app
// RUN: %mpiexec -n 2 ./app > native
// RUN: env MPILINT_OPTIONS=shm_dir=%t.dir/shm %mpiexec -n 2 mpi-lint run ./app > checked 2>&1
// RUN: diff native checked && grep -q 'in destructor' checked
// RUN: ls shm | count 0
#include <mpi.h>
#include <stdio.h>

static int rank, peer, handled;
static MPI_Comm comm;

static void count(MPI_Comm *where, int *code, ...) {
  (void)code;
  handled += *where == MPI_COMM_WORLD ? 100 : 1;
}

static void show(const char *what, int result, const MPI_Status *status) {
  int errorClass = 0, items = -1;
  MPI_Error_class(result, &errorClass);
  if (status && result == MPI_SUCCESS)
    MPI_Get_count(status, MPI_INT, &items);
  if (rank == 0 && items >= 0)
    printf("%s: source %d, tag %d, %d items\n", what, status->MPI_SOURCE, status->MPI_TAG, items);
  else if (rank == 0)
    printf("%s: class %d, handled %d\n", what, errorClass, handled);
}

static void successes(void) {
  int data[8] = {rank, 1, 2, 3}, index = 0, indices[3], done = 0;
  MPI_Status status, statuses[3];
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Message message;
  show("nobody", MPI_Recv(data, 1, MPI_INT, MPI_PROC_NULL, 3, comm, &status), &status);
  show("exchange",
       MPI_Sendrecv(data, 2, MPI_INT, peer, 4, data + 4, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                    comm, &status),
       &status);
  show("replace", MPI_Sendrecv_replace(data, 3, MPI_INT, peer, 5, peer, 5, comm, &status), &status);
  show("replaced", data[0] == peer ? MPI_SUCCESS : MPI_ERR_OTHER, NULL);
  show("half",
       MPI_Sendrecv_replace(data, 3, MPI_INT, MPI_PROC_NULL, 5, MPI_PROC_NULL, 5, comm, &status),
       &status);
  show("none", MPI_Waitany(3, requests, &index, &status) + (index != MPI_UNDEFINED), NULL);
  show("none", MPI_Waitsome(3, requests, &done, indices, statuses) + (done != MPI_UNDEFINED), NULL);

  MPI_Isend(data, 3, MPI_INT, peer, 6, comm, &requests[0]);
  show("probe", MPI_Mprobe(peer, MPI_ANY_TAG, comm, &message, &status), &status);
  show("matched", MPI_Mrecv(data + 4, 4, MPI_INT, &message, &status), &status);
  MPI_Recv_init(data + 4, 4, MPI_INT, peer, 7, comm, &requests[1]);
  for (int round = 1; round <= 2; round++) {
    MPI_Start(&requests[1]);
    MPI_Ssend(data, round, MPI_INT, peer, 7, comm);
    show("all", MPI_Waitall(3, requests, statuses), &statuses[1]);
  }
  MPI_Request_free(&requests[1]);
  MPI_Irecv(data, 1, MPI_INT, peer, 8, comm, &requests[2]);
  MPI_Cancel(&requests[2]);
  MPI_Wait(&requests[2], &status);
  MPI_Test_cancelled(&status, &done);
  show("cancelled", done ? MPI_SUCCESS : MPI_ERR_OTHER, NULL);
}

static void failures(void) {
  int data[4] = {0};
  MPI_Status status;
  MPI_Request request;
  show("count", MPI_Recv(data, -1, MPI_INT, peer, 0, comm, &status), NULL);
  show("source", MPI_Recv(data, 1, MPI_INT, 99, 0, comm, &status), NULL);
  show("type", MPI_Send(data, 1, MPI_DATATYPE_NULL, peer, 0, comm), NULL);
  show("half",
       MPI_Sendrecv(data, 1, MPI_INT, peer, 1, data + 1, -1, MPI_INT, peer, 1, comm, &status),
       NULL);
  for (int round = 0; round < 2; round++) {
    if (rank == 1) {
      MPI_Send(data, 4, MPI_INT, peer, 2, comm);
    } else if (round == 0) {
      show("truncated", MPI_Recv(data, 1, MPI_INT, peer, MPI_ANY_TAG, comm, &status), NULL);
    } else {
      MPI_Irecv(data, 1, MPI_INT, peer, MPI_ANY_TAG, comm, &request);
      show("in status", MPI_Waitall(1, &request, &status), NULL);
      show("its error", status.MPI_ERROR, NULL);
    }
  }
}

__attribute__((destructor)) static void finish(void) {
  show("in destructor", MPI_Barrier(comm), NULL);
  MPI_Finalize();
}

int main(int argc, char **argv) {
  MPI_Errhandler handler;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  peer = 1 - rank;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  successes();

  int *memory = NULL;
  MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, comm, &memory, &window);
  MPI_Win_get_errhandler(window, &handler);
  show("window", handler == MPI_ERRORS_ARE_FATAL ? MPI_SUCCESS : MPI_ERR_OTHER, NULL);
  MPI_Errhandler_free(&handler);
  MPI_Win_free(&window);

  MPI_Comm_create_errhandler(count, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Errhandler_free(&handler);
  failures();
  successes();
  return 0;
}
