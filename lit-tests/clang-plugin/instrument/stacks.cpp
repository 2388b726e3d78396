// Virtual calls, callbacks, threads, destructors and deep recursion leave the frame array right.
// RUN: %clangxx -fplugin=%plugin -O0 %s %probe -o %t && %t | FileCheck %s
// RUN: %clangxx -fplugin=%plugin -O2 %s %probe -o %t && %t | FileCheck %s

// Without the runtime it links and runs all the same.
// RUN: %clangxx -fplugin=%plugin -O2 -DALONE %s -o %t && %t
#include <cstdlib>
#include <pthread.h>

extern "C" void MPIX_Show_path(const char *label);
#ifdef ALONE
void MPIX_Show_path(const char *) {}
#endif

struct Base {
  virtual void run() = 0;
};
struct Derived : Base {
  // CHECK: virtual: Derived::run:[[@LINE+1]] < main:{{[0-9]+}}.
  void run() override { MPIX_Show_path("virtual"); }
};

// CHECK: callback: compare:[[@LINE+2]] < ... < main:{{[0-9]+}}.
static int compare(const void *, const void *) {
  MPIX_Show_path("callback");
  return 0;
}

// CHECK: thread: worker:[[@LINE+2]].
static void *worker(void *) {
  MPIX_Show_path("thread");
  return nullptr;
}

struct Guard {
  // CHECK: unwinding: Guard::~Guard:[[@LINE+1]] < guarded:{{[0-9]+}} < main:{{[0-9]+}}.
  ~Guard() { MPIX_Show_path("unwinding"); }
};
[[gnu::noinline]] static void fail() {
  MPIX_Show_path("before the throw");
  throw 1;
}
[[gnu::noinline]] static void guarded() {
  const Guard guard;
  fail();
}

volatile int sink;
[[gnu::noinline]] static void descend(int left) {
  // CHECK: too deep: ... < descend:[[@LINE+5]] < descend:[[@LINE+5]]
  // CHECK: back again: descend:[[@LINE+6]] < descend:[[@LINE+4]] < main:{{[0-9]+}}.
  if (left == 0)
    MPIX_Show_path("too deep");
  else
    descend(left - 1);
  if (left == 999)
    MPIX_Show_path("back again");
  sink = left;
}

int main() {
  Derived derived;
  Base *volatile base = &derived;
  base->run();

  int pair[] = {1, 2};
  std::qsort(pair, 2, sizeof(int), compare);

  pthread_t thread;
  pthread_create(&thread, nullptr, worker, nullptr);
  pthread_join(thread, nullptr);

  try {
    guarded();
  } catch (int) {
  }
  descend(1000);
  // CHECK: end: main:[[@LINE+1]].
  MPIX_Show_path("end");
}
