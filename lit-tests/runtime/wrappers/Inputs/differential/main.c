// app FOLDER SEED [threads]: plays a seeded script of correct MPI calls and logs all they return.
#include "script.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { Steps = 150 };

int draw(Script *script, int limit) {
  script->state = script->state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((script->state >> 33) % (unsigned)limit);
}

int drawCount(Script *script) {
  const int counts[] = {0, 1, 2, 7, Large / 2};
  return counts[draw(script, 5)];
}

void logCode(Script *script, const char *call, int code) {
  // MPICH's codes hold an index into a ring of messages.
  MPI_Error_class(code, &code);
  fprintf(script->log, "%s: %d\n", call, code);
}

void logStatus(Script *script, const MPI_Status *status) {
  int bytes, cancelled;
  MPI_Get_count(status, MPI_BYTE, &bytes);
  MPI_Test_cancelled(status, &cancelled);
  fprintf(script->log, "  from %d, tag %d, %d bytes, cancelled %d\n", status->MPI_SOURCE,
          status->MPI_TAG, bytes, cancelled);
}

void logOutput(Script *script, int count) {
  unsigned long digest = 0;
  for (int i = 0; i < count; i++) {
    unsigned long bits;
    memcpy(&bits, &script->out[i], sizeof bits);
    digest = digest * 1000003 + (bits ^ bits >> 32);
  }
  fprintf(script->log, "  output %lx\n", digest);
}

MPI_Status *marked(MPI_Status *statuses, int count) {
  memset(statuses, 0, count * sizeof *statuses);
  for (int i = 0; i < count; i++)
    statuses[i].MPI_SOURCE = statuses[i].MPI_TAG = 777;
  return statuses;
}

static void *play(void *argument) {
  Script *script = argument;
  void (*const steps[])(Script *) = {collectiveStep, collectiveStep, messageStep,
                                     messageStep,    objectStep,     rejectedStep};
  for (int step = 0; step < Steps; step++) {
    fprintf(script->log, "step %d\n", step);
    for (int i = 0; i < script->size * Large; i++) {
      script->in[i] = (i + step + 3 * script->rank) % 11;
      script->out[i] = i % 5;
    }
    // The others then wait for long enough that the runtime describes their waits.
    if (draw(script, script->size) == script->rank && step % 75 == 40)
      usleep(700000);
    steps[draw(script, 6)](script);
  }
  return NULL;
}

static Script *prepare(const char *folder, int seed, int thread) {
  Script *script = calloc(1, sizeof *script);
  char path[256];
  int periodic = 1;
  script->state = 10 * seed + thread;
  script->folder = thread ? NULL : folder;
  MPI_Comm_dup(MPI_COMM_WORLD, &script->all);
  MPI_Comm_rank(script->all, &script->rank);
  MPI_Comm_size(script->all, &script->size);
  MPI_Cart_create(script->all, 1, &script->size, &periodic, 0, &script->ring);
  periodic = 0;
  MPI_Cart_create(script->all, 1, &script->size, &periodic, 0, &script->line);
  MPI_Comm_split(script->all, script->rank % 2, 0, &script->half);
  MPI_Intercomm_create(script->half, 0, script->all, 1 - script->rank % 2, 0, &script->inter);
  MPI_Comm_set_errhandler(script->inter, MPI_ERRORS_RETURN);
  MPI_Type_create_resized(MPI_DOUBLE, 0, 2 * sizeof(double), &script->strided);
  MPI_Type_commit(&script->strided);
  mkdir(folder, 0700);
  snprintf(path, sizeof path, "%s/%d-%d", folder, script->rank, thread);
  script->log = fopen(path, "w");
  setlinebuf(script->log);
  return script;
}

int main(int argc, char **argv) {
  static char buffered[64 * Large * sizeof(double)];
  const int threads = argc > 3 ? 2 : 1;
  int provided;
  Script *scripts[2];
  pthread_t second;
  MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Buffer_attach(buffered, sizeof buffered);
  for (int thread = 0; thread < threads; thread++)
    scripts[thread] = prepare(argv[1], atoi(argv[2]), thread);
  feclearexcept(FE_ALL_EXCEPT);
  if (threads > 1) {
    // In MPICH 4.0, the first such call of any thread changes the status of all later null peers.
    MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    pthread_create(&second, NULL, play, scripts[1]);
  }
  play(scripts[0]);
  // The libraries' own timers are inexact.
  fprintf(scripts[0]->log, "flags %d\n", fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
  if (threads > 1)
    pthread_join(second, NULL);
  for (int thread = 0; thread < threads; thread++)
    MPI_Type_free(&scripts[thread]->strided);
  return MPI_Finalize();
}
