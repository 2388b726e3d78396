// The frames of the Python script that a rank runs. Nothing here takes the interpreter's lock.
#pragma once

#include "runtime/record/CallerAreas.h"

#include <span>

namespace mpilint::recorder {

/// Whether the process has a CPython that we can read. Only `findPython` sets it.
inline constinit bool hasPython = false;

/// Once the record is there, and before any path is captured.
void findPython();

bool isInInterpreter(std::uint64_t address);

/// Of the calling thread; 0 if it has no Python frames.
std::uint64_t hashPythonFrames();

/// Puts a thread's Python frames in the place of the interpreter's own, in the first `depth`
/// addresses of `stack`, and gives the new depth. With `systemId` 0 it is the calling thread; with
/// any other, the memory may be corrupt or changing. Async-signal-safe.
std::size_t addPythonFrames(std::span<std::uint64_t, stackCapacity> stack, std::size_t depth,
                            int systemId);

/// The address that stands for a place in a script; see `ScriptPlace`.
std::uint64_t nameScriptPlace(std::string_view text, std::uint32_t line);
/// A hash of such a place that is equal on all nodes.
std::uint64_t stableScriptPlace(std::uint64_t address);

/// For the watchdog: notes where the threads are that have stayed outside MPI since the last time.
void samplePythonThreads();

/// Has the interpreter tell us of an exception that ends the script.
void watchPythonExceptions();

} // namespace mpilint::recorder
