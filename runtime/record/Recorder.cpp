#include "runtime/record/Recorder.h"

#include "runtime/frames/Capture.h"
#include "runtime/record/Node.h"

#include <csignal>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace mpilint {

using namespace record;

namespace {

/// Room for our handler and for one of the program's. Untouched pages cost nothing.
constexpr std::size_t signalStackSize = 256 * kibibyte;

/// A thread's share of the record, which the next thread takes over when it ends.
struct Seat {
  ThreadRecord *record = nullptr;
  HistoryRing *history = nullptr;
  ThreadFrames *frames = nullptr;
  void *signalStack = nullptr;
  Seat *nextFree = nullptr;
};

constinit std::mutex seatMutex;
Seat *freeSeats = nullptr;
int seatCount = 0;

/// A handler cannot run on a stack that has overflowed.
void useSignalStack(Seat &seat) {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0)
    return;
  if (seat.signalStack == nullptr)
    seat.signalStack = mmap(nullptr, signalStackSize, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  stack = {.ss_sp = seat.signalStack, .ss_flags = 0, .ss_size = signalStackSize};
  if (seat.signalStack != MAP_FAILED)
    sigaltstack(&stack, nullptr);
}

void leaveSeat(void *data) {
  Seat &seat = *static_cast<Seat *>(data);
  if (live.self->process != getpid())
    return;
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_sp == seat.signalStack) {
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
  }
  unshareThreadFrames();
  seat.record->systemId = 0;
  seat.record->current.phase = Phase::Outside;
  seat.record->label.assign("");
  threadState = {};
  const std::lock_guard lock(seatMutex);
  seat.nextFree = std::exchange(freeSeats, &seat);
}

Seat &takeSeat() {
  const std::lock_guard lock(seatMutex);
  if (freeSeats != nullptr)
    return *std::exchange(freeSeats, freeSeats->nextFree);
  Seat &seat = *new Seat;
  seat.record = allocateChunk<ThreadRecord>(ChunkKind::Thread);
  seat.record->index = seatCount++;
  seat.history = allocateChunk<HistoryRing>(ChunkKind::History);
  seat.frames = static_cast<ThreadFrames *>(
      allocateChunk(ChunkKind::Frames, sizeof(ThreadFrames), getpagesize()));
  return seat;
}

} // namespace

ThreadRecord &attachThread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, leaveSeat);
    return made;
  }();
  Seat &seat = takeSeat();
  pthread_setspecific(key, &seat);
  seat.record->systemId = gettid();
  seat.record->current = {};
  ++seat.record->calls;
  if (isRecorded(seat.frames))
    shareThreadFrames(*seat.frames);
  if (live.watching)
    useSignalStack(seat);
  threadState.record = seat.record;
  threadState.history = seat.history;
  // Without MPI_THREAD_MULTIPLE the threads take turns, so a rank's calls have one order.
  threadState.countsOrder = !placement.threadMultiple || seat.record->index == 0;
  return *seat.record;
}

std::byte *slotArea(int localRank) { return live.file->rankArea(localRank) + chunkCapacity; }

bool commitSlots(int localRank, std::size_t offset, std::size_t size) {
  return offset + size <= slotAreaSize && live.file->commit(slotArea(localRank) + offset, size);
}

} // namespace mpilint
