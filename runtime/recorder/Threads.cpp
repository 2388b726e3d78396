#include "runtime/recorder/Threads.h"

#include <csignal>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace mpilint::recorder {
namespace {

/// A handler cannot run on a stack that has overflowed. The program's own handlers land here too if
/// they ask for a signal stack, so it is as large as a thread's. Untouched pages cost nothing.
void useSignalStack(stack_t &own) {
  constexpr std::size_t size = 8192 * kibibyte;
  if (stack_t now{}; sigaltstack(nullptr, &now) != 0 || (now.ss_flags & SS_DISABLE) == 0)
    return;
  if (own.ss_sp == nullptr)
    own = {.ss_sp = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0),
           .ss_flags = 0,
           .ss_size = size};
  if (own.ss_sp != MAP_FAILED)
    sigaltstack(&own, nullptr);
}

} // namespace

Threads::Threads() { pthread_key_create(&exitKey_, detach); }

ThreadRecord &Threads::attach() {
  const std::lock_guard lock(mutex_);
  const std::size_t history = options().barrier ? historyCapacity : historyCapacityWithoutBarrier;
  auto entry = std::ranges::find(entries_, nullptr, &Entry::state);
  if (entry == entries_.end()) {
    entry = entries_.emplace(entry);
    entry->record = live().allocateChunk<ThreadRecord>(ChunkKind::Thread);
    entry->record->index = static_cast<int>(entries_.size()) - 1;
    entry->history = static_cast<HistoryEntry *>(
        live().allocateChunk(ChunkKind::History, history * sizeof(HistoryEntry)));
    entry->frames = static_cast<ThreadFrames *>(
        live().allocateChunk(ChunkKind::Frames, sizeof(ThreadFrames), getpagesize()));
  }
  entry->state = &threadState;
  entry->thread = pthread_self();
  pthread_setspecific(exitKey_, &*entry);
  ThreadRecord &thread = *entry->record;
  thread.systemId = gettid();
  thread.current = {};
  ++thread.calls;
  if (live().isRecorded(entry->frames))
    shareThreadFrames(*entry->frames);
  if (options().check)
    useSignalStack(entry->signalStack);
  threadState.record = &thread;
  threadState.history = entry->history;
  threadState.historyMask = history - 1;
  // Without MPI_THREAD_MULTIPLE the threads take turns, so a rank's calls have one order.
  threadState.countsOrder = !placement().threadMultiple || thread.index == 0;
  return thread;
}

void Threads::detach(void *data) {
  Entry &entry = *static_cast<Entry *>(data);
  if (live().self->process != getpid())
    return;
  if (stack_t now{}; sigaltstack(nullptr, &now) == 0 && now.ss_sp == entry.signalStack.ss_sp) {
    now.ss_flags = SS_DISABLE;
    sigaltstack(&now, nullptr);
  }
  unshareThreadFrames();
  entry.record->systemId = 0;
  entry.record->current.phase = Phase::Outside;
  entry.record->label.assign("");
  const std::lock_guard lock(get().mutex_);
  entry.state = nullptr;
  threadState.record = nullptr;
}

void Threads::forEach(const std::function<void(ThreadState &, pthread_t)> &visit) {
  const std::lock_guard lock(mutex_);
  for (const Entry &entry : entries_)
    if (entry.state != nullptr)
      visit(*entry.state, entry.thread);
}

void awaitWatchdog(BlockingCall *call) {
  Watch watch = Watch::Holding;
  while ((watch = threadState.watch) == Watch::Holding)
    std::this_thread::yield();
  if (watch == Watch::Stalled) {
    call->endStall(*threadState.record);
    threadState.watch = Watch::None;
  }
}

void CallScope::enterNested() {
  nested_ = true;
  outerBlockingCall_ = hideBlockingCall();
  std::construct_at(&outer_.call, thread_.current);
}

void CallScope::leaveNested() {
  thread_.current = outer_.call;
  // The stack in the record, if there is one, is that of the inner call.
  ++thread_.calls;
  showBlockingCall(outerBlockingCall_);
}

void unwindHere() {
  ThreadRecord &thread = thisThread();
  live().recordModules();
  if (thread.stackCalls == thread.calls && thread.need != Need::Polling)
    return;
  // A thread is not told when it has stopped polling.
  if (thread.stackCalls != thread.calls && thread.need == Need::Polling)
    thread.need = Need::Nothing;
  captureStack(thread, thread.current.phase != Phase::Outside ? thread.current.returnAddress : 0);
}

} // namespace mpilint::recorder
