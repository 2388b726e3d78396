#include "runtime/waiting/StalledThreads.h"

#include "runtime/base/Files.h"

#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <utility>

namespace mpilint::waiting {
namespace {

/// Whether the thread waits on a futex with no time limit, as the workers of a pool do.
bool sleepsUntilWoken(int id) {
  // The number of the system call, then its arguments.
  std::string text = contentsOf("/proc/self/task/" + std::to_string(id) + "/syscall").value_or("");
  std::array<std::uint64_t, 5> words{};
  char *next = text.data();
  for (std::uint64_t &word : words)
    word = std::strtoull(next, &next, 0);
  const std::uint64_t operation = words[2] & FUTEX_CMD_MASK;
  return words[0] == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
         words[4] == 0;
}

std::int64_t processorTimeOf(int id) {
  // This is how Linux names a thread's clock; pthread_getcpuclockid would need its handle.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(id) << 3 | 6);
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * 1s + time.tv_nsec * 1ns).count();
}

} // namespace

std::set<int> listThreads() {
  constexpr const char *folder = "/proc/self/task";
  std::set<int> threads;
  for (const std::string &name : namesIn(folder))
    threads.insert(std::atoi(name.c_str()));
  // A listing can miss a thread while another ends. The count of links is exact.
  struct stat status{};
  return stat(folder, &status) == 0 && status.st_nlink == threads.size() + 2 ? threads
                                                                             : std::set<int>();
}

void StalledThreads::noteLibraryThreads(const std::set<int> &beforeInit) {
  const std::lock_guard lock(mutex_);
  // A thread of the program that ran during MPI_Init may have made others.
  onlyLibraryStartedInInit_ = beforeInit.size() == 1;
  if (!beforeInit.empty())
    std::ranges::set_difference(listThreads(), beforeInit,
                                std::inserter(startedInInit_, startedInInit_.end()));
}

void StalledThreads::enter(ThreadRecord &thread, Need need) {
  const std::lock_guard lock(mutex_);
  if (need != Need::Polling)
    stalled_[thread.systemId] = &thread;
  shared(thread.need).store(need);
}

void StalledThreads::leave(ThreadRecord &thread) {
  const std::lock_guard lock(mutex_);
  for (const auto &[id, other] : stalled_) {
    shared(other->alone).store(0);
    other->othersIdle = 0;
  }
  stalled_.erase(thread.systemId);
  shared(thread.need).store(Need::Nothing);
}

void StalledThreads::updateAlone() {
  const std::lock_guard lock(mutex_);
  const std::set<int> threads = listThreads();
  const auto cannotAct = [&](int id) {
    return stalled_.contains(id) || (onlyLibraryStartedInInit_ && startedInInit_.contains(id));
  };
  if (!threads.empty() && std::ranges::all_of(threads, cannotAct))
    for (const auto &[id, thread] : stalled_)
      shared(thread->alone).store(1);
  // Each stalled thread comes here, and two looks must lie apart to show that nothing ran.
  if (const auto now = Clock::now(); now - lookedAt_ > 80ms) {
    lookedAt_ = now;
    const bool areIdle = areOthersIdle(threads);
    for (const auto &[id, thread] : stalled_)
      thread->othersIdle = areIdle ? 1 : 0;
  }
}

bool StalledThreads::areOthersIdle(const std::set<int> &threads) {
  std::int64_t time = 0;
  for (const int id : threads) {
    if (stalled_.contains(id) || startedInInit_.contains(id))
      continue;
    if (!sleepsUntilWoken(id))
      return false;
    time += processorTimeOf(id);
  }
  return !threads.empty() && std::exchange(idleThreadsTime_, time) == time;
}

} // namespace mpilint::waiting
