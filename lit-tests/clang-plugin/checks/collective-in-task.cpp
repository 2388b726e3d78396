// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check --checks collective-in-task %s -- %mpi_includes -fopenmp \
// RUN:   | FileCheck %s --implicit-check-not='{{: warning:}}'
#include <future>
#include <mpi.h>
#include <pthread.h>
#include <thread>
#include <vector>

static void sum(double *x, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_SUM, comm);
}

void regions(double *norms, MPI_Comm *own, MPI_Request *requests) {
#pragma omp parallel for
  for (int i = 0; i < 4; ++i) {
    // CHECK: :[[@LINE+2]]:5: warning: this OpenMP construct reaches 'MPI_Allreduce'
    // CHECK: :11:3: note: 'MPI_Allreduce' on 'comm' is called here
    sum(&norms[i], MPI_COMM_WORLD);
    sum(&norms[i], own[i]);
    MPI_Ibarrier(own[i], &requests[i]);
  }
#pragma omp parallel
#pragma omp single
  {
    sum(norms, MPI_COMM_WORLD);
    for (int i = 0; i < 4; ++i)
#pragma omp task
      // CHECK: :[[@LINE+1]]:7: warning: this OpenMP construct reaches 'MPI_Allreduce'
      sum(&norms[i], own[i]);
  }
}

static void *waitOn(void *comm) {
  MPI_Barrier(*static_cast<MPI_Comm *>(comm));
  return nullptr;
}

void posix(pthread_t *threads) {
  MPI_Comm shared;
  MPI_Comm own[4];
  MPI_Comm_dup(MPI_COMM_WORLD, &shared);
  for (MPI_Comm &comm : own)
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  for (int i = 0; i < 4; ++i) {
    // CHECK: :[[@LINE+1]]:5: warning: this thread reaches 'MPI_Barrier'
    pthread_create(&threads[i], nullptr, waitOn, &shared);
    pthread_create(&threads[4 + i], nullptr, waitOn, &own[i]);
  }
}

void pool(double *x) {
  std::vector<std::thread> workers;
  for (int i = 0; i < 4; ++i)
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: this thread reaches 'MPI_Allreduce'
    workers.emplace_back([=] { sum(x + i, MPI_COMM_WORLD); });
  for (std::thread &worker : workers)
    worker.join();
}

void inBackground(double *x) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: this thread reaches 'MPI_Allreduce'
  auto writer = std::async(std::launch::async, sum, x, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  writer.get();
}

void oneAtATime(double *x) {
  std::thread writer(sum, x, MPI_COMM_WORLD);
  writer.join();
  MPI_Barrier(MPI_COMM_WORLD);
}
