// The thread that opens a parallel region keeps its callers; a worker's stack starts at the region.
// RUN: %clang -fplugin=%plugin -O2 -fopenmp %s %probe -o %t && %t | FileCheck %s
#include <omp.h>

void MPIX_Show_path(const char *label);

int main(void) {
#pragma omp parallel num_threads(2)
  {
    // CHECK-DAG: first: (OpenMP region):[[@LINE+2]] < ... < main:[[@LINE-2]].
    // CHECK-DAG: worker: (OpenMP region):[[@LINE+1]].
    MPIX_Show_path(omp_get_thread_num() == 0 ? "first" : "worker");
  }
}
