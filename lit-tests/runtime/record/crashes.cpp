// Each way for a rank to die gets one report, with its place and the other ranks.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && %mpicxx -g -pthread %s -o app
// DEFINE: %{dies} = %S/Inputs/dies
// DEFINE: %{check} = FileCheck %s --implicit-check-not=hunter2 --implicit-check-not='mpi-lint: '
// RUN: export FI_LOG_LEVEL=warn FI_AUTH_KEY=hunter2 OTHER=hunter2
// RUN: %{dies} %mpiexec -n 3 mpi-lint run ./app null | %{check} --check-prefixes=NULL,SETTINGS
// RUN: not grep -r hunter2 mpilint-*
// RUN: %{dies} %on_nodes 0,1,0 mpi-lint run ./app null | %{check} --check-prefix=NULL
// RUN: %{dies} %on_nodes 0,1 mpi-lint run ./app truncate | %{check} --check-prefix=TRUNCATE
// RUN: %{dies} %mpiexec -n 2 mpi-lint run ./app overflow | %{check} --check-prefix=OVERFLOW
// RUN: %{dies} %mpiexec -n 2 mpi-lint run ./app throw | %{check} --check-prefix=THROW
// RUN: %exits 9 %mpiexec -n 2 mpi-lint run ./app handler | %{check} --check-prefix=HANDLER
// RUN: %{dies} %on_nodes 0,1 mpi-lint run ./app exit | %{check} --check-prefix=EXIT
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>
#include <stdexcept>
#include <string>
#include <thread>

static int *volatile nowhere = nullptr;

static void writeNowhere() {
  *nowhere = 1;
  // NULL:      mpi-lint: error: rank 1 on {{.*}} crashed with SIGSEGV {{.*}} address 0x0 [signal]
  // NULL:      writeNowhere crashes.cpp:[[@LINE-2]]
  // NULL:      ranks 0,2 MPI_Barrier
  // NULL:      MPI library: {{Open MPI|MPICH}}
  // SETTINGS:  UCX_LOG_FILE_ROTATE differs: 1 on rank 1; (unset) on ranks 0,2
  // SETTINGS:  FI_LOG_LEVEL=warn
  // HANDLER:   the program's own handler
  // HANDLER:   mpi-lint: error: rank 1 on {{.*}} crashed with SIGSEGV
  // HANDLER:   writeNowhere crashes.cpp:[[@LINE-9]]
}

static int descend(int depth) {
  volatile char room[512] = {1};
  return depth < 0 ? 0 : descend(depth + 1) + room[0];
  // OVERFLOW: mpi-lint: error: rank 1 {{.*}}: its stack has overflowed [signal]
  // OVERFLOW: descend crashes.cpp:[[@LINE-2]] ({{[0-9]+}} times)
}

static void task() {
  throw std::out_of_range("no such cell");
  // THROW: mpi-lint: error: rank 1 {{.*}} of type 'std::out_of_range' [uncaught-exception]
  // THROW: task crashes.cpp:[[@LINE-2]]
}

static void truncateOne(int rank) {
  int data[3][4] = {};
  MPI_Request requests[3];
  MPI_Status statuses[3];
  for (int i = 0; i < 3; i++) {
    if (rank == 0)
      MPI_Isend(data[i], i == 1 ? 4 : 2, MPI_INT, 1, 10 + i, MPI_COMM_WORLD, &requests[i]);
    else
      MPI_Irecv(data[i], 2, MPI_INT, 0, 10 + i, MPI_COMM_WORLD, &requests[i]);
  }
  MPI_Waitall(3, requests, statuses);
  // TRUNCATE:      mpi-lint: error: rank 1 {{.*}} failed in MPI_Waitall: {{.*}}runcated
  // TRUNCATE:      Request 1 failed: MPI_Irecv(from rank 0, tag 11, 8 bytes) on MPI_COMM_WORLD
  // TRUNCATE-NEXT: started at crashes.cpp:[[@LINE-5]]; its peer is rank 0 on
}

static void abortInHandler(int) {
  std::fputs("the program's own handler\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, 9);
}

static bool isRankOne() {
  const char *rank = std::getenv(std::getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
  return std::atoi(rank) == 1;
}

int main(int argc, char **argv) {
  const std::string fault = argv[1];
  if (fault == "handler")
    std::signal(SIGSEGV, abortInHandler);
  if (isRankOne())
    setenv("UCX_LOG_FILE_ROTATE", "1", 1);
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (fault == "truncate")
    truncateOne(rank);
  else if (rank == 1 && fault == "overflow")
    descend(0);
  else if (rank == 1 && fault == "throw")
    std::thread(task).join();
  else if (rank == 1 && fault == "exit")
    std::exit(0);
  // EXIT: mpi-lint: error: rank 1 {{.*}} status 0 without calling MPI_Finalize [missing-finalize]
  // EXIT: main crashes.cpp:[[@LINE-2]]
  // EXIT: rank 0 MPI_Barrier
  else if (rank == 1)
    writeNowhere();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
