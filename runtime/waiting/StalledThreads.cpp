#include "runtime/waiting/StalledThreads.h"

#include "runtime/base/Files.h"

#include <sys/stat.h>

namespace mpilint::waiting {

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
  // A thread of the program that ran during MPI_Init may have made others.
  if (beforeInit.size() != 1)
    return;
  const std::lock_guard lock(mutex_);
  libraryThreads_ = listThreads();
  libraryThreads_.erase(*beforeInit.begin());
}

void StalledThreads::enter(ThreadRecord &thread, Need need) {
  const std::lock_guard lock(mutex_);
  if (need != Need::Polling)
    stalled_[thread.systemId] = &thread;
  shared(thread.need).store(need);
}

void StalledThreads::leave(ThreadRecord &thread) {
  const std::lock_guard lock(mutex_);
  for (const auto &[id, other] : stalled_)
    shared(other->alone).store(0);
  stalled_.erase(thread.systemId);
  shared(thread.need).store(Need::Nothing);
}

void StalledThreads::updateAlone() {
  const std::lock_guard lock(mutex_);
  const std::set<int> threads = listThreads();
  const auto cannotAct = [&](int id) {
    return stalled_.contains(id) || libraryThreads_.contains(id);
  };
  if (!threads.empty() && std::ranges::all_of(threads, cannotAct))
    for (const auto &[id, thread] : stalled_)
      shared(thread->alone).store(1);
}

} // namespace mpilint::waiting
