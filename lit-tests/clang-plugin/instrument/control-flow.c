// Unusual control flow gives valid code, on other targets too.
// UNSUPPORTED: llvm-17
// DEFINE: %{compile} = %clang -fplugin=%plugin -fverify-intermediate-code -w -c %s -o %t.o
// RUN: %{compile} -O0
// RUN: %{compile} -O2 -g
// RUN: %{compile} -O2 --target=aarch64-linux-gnu
// RUN: llvm-readelf -n %t.o | FileCheck %s
// CHECK: .note.mpilint
int ext(int), MPI_Barrier(int);
void MPI_Bcast();
int tail(int x) {
  ext(x);
  __attribute__((musttail)) return ext(x + 1);
}
int go(int x) {
  static void *t[] = {&&a, &&b};
  if (x > 9)
    goto *t[x & 1];
  return 0;
a:
  MPI_Barrier(0);
  goto *t[ext(1)];
b:
  return 1;
}
int ag(int x) {
  if (x) {
    ext(1);
    asm goto("" :: ::l);
    ext(2);
  }
  return 0;
l:
  return MPI_Barrier(1);
}
void forever(void) {
  for (;;)
    if (ext(0))
      MPI_Barrier(0);
}
void spin(int x) {
  if (x)
    for (;;)
      ;
  MPI_Barrier(0);
  MPI_Bcast();
}
void duff(int n) {
  switch (n & 3) {
    do {
    case 0:
      ext(0);
    case 1:
      MPI_Barrier(1);
    case 2:
      ext(2);
    } while (--n > 0);
  }
}
void big(__int128 v) {
  switch (v) {
  case 1:
    MPI_Barrier(0);
  }
}
static int impl(void) { return 1; }
static void *res(void) {
  ext(0);
  return impl;
}
int ifn(void) __attribute__((ifunc("res")));
__attribute__((nodebug)) static inline void nd(void) { ext(3); }
void usend(int n) {
  char v[n];
  nd();
  ext(v[0]);
}
