// Each guard here goes one way on all ranks, with values that differ. Warnings come in the order
// of their lines.
// RUN: mpi-lint compile --predict %mpicxx -std=c++17 -O2 -w %s -o %t
// RUN: %exits 0 %mpiexec -n 3 %t | FileCheck %s --implicit-check-not=mpi-lint:
// clang-format off
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mpi.h>
#include <string>
#include <vector>

static int rank;

static double total(double mine, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, comm);
  return mine;
}

// CHECK: mpi-lint: warning: the ranks reached MPI_Allreduce together only by luck [latent-divergence]
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+5]] in volume compares a value that differs between ranks
// CHECK-NEXT: [[#@LINE+4]] | if (cells == 0)
// CHECK-NEXT: cells was 5 on rank 0, 6 on rank 1, 7 on rank 2
// CHECK-NEXT: A rank on which it is 0 would skip total (lucky.cpp:[[#@LINE+4]]), and the job would hang.
static double volume(int cells) {
  if (cells == 0)
    return 0;
  return total(cells);
}

struct Source {
  virtual bool isIdle() const = 0;
};
struct Cloud : Source {
  bool isIdle() const override { return drops.empty(); }
  std::vector<double> drops = std::vector<double>(2 + rank);
};

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+4]] in throughGetter
// CHECK: the comparison is made at lucky.cpp:[[#@LINE-6]]
// CHECK: drops.size() was 2 on rank 0, 3 on rank 1, 4 on rank 2
static void throughGetter(const Source &source) {
  if (!source.isIdle())
    total(1);
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+7]] in throughVariable
// CHECK: faces.size() was 1 on rank 0, 2 on rank 1, 3 on rank 2
static void throughVariable(bool isEnabled) {
  std::map<int, int> faces;
  for (int i = 0; i <= rank; ++i)
    faces[i] = i;
  const bool hasWork = !faces.empty() && isEnabled;
  if (hasWork)
    total(1);
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+6]] in throughFlag
// CHECK: edges was 3 on rank 0
static void throughFlag(int edges) {
  int isShared = 0;
  if (edges > 0)
    isShared = 1;
  if (isShared)
    total(1);
}

// CHECK: mpi-lint: warning: the ranks reached MPI_Barrier
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+4]] in pastCleanups
static void pastCleanups(int cells) {
  {
    const std::string name(40, 'x');
    if (!cells)
      return;
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+5]] in lazyInLoop
// CHECK: the number of elements left in cells was 2 on rank 0, 3 on rank 1, 4 on rank 2
static void lazyInLoop() {
  std::vector<double> cells(2 + rank);
  double extent = -1;
  for (double &cell : cells)
    cell = extent < 0 ? extent = total(1) : extent;
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+5]] in converge
// CHECK: residual was 1 on rank 0, 1.01 on rank 1, 1.02 on rank 2
// CHECK-NEXT: A rank on which it is at most 0.005 would skip total
static void converge() {
  double residual = 1 + 0.01 * rank;
  for (int step = 0; residual > 5e-3 && step < 100; ++step)
    residual = residual / 10 + 0 * total(residual);
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+3]] in untilDeadline
// CHECK: MPI_Wtime() - start was
static void untilDeadline(double start) {
  if (MPI_Wtime() - start < 1e6)
    total(1);
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+3]] in pickAlgorithm
// CHECK: A rank on which it is over 1000 would call MPI_Barrier (lucky.cpp:[[#@LINE+3]]) in place of total
static void pickAlgorithm(int entries) {
  if (entries > 1000)
    MPI_Barrier(MPI_COMM_WORLD);
  else
    total(entries);
}

[[noreturn]] static void stopAll() {
  MPI_Barrier(MPI_COMM_WORLD);
  std::exit(1);
}

// CHECK: mpi-lint: warning: the ranks all stayed out of MPI_Barrier only by luck
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+3]] in checkLimit
// CHECK: A rank on which it is at least 8000 would call stopAll (lucky.cpp:[[#@LINE+3]]) without the others
static void checkLimit(int particles) {
  if (particles >= 8000)
    stopAll();
}

// CHECK: mpi-lint: warning: the ranks reached MPI_Ibarrier
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+6]] in onRow
// CHECK: cells was 9 on rank 0, 11 on rank 2{{$}}
static void onRow(int cells) {
  MPI_Comm row;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &row);
  MPI_Request request = MPI_REQUEST_NULL;
  if (cells > 0)
    MPI_Ibarrier(row, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&row);
}

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+4]] in eitherLimit
// CHECK: spent was 10 on rank 0, 11 on rank 1
static void eitherLimit(double spent, int deadline, int mostSteps, MPI_Comm ofGroup) {
  int isOver = 0;
  for (int step = 0; step < 3 && !isOver; ++step, ++spent) {
    total(step, ofGroup);
    isOver = (deadline != 0 && spent > deadline) || (mostSteps != 0 && step == mostSteps);
  }
}

#define LEAVE(status) return status

// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+2]] in throughMacro
static int throughMacro(int cells, int status) {
  if (cells == 0) LEAVE(status);
  total(cells);
  return 0;
}

// The switch looks like the end of a scope, which must not keep the guard open until then.
// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+5]] in beforeSwitch
static void beforeSwitch(int cells, bool isFast, void (*volatile hook)()) {
  int method = 0;
  if (isFast)
    method = 1;
  if (cells > 0)
    total(cells);
  hook();
  switch (method) {
  case 1:
    std::fflush(stdout);
  }
}

// The communicator is not plain from the source, and the program has smaller ones.
struct Job {
  MPI_Comm all;
  void stop() const {
    MPI_Barrier(all);
    throw 1;
  }
};

// CHECK: mpi-lint: warning: the ranks all stayed out of MPI_Barrier only by luck
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+2]] in checkOverflow
static void checkOverflow(const Job &job, long bytes) {
  if (bytes > 2147483647)
    job.stop();
}

// It sleeps after its many serial calls, and is woken later.
// CHECK: mpi-lint: warning:
// CHECK-NEXT: branch lucky.cpp:[[#@LINE+2]] in norm
static void norm(int length, MPI_Comm comm) {
  if (length > 0)
    total(length, comm);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 3; ++i)
    volume(5 + rank);
  Cloud cloud;
  Source *volatile source = &cloud;
  throughGetter(*source);
  throughVariable(argc == 1);
  throughFlag(3 + rank);
  pastCleanups(1 + rank);
  lazyInLoop();
  converge();
  untilDeadline(-1000.0 * rank);
  pickAlgorithm(200 + rank);
  checkLimit(100 + rank);
  onRow(9 + rank);
  MPI_Group all;
  MPI_Comm ofGroup;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Comm_create(MPI_COMM_WORLD, all, &ofGroup);
  eitherLimit(10 + rank, 60, 0, ofGroup);
  MPI_Comm_free(&ofGroup);
  MPI_Group_free(&all);
  throughMacro(1 + rank, 0);
  beforeSwitch(1 + rank, argc == 1, [] {});
  checkOverflow({MPI_COMM_WORLD}, 100 + rank);
  for (int i = 0; i < 1000 * rank; ++i)
    norm(4, MPI_COMM_SELF);
  for (int i = 0; i < 20; ++i) {
    total(0);
    norm(1 + rank, MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
