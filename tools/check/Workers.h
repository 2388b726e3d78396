// Runs tasks in child processes, so that a crash costs one file and memory goes back at once.
#pragma once

#include <functional>
#include <string>

namespace mpilint {

struct TaskResult {
  /// What the task wrote to stdout and to stderr.
  std::string output, errors;
  /// As waitpid gives it.
  int status = 0;
};

/// Calls `task` for each index below `count` in a child, which ends with the status it returns, and
/// then `finished` in this process. Forking spares each task the time to load LLVM.
void runInChildren(std::size_t count, unsigned parallel,
                   const std::function<int(std::size_t)> &task,
                   const std::function<void(std::size_t, const TaskResult &)> &finished);

} // namespace mpilint
