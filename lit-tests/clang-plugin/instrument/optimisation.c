// The plugin changes nothing in a kernel: not even next to a collective, under a test of the rank.
// RUN: %clang -O2 -Rpass=loop-vectorize -c %s -o %t.o 2> %t.plain
// RUN: %clang -O2 -Rpass=loop-vectorize -fplugin=%plugin -c %s -o %t.o 2> %t.ours
// RUN: grep -c 'vectorized loop' %t.plain | FileCheck %s --check-prefix=LOOPS
// RUN: diff %t.plain %t.ours
// LOOPS: 2

// RUN: %clang -O2 -fplugin=%plugin -S -emit-llvm %s -o - | FileCheck %s
int MPI_Barrier(int communicator);
_Noreturn void fail(const char *why);
extern int myRank;

// CHECK-LABEL: @scale(
// CHECK-NOT: __mpilint
void scale(double *x, int n) {
  if (n < 0)
    fail("negative length");
  for (int i = 0; i < n; ++i)
    x[i] *= 2;
}

// CHECK-LABEL: @step(
// CHECK: __mpilint_enter
void step(int *restrict x, int n, int rank) {
  for (int i = 0; i < n; ++i)
    x[i] = x[i] > rank ? x[i] : myRank;
  MPI_Barrier(0);
}

// CHECK-LABEL: @find(
// CHECK-NOT: __mpilint
// CHECK: phi
// CHECK: __mpilint_enter
int *append(int value), *prepend(int value);
int *find(int *x, int value) {
  for (; *x != 0; ++x)
    if (*x == value)
      return x;
  return value < 0 ? prepend(value) : append(value);
}

// A test that leads only to MPI_Abort is an assertion, and is not counted.
// CHECK-LABEL: @pop(
// CHECK-NOT: __mpilint_branch
// CHECK: {{^}}}
int MPI_Abort(int communicator, int status);
void pop(int *depth) {
  if (myRank > 0)
    if (--*depth < 0)
      MPI_Abort(0, 1);
}
