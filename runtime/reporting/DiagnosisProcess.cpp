#include "runtime/reporting/DiagnosisProcess.h"

#include "runtime/base/Files.h"
#include "runtime/base/LoadedModules.h"

#include <csignal>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace mpilint::reporting {
namespace {

constexpr std::size_t childStackSize = 64 * kibibyte;

std::string findProgram() {
  const std::unique_ptr<char, void (*)(void *)> real(realpath(moduleAt(&findProgram).path, nullptr),
                                                     std::free);
  const std::string own = real ? real.get() : "";
  return own.substr(0, own.size() - fileNameOf(own).size()) +
         "../libexec/mpi-lint/mpi-lint-diagnose";
}

struct Launch {
  const char *const *arguments;
  const char *const *environment;
  int socket;
  std::byte *stackTop;
};

[[gnu::no_sanitize_address]] int execute(void *data) {
  const Launch &launch = *static_cast<const Launch *>(data);
  if (dup2(launch.socket, STDIN_FILENO) >= 0 && fcntl(STDIN_FILENO, F_SETFD, 0) == 0)
    execve(launch.arguments[0], const_cast<char *const *>(launch.arguments),
           const_cast<char *const *>(launch.environment));
  return 1;
}

/// A child that calls `execve` signals its parent when it ends, so it gets this one for a parent.
[[gnu::no_sanitize_address]] int executeInChild(void *data) {
  clone(execute, static_cast<const Launch *>(data)->stackTop, CLONE_VM | CLONE_VFORK, data);
  return 0;
}

} // namespace

DiagnosisProgram::DiagnosisProgram() : path(findProgram()) {
  // What was preloaded or set up for the program is not meant for it.
  for (const char *name : {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS"})
    if (const char *value = std::getenv(name))
      settings_.push_back(std::string(name) + '=' + value);
  for (const std::string &setting : settings_)
    environment_.push_back(setting.c_str());
  environment_.push_back(nullptr);
}

void DiagnosisProgram::start(int socket) const {
  void *stacks = mmap(nullptr, 2 * childStackSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stacks == MAP_FAILED)
    return;
  const std::array<const char *, 2> arguments{path.c_str(), nullptr};
  Launch launch{arguments.data(), environment_.data(), socket,
                static_cast<std::byte *>(stacks) + childStackSize};
  // The children share our memory, so none of the program's handlers may run in them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child =
      clone(executeInChild, launch.stackTop + childStackSize, CLONE_VM | CLONE_VFORK, &launch);
  if (child > 0)
    waitpid(child, nullptr, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  munmap(stacks, 2 * childStackSize);
}

DiagnosisProcess::~DiagnosisProcess() {
  if (socket_ >= 0)
    close(socket_);
}

void DiagnosisProcess::connect() {
  std::array<int, 2> ends{};
  failed_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0;
  if (failed_)
    return;
  socket_ = ends[0];
  const timeval limit{diagnosisLimit() / 1s, 0};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(socket_, SOL_SOCKET, option, &limit, sizeof limit);
  DiagnosisProgram::get().start(ends[1]);
  close(ends[1]);
}

void DiagnosisProcess::send(PieceHeader::Kind kind, ByteView bytes) {
  if (socket_ < 0 && !failed_)
    connect();
  const PieceHeader header{kind, static_cast<std::uint32_t>(bytes.size())};
  for (ByteView rest : {bytesOf(header), bytes}) {
    while (!rest.empty() && !failed_) {
      const ssize_t sent =
          TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
      failed_ = sent < 0;
      rest = slice(rest, sent);
    }
  }
}

bool DiagnosisProcess::add(ByteView record, const RunFolder *folder) {
  const ImageSink sendPiece = [this](ByteView piece) { send(PieceHeader::PartOfImage, piece); };
  bool saved = false;
  if (folder != nullptr)
    saved = folder->save(record, Form::Image, sendPiece);
  else
    writeImage(record, Form::Image, sendPiece);
  send(PieceHeader::EndOfImage, {});
  return saved;
}

Verdict DiagnosisProcess::finish(const DiagnosisRequest &request) {
  send(PieceHeader::Suppressions, bytesOfText(Job::get().suppressions.text()));
  send(PieceHeader::Request, bytesOf(request));
  Verdict verdict = Verdict::Failed;
  if (failed_ || TEMP_FAILURE_RETRY(read(socket_, &verdict, 1)) != 1)
    return Verdict::Failed;
  // As much as one write to a pipe keeps whole, among the output of other ranks.
  std::array<char, PIPE_BUF> text;
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(recv(socket_, text.data(), text.size(), MSG_WAITALL))) > 0;)
    writeAll(STDERR_FILENO, {text.data(), static_cast<std::size_t>(size)});
  return verdict;
}

} // namespace mpilint::reporting
