#include "tools/attach/Stop.h"

#include "runtime/base/Files.h"

#include <chrono>
#include <cstring>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <thread>

namespace mpilint::attach {

using namespace base;
using namespace std::chrono_literals;

StoppedProcesses::StoppedProcesses(const std::vector<int> &processes) {
  // All are asked before any is awaited: ranks that spin would keep the others off the processors.
  for (const int process : processes) {
    for (const std::string &name : namesIn(fmt::format("/proc/{}/task", process))) {
      const int thread = std::stoi(name);
      if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) {
        errors_.emplace(process, errno);
        continue;
      }
      ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
      threads_[thread].process = process;
    }
  }
  awaitStops();
}

void StoppedProcesses::awaitStops() {
  // A thread that is stuck in the kernel, as on a file system that does not answer, never stops.
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  for (std::size_t left = threads_.size(); left > 0;) {
    int status = 0;
    const int id = waitpid(-1, &status, __WALL | WNOHANG);
    if (const auto thread = threads_.find(id); thread != threads_.end()) {
      left -= thread->second.stopped ? 0 : 1;
      thread->second.stopped = true;
      thread->second.signal = WIFSTOPPED(status) && status >> 16 == 0 ? WSTOPSIG(status) : 0;
      if (!WIFSTOPPED(status))
        threads_.erase(thread);
    } else if (id < 0 || std::chrono::steady_clock::now() > deadline) {
      return;
    } else {
      std::this_thread::sleep_for(1ms);
    }
  }
}

StoppedProcesses::~StoppedProcesses() {
  for (const auto &[id, thread] : threads_)
    ptrace(PTRACE_DETACH, id, nullptr, static_cast<long>(thread.signal));
}

std::vector<int> StoppedProcesses::threadsOf(int process) const {
  std::vector<int> found;
  for (const auto &[id, thread] : threads_)
    if (thread.process == process && thread.stopped)
      found.insert(id == process ? found.begin() : found.end(), id);
  return found;
}

std::string StoppedProcesses::whyNotStopped(int process) const {
  if (threads_.contains(process))
    return fmt::format("it is stuck in the kernel, in {}",
                       contentsOf(fmt::format("/proc/{}/wchan", process)).value_or("?"));
  const auto error = errors_.find(process);
  if (error == errors_.end() || error->second != EPERM)
    return "it has ended";
  return explainRefusal(contentsOf(fmt::format("/proc/{}/status", process)).value_or(""),
                        contentsOf("/proc/sys/kernel/yama/ptrace_scope").value_or(""));
}

std::string explainRefusal(const std::string &status, const std::string &scope) {
  constexpr std::string_view key = "TracerPid:";
  const std::size_t field = status.find(key);
  if (const int tracer = field != status.npos ? std::atoi(&status[field + key.size()]) : 0)
    return fmt::format("process {}, perhaps a debugger, is attached to it already", tracer);
  constexpr std::string_view remedy =
      "A job that is started with 'mpi-lint run' shows in 'mpi-lint status' without it";
  switch (const int level = std::atoi(scope.c_str())) {
  case 1:
  case 2:
    return fmt::format("kernel.yama.ptrace_scope is {}, so only {} may attach to a process; an "
                       "administrator lifts that with 'sysctl kernel.yama.ptrace_scope=0'. {}",
                       level, level == 1 ? "its ancestors and root" : "root", remedy);
  case 3:
    return fmt::format("kernel.yama.ptrace_scope is 3, so nobody may attach to a process until the "
                       "node is booted with another setting. {}",
                       remedy);
  default:
    return fmt::format("the system forbids ptrace; a container needs the capability SYS_PTRACE. {}",
                       remedy);
  }
}

} // namespace mpilint::attach
