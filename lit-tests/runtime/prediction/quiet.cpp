// Each guard here compares values that differ between ranks, and cannot part them.
// RUN: mpi-lint compile --predict %mpicxx -std=c++17 -O2 -w %s -o %t
// RUN: %exits 0 %mpiexec -n 3 %t | FileCheck %s --implicit-check-not=mpi-lint:
// CHECK: done
#include <algorithm>
#include <cassert>
#include <cstdio>
#include <list>
#include <mpi.h>
#include <mpilint/annotate.h>
#include <stdexcept>
#include <string>

static int rank;

static double total(double mine, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, comm);
  return mine;
}

static void die() { MPI_Abort(MPI_COMM_WORLD, 1); }

static int errorExits(int cells) {
  assert(cells < 1000);
  for (int i = 0; i < cells; ++i)
    if (i > 500) {
      std::fprintf(stderr, "too many\n");
      return -1;
    }
  if (cells > 600)
    return 2;
  if (cells > 700)
    throw std::length_error("cells");
  if (cells < 800)
    total(1);
  else
    die();
  return 0;
}

static int complain(int code) { return std::fprintf(stderr, "error %d\n", code) < 0 ? 0 : code; }
#define FAIL(code)                                                                                 \
  do {                                                                                             \
    const int passedOn = complain(code);                                                           \
    return passedOn ? passedOn : 1;                                                                \
  } while (0)

static int errorMacro(int cells) {
  if (cells < 2) {
    FAIL(3);
  }
  total(cells);
  return 0;
}

static void errorsInScopes(int cells) {
  if (cells < 2) {
    char text[20];
    std::snprintf(text, sizeof text, "%d cells", cells);
    std::fprintf(stderr, "too few: %s\n", text);
    return;
  }
  if (cells > 100) {
    const std::string text = std::to_string(cells);
    std::fprintf(stderr, "too many: %s\n", text.c_str());
    goto end;
  }
  total(cells);
end:
  std::fflush(stdout);
}

static void blocksOfOneTotal(int width) {
  for (int first = 0; first < 12; first += width)
    for (int i = 0; i < std::min(width, 12 - first); ++i)
      total(i);
}

// Its guard falls asleep in another round on each rank.
static void sleepsInLoop(int steps, bool meets) {
  for (int step = 0; step < steps; ++step)
    if (meets && step == 900)
      total(step);
}

static void balancedArms(int cells) {
  if (cells == 0)
    total(0);
  else
    MPI_Allreduce(MPI_IN_PLACE, &cells, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void twoBranches(int cells) {
  if (cells > 0)
    total(cells);
  if (cells == 0)
    total(0);
}

struct Timer {
  ~Timer() { MPI_Barrier(MPI_COMM_WORLD); }
};

static void destructorOnBothWays(int cells) {
  const Timer timer;
  if (cells == 0)
    return;
  std::fflush(stdout);
}

static void eitherReason(int cells, bool isParallel) {
  if (cells > 0 || isParallel)
    total(cells);
  const bool joins = cells > 0 || isParallel;
  if (joins)
    total(cells);
}

static void markersAndAddresses(int share, std::size_t position) {
  if (share != -1 && share >= 0 && position != std::string::npos)
    total(share);
  const std::list<double> fields{1, 2};
  for (const double field : fields)
    total(field);
  for (int row = 10 * rank; row < 10 * rank + 2; ++row)
    total(row);
}

static void agreedFlag(int cells) {
  int hasCells = cells > 0;
  MPI_Allreduce(MPI_IN_PLACE, &hasCells, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (hasCells)
    total(cells);
}

static void serialObject(int cells, MPI_Comm own) {
  if (cells > 0)
    total(cells, own);
  if (cells > 100)
    total(cells, own);
}

static void chosenMembers(int rows) {
  int colour = MPI_UNDEFINED;
  if (rows > 0)
    colour = 0;
  MPI_Comm busy;
  MPI_Comm_split(MPI_COMM_WORLD, colour, rank, &busy);
  if (rows > 0 && busy != MPI_COMM_NULL) {
    total(rows, busy);
    MPI_Comm_free(&busy);
  }
}

static void refuse(int cells) {
  if (cells > 0)
    throw std::runtime_error(std::to_string(total(0, MPI_COMM_SELF)));
  std::fflush(stdout);
}

static void leftByException(int cells, void (*volatile work)(int)) {
  try {
    if (cells > 1)
      work(cells);
  } catch (const std::runtime_error &) {
  }
  total(cells);
}

struct Mesh {
  MPILINT_UNIFORM int blocks;
};

static void userKnowsBetter(int cells, Mesh mesh) {
  // mpi-lint: ignore[divergent-collective] every rank owns a cell
  if (cells > 0)
    total(cells);
  if (cells > 1)
    total(cells); // mpi-lint: ignore
  if (mesh.blocks > 0)
    total(cells);
  if (MPILINT_ASSUME_UNIFORM(cells > 2))
    total(cells);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int cells = 4 + rank;
  errorExits(cells);
  errorMacro(cells);
  errorsInScopes(cells);
  blocksOfOneTotal(cells);
  sleepsInLoop(10 * rank, false);
  sleepsInLoop(1000, true);
  balancedArms(cells);
  twoBranches(cells);
  destructorOnBothWays(cells);
  eitherReason(cells, argc == 1);
  markersAndAddresses(cells, cells);
  agreedFlag(cells);
  serialObject(cells, MPI_COMM_SELF);
  chosenMembers(cells);
  leftByException(cells, refuse);
  userKnowsBetter(cells, {cells});
  std::puts("done");
  MPI_Finalize();
}
