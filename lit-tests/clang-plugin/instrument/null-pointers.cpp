// Reads through null pointers are kept only near collectives: that costs kernels their vector code.
// RUN: %clang -O0 -fplugin=%plugin -S -emit-llvm %s -o - | FileCheck %s --check-prefix=ALONE
// RUN: %clang -O0 -fplugin=%plugin -S -emit-llvm %s -o - -DCOLLECTIVE | FileCheck %s
// ALONE: define
// ALONE-NOT: null_pointer_is_valid
extern "C" int MPI_Barrier(int communicator);

template <typename T> T first(const T *values) { return values[0]; }

// CHECK: Function Attrs: {{.*}}null_pointer_is_valid
// CHECK-NEXT: define {{.*}}step
// CHECK-NOT: null_pointer_is_valid
// CHECK: define {{.*}}first
double step(const double *values) {
  const double value = first(values);
#ifdef COLLECTIVE
  MPI_Barrier(0);
#endif
  return value;
}
