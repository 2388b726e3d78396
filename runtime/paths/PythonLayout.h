// Where each version of CPython keeps its threads, frames and code.
#pragma once

#include "runtime/base/Layers.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <sys/types.h>

namespace mpilint::paths {

/// Copies from a process's memory, and fails rather than faults. Async-signal-safe.
bool readMemory(pid_t process, std::uint64_t address, void *out, std::size_t size);

/// The address of a symbol in the process, or 0.
using SymbolFinder = std::function<std::uint64_t(const char *name)>;

/// Offsets of fields, for 64-bit builds. Those that a version lacks are `none`.
struct PythonLayout {
  static constexpr std::uint32_t none = UINT32_MAX;

  unsigned minor = 0;
  std::uint64_t runtime = 0; ///< The address of `_PyRuntime`.
  std::uint64_t codeType = 0;

  std::uint32_t firstInterpreter = none;
  std::uint32_t nextInterpreter = 0, firstThread = none, collecting = none;
  std::uint32_t nextThread = 8, interpreter = 16, systemId = none, threadHandle = none;
  /// A thread's innermost frame is at `frame`; behind the pointer at `cFrame` if there is one.
  std::uint32_t cFrame = none, frame = none;
  std::uint32_t previous = none, code = none, instruction = none, owner = none, codeCopy = none;
  std::uint32_t file = none, name = none, firstLine = none, lines = none, bytecode = none;
  std::uint32_t codeCopies = none;
  std::uint32_t type = 8, bytesSize = 16, bytesData = 32;
  std::uint32_t textLength = 16, textState = 32, asciiData = 40, otherData = 56, kindShift = 2;
};

/// Null unless the process has a CPython whose layout is known.
std::optional<PythonLayout> findPythonLayout(pid_t process, const SymbolFinder &find);

} // namespace mpilint::paths
