// A program sees the signal dispositions that it would see natively, and keeps its own stack.
// UNSUPPORTED: sanitizer
// RUN: %mpicc %s -o %t
// RUN: %mpiexec -n 1 %t > %t.native
// RUN: %exits 0 %mpiexec -n 1 mpi-lint run %t | diff - %t.native
// RUN: FileCheck %s < %t.native
// CHECK: stopping 1, page 7
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static struct sigaction earlier;
static volatile sig_atomic_t stopping;
static char *page;

static void requestStop(int number) {
  stopping = 1;
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
    earlier.sa_handler(number);
}

static void unprotect(int number) {
  volatile char large[1 << 20];
  for (size_t i = sizeof large; i > 0; i -= 512)
    large[i - 1] = (char)number;
  mprotect(page, 1, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv) {
  signal(SIGSEGV, unprotect);
  MPI_Init(&argc, &argv);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("%s: default %d, ours %d, flags %x\n", strsignal(number), action.sa_handler == SIG_DFL,
           action.sa_handler == unprotect, action.sa_flags & (SA_SIGINFO | SA_ONSTACK));
  }
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = requestStop}, &earlier);
  raise(SIGTERM);
  page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *(volatile char *)page = 7;
  MPI_Barrier(MPI_COMM_WORLD);
  printf("stopping %d, page %d\n", stopping, *page);
  return MPI_Finalize();
}
