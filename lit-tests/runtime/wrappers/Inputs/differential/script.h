// What the parts of the differential program share. All ranks draw the same numbers.
#pragma once

#include <mpi.h>
#include <stdio.h>

enum { MostRanks = 8, Large = 20000 };

typedef struct {
  unsigned long long state;
  MPI_Comm all, ring, line, half, inter;
  int rank, size;
  MPI_Datatype strided;
  FILE *log;
  const char *folder;
  double in[MostRanks * Large], out[MostRanks * Large];
} Script;

int draw(Script *script, int limit);
/// Empty, small, or large enough that a send waits for its receive.
int drawCount(Script *script);
void logCode(Script *script, const char *call, int code);
void logStatus(Script *script, const MPI_Status *status);
void logOutput(Script *script, int count);
/// Marks the statuses, so that the log shows a field that only one run writes.
MPI_Status *marked(MPI_Status *statuses, int count);
/// Completes all the requests, by a drawn one of MPI's ways.
void complete(Script *script, int count, MPI_Request *requests, int haveStatuses);

void collectiveStep(Script *script);
void messageStep(Script *script);
void objectStep(Script *script);
void rejectedStep(Script *script);

#define CALL(Name, ...) logCode(script, #Name, MPI_##Name(__VA_ARGS__))
