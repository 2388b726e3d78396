// Holds processes still, so that their stacks can be read.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace mpilint::attach {

/// It sends no signal. If we are killed meanwhile, the kernel lets the processes go on.
class StoppedProcesses {
public:
  explicit StoppedProcesses(const std::vector<int> &processes);
  ~StoppedProcesses();
  StoppedProcesses(const StoppedProcesses &) = delete;
  StoppedProcesses &operator=(const StoppedProcesses &) = delete;

  /// Those that stand still, the main thread first.
  std::vector<int> threadsOf(int process) const;
  /// For a process without any: the reason, and what to do about it.
  std::string whyNotStopped(int process) const;

private:
  struct Thread {
    int process = 0;
    bool stopped = false;
    int signal = 0; ///< One that it was about to get.
  };

  void awaitStops();

  std::map<int, Thread> threads_;
  std::map<int, int> errors_;
};

/// Words a refusal of `ptrace`, given /proc's `status` of the process and Yama's `ptrace_scope`.
std::string explainRefusal(const std::string &status, const std::string &scope);

} // namespace mpilint::attach
