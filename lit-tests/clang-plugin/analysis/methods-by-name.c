// A method that is looked up by a literal name is one that was registered under that name.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include "Inputs/prelude.h"

typedef void (*Method)(void);
void teach(const char *name, Method method);
void find(const char *name, Method *method);

static void local(void) { work(0); }
static void global(void) { syncAll(); }

void install(void) {
  teach("describe", local);
  teach("reserve", global);
}

void use(void) {
  Method describe, reserve;
  find("describe", &describe);
  find("reserve", &reserve);
  if (myRank() == 0)
    describe();
  if (myRank() == 1)
    reserve(); // CHECK: :[[#@LINE]]:5: warning{{:}}
}
