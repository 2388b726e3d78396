// Reads the frames of a CPython thread from memory. It takes no lock, runs no code of the
// interpreter's and allocates nothing, so it serves a signal handler and another process alike.
#pragma once

#include "runtime/paths/PythonLayout.h"
#include "runtime/record/CallerAreas.h"

#include <span>

namespace mpilint::paths {

class PythonReader {
public:
  /// With `process` 0 it reads through plain pointers, which is safe for a thread's own frames.
  PythonReader(const PythonLayout &layout, pid_t process) : layout_(layout), process_(process) {}

  /// The address of that thread's state, or 0.
  std::uint64_t findThread(int systemId) const;

  /// A hash that is quick to take, and differs wherever the places do. 0 if there are no frames.
  std::uint64_t hashFrames(std::uint64_t thread) const;

  /// Takes a place in the form of `ScriptPlace`, and gives the address that stands for it.
  using Namer = std::function<std::uint64_t(std::string_view text, std::uint32_t line)>;

  /// Fills `out`, innermost first, and gives the count: 0 if the frames changed under its hands.
  std::size_t readFrames(std::uint64_t thread, std::span<std::uint64_t> out,
                         const Namer &name) const;

private:
  struct Text;
  struct Frame {
    std::uint64_t address;
    std::uint64_t code;
  };

  bool copy(std::uint64_t address, void *out, std::size_t size) const;
  /// 0 if it cannot be read.
  template <class T = std::uint64_t> T at(std::uint64_t address) const;
  template <class Visit> void forEachFrame(std::uint64_t thread, Visit visit) const;
  bool isCollecting(std::uint64_t thread) const;
  std::int64_t offsetIn(Frame frame) const;
  std::uint32_t lineOf(Frame frame) const;
  bool append(Text &text, std::uint64_t string) const;

  const PythonLayout &layout_;
  pid_t process_;
};

} // namespace mpilint::paths
