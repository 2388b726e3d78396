// A function that runs far more often than MPI is called leaves the frame array. If it then leads
// to MPI after all, the path and its ID are those that it has while awake.
// REQUIRES: x86-64
// RUN: %clangxx -fplugin=%plugin -O0 %s %probe -o %t && %t > %t.awake
// RUN: %t tire > %t.asleep && diff %t.awake %t.asleep && FileCheck %s < %t.asleep
// RUN: %clangxx -fplugin=%plugin -O2 %s %probe -o %t && %t > %t.awake
// RUN: %t tire > %t.asleep && diff %t.awake %t.asleep && FileCheck %s < %t.asleep
// RUN: %clangxx -fplugin=%plugin -O2 -flto -fuse-ld=lld -s %s %probe -o %t && %t > %t.awake
// RUN: %t tire > %t.asleep && diff %t.awake %t.asleep && FileCheck %s < %t.asleep

// Without the runtime it links and runs all the same.
// RUN: %clangxx -fplugin=%plugin -O2 -DALONE %s -o %t && %t tire

// Sleep brings no stack protector with it.
// RUN: %clangxx -fplugin=%plugin -O2 -fstack-protector-strong -S %s -o - \
// RUN:   | FileCheck %s --check-prefix=CODE
// CODE-LABEL: {{^}}outer:
// CODE-NOT: %fs
// CODE: __mpilint_enter_or_sleep
#include <cstdlib>
#include <pthread.h>

extern "C" {
void MPIX_Show_path(const char *label);
void MPIX_Show_path_id();
unsigned MPIX_Awake_frames();
#ifdef ALONE
void MPIX_Show_path(const char *) {}
void MPIX_Show_path_id() {}
unsigned MPIX_Awake_frames() { return 0; }
#endif

using Action = void (*)();
bool tires;
volatile int sink;

[[gnu::noinline]] void inner(Action action, bool second) {
  if (second)
    action();
  else
    action();
  sink = 1;
}

[[gnu::noinline]] void outer(Action action, bool second) {
  inner(action, second);
  sink = 2;
}
}

static void idle() {}
static void fail() { throw 1; }
static void show() {
  MPIX_Show_path("path");
  MPIX_Show_path_id();
}

static unsigned awakeFrames;
static void countFrames() { awakeFrames = MPIX_Awake_frames(); }
static Action volatile hide;

/// Ends the program unless both functions are awake, or with `tire`, asleep.
[[gnu::noinline]] static void tire() {
  for (int i = 0; tires && i < 10000; ++i)
    outer(hide = idle, false);
#ifndef ALONE
  const unsigned own = MPIX_Awake_frames();
  outer(hide = countFrames, false);
  if (awakeFrames != own + (tires ? 1 : 3))
    std::abort();
#endif
}

static void nest() {
  outer(hide = show, true);
  sink = 3;
}

static void *worker(void *) {
  outer(hide = show, false);
  return nullptr;
}

int main(int argc, char **) {
  tires = argc > 1;
  // The same stack twice, and then the other of two calls that the back end may merge.
  // CHECK-COUNT-2: path: show:54 < inner:41 < outer:46 < main:[[@LINE+5]].
  // CHECK: path: show:54 < inner:39 < outer:46 < main:[[@LINE+4]].
#pragma nounroll
  for (volatile int round = 0; round < 3; round = round + 1) {
    tire();
    outer(hide = show, round == 2);
  }

  // CHECK: path: show:54 < inner:39 < outer:46 < nest:75 < inner:41 < outer:46 < main:[[@LINE+2]].
  tire();
  outer(hide = nest, false);

  // CHECK: path: show:54 < inner:41 < outer:46 < worker:80.
  tire();
  pthread_t thread;
  pthread_create(&thread, nullptr, worker, nullptr);
  pthread_join(thread, nullptr);

  // The words that an exception leaves on the stack are not taken for frames.
  tire();
  try {
    outer(hide = fail, true);
  } catch (int) {
  }
  // CHECK: path: show:54 < inner:41 < outer:46 < main:[[@LINE+1]].
  outer(hide = show, false);
}
