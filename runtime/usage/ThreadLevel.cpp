#include "runtime/usage/ThreadLevel.h"

#include "runtime/library/Mpi.h"
#include "runtime/reporting/RaiseIncident.h"

#include <fmt/format.h>

namespace mpilint::usage {

ThreadLevel::ThreadLevel() { PMPI(Query_thread)(&level_); }

void ThreadLevel::check(Call call, Caller caller) {
  // Since MPI 4, any thread may make these at any time.
  if (const Family family = callInfo(call).family;
      family == Family::MakeInfo || family == Family::FreeInfo)
    return;
  const char *fault = nullptr;
  if (level_ == MPI_THREAD_SERIALIZED) {
    const ThreadRecord *self = &thisThread();
    const ThreadRecord *before = lastCaller_.load(std::memory_order_relaxed);
    if (before == self)
      return;
    lastCaller_ = self;
    if (before == nullptr || shared(before->current.phase).load() == Phase::Outside)
      return;
    fault = "while another thread is in MPI, which MPI_THREAD_SERIALIZED";
  } else if (level_ == MPI_THREAD_MULTIPLE || pthread_equal(pthread_self(), mainThread_) != 0) {
    threadState.mayCallFreely = true;
    return;
  } else {
    fault = level_ == MPI_THREAD_SINGLE ? "from a second thread, which MPI_THREAD_SINGLE"
                                        : "from a second thread, which MPI_THREAD_FUNNELED";
  }
  if (hasWarned(IncidentKind::ThreadLevel, causeAt(caller.returnAddress, call)))
    return;
  const CallScope scope(call, caller);
  // This thread must add no calls of MPI to those that it should not make.
  warnJob({.kind = IncidentKind::ThreadLevel,
           .text = fmt::format("rank {} calls {} {} forbids", placement().rank, callInfo(call).name,
                               fault)},
          Reach::Folder);
}

} // namespace mpilint::usage
