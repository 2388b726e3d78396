// Runs tasks in child processes.
#include "tools/check/Workers.h"

#include "tools/support/Failure.h"
#include "tools/support/System.h"

#include <csignal>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace mpilint {
namespace {

struct Child {
  std::size_t index;
  // Files in memory, not pipes: a child never waits for us to read.
  int output = memfd_create("output", MFD_CLOEXEC);
  int errors = memfd_create("errors", MFD_CLOEXEC);
};

pid_t start(const Child &child, const std::function<int(std::size_t)> &task) {
  std::fflush(nullptr);
  pid_t pid = child.output < 0 || child.errors < 0 ? -1 : fork();
  if (pid < 0)
    throw Failure("cannot start a process: {}; try a lower -j", std::strerror(errno));
  if (pid > 0)
    return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(child.output, STDOUT_FILENO);
  dup2(child.errors, STDERR_FILENO);
  try {
    _exit(task(child.index));
  } catch (const std::exception &error) {
    fmt::print(stderr, "mpi-lint: error: {}\n", error.what());
    _exit(Failed);
  }
}

std::string takeContents(int descriptor) {
  lseek(descriptor, 0, SEEK_SET);
  return readAndClose(descriptor).value_or("");
}

} // namespace

void runInChildren(std::size_t count, unsigned parallel,
                   const std::function<int(std::size_t)> &task,
                   const std::function<void(std::size_t, const TaskResult &)> &finished) {
  std::map<pid_t, Child> running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    while (next < count && running.size() < parallel) {
      Child child{next++};
      running.emplace(start(child, task), child);
    }
    int status = 0;
    pid_t pid = wait(&status);
    if (pid < 0 && errno != EINTR)
      throw Failure("lost a child process: {}", std::strerror(errno));
    if (auto entry = running.extract(pid)) {
      const Child &child = entry.mapped();
      finished(child.index, {takeContents(child.output), takeContents(child.errors), status});
    }
  }
}

} // namespace mpilint
