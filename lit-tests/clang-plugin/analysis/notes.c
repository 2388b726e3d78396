// The notes name the way out that decides, the call that is skipped, and the assumptions.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not="side calls"
#include "Inputs/prelude.h"

void returns(int n) {
  if (myRank() == 0) {
    if (n > 9)
      return;
    work(n);
  }
  // CHECK: :[[#@LINE+3]]:3: warning: 'syncAll' reaches 'MPI_Barrier' on only some ranks
  // CHECK: :[[#@LINE-6]]:7: note: ranks may take different sides of this branch
  // CHECK: :[[#@LINE-5]]:7: note: ranks that take this 'return' skip 'syncAll'
  syncAll();
}

void continues(int n) {
  for (int i = 0; i < n; i++) {
    if (i == myRank())
      continue; // CHECK: :[[#@LINE]]:7: note: ranks that take this 'continue' skip 'globalSum'
    globalSum(i);
  }
}

void jumps(int n) {
  const int cells = n / (1 + myRank());
  // CHECK: :[[#@LINE+3]]:5: note: ranks that take this 'goto' skip 'syncAll'
  // CHECK: :[[#@LINE+1]]:7: note: this assumes that the ranks' values really differ (local-value)
  if (cells == 0)
    goto done;
  syncAll();
done:
  work(0);
}

static void syncTwice(void) {
  syncAll();
  syncAll();
}

void sameCollectiveOnBothSides(void) {
  // CHECK: warning: ranks reach 'MPI_Barrier' on 'MPI_COMM_WORLD' by different sequences
  // CHECK: :[[#@LINE+4]]:5: note: the other side's sequence differs from this call of 'syncAll' on
  if (myRank() == 0)
    syncTwice();
  else
    syncAll();
}

int leavesAfterTheCall(int n) {
  // CHECK: :[[#@LINE+2]]:12: warning: 'globalSum' reaches
  if (myRank() == 0)
    return globalSum(n);
  // CHECK-NOT: 'break' skip
  while (n-- > 0)
    if (n % 7 == 0)
      break;
  return n;
}
