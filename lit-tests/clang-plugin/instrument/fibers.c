// A fiber's frames are a marked gap, wherever its stack is and whichever thread resumes it, and it
// never changes the frames of a thread.
// RUN: %clang -fplugin=%plugin -O2 %s %probe -o %t && %t | FileCheck %s
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

void MPIX_Show_path(const char *label);

enum { STACK = 1 << 18 };
static ucontext_t fiber, scheduler;

static void task(void) {
  for (;;) {
    MPIX_Show_path("fiber");
    swapcontext(&fiber, &scheduler);
  }
}

__attribute__((noinline)) static void resume(void) {
  swapcontext(&scheduler, &fiber);
  MPIX_Show_path("scheduler");
}

static void *otherThread(void *unused) {
  resume();
  return unused;
}

__attribute__((noinline)) static void schedule(char *stack) {
  getcontext(&fiber);
  fiber.uc_stack.ss_sp = stack;
  fiber.uc_stack.ss_size = STACK;
  makecontext(&fiber, task, 0);
  resume();
  pthread_t thread;
  pthread_create(&thread, NULL, otherThread, NULL);
  pthread_join(thread, NULL);
}

int main(void) {
  // CHECK:      fiber: ....
  // CHECK-NEXT: scheduler: resume:22 < schedule:35 < main:[[@LINE+3]].
  // CHECK-NEXT: fiber: ....
  // CHECK-NEXT: scheduler: resume:22 < otherThread:26.
  schedule(malloc(STACK));

  char carved[STACK];
  // CHECK-NEXT: fiber: ....
  // CHECK-NEXT: scheduler: resume:22 < schedule:35 < main:[[@LINE+3]].
  // CHECK-NEXT: fiber: ....
  // CHECK-NEXT: scheduler: resume:22 < otherThread:26.
  schedule(carved);
}
