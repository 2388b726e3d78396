// Captures the calling thread's path at an MPI call, and ties the frame arrays to the record.
#pragma once

#include "runtime/record/CallerAreas.h"

#include <cstddef>
#include <cstdint>

namespace mpilint::recorder {

/// Where the program called an MPI function from.
struct Caller {
  std::uintptr_t returnAddress = 0;
  std::uintptr_t stackTop = 0;
};

/// Must be expanded in the exported MPI function itself, or in code always inlined into it.
#define MPILINT_CALLER()                                                                           \
  (::mpilint::recorder::Caller{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),      \
                               reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa())})

/// The calling thread's call path, which is logged the first time it is seen: its frame array, its
/// return addresses where the caller was built without the plugin, and its Python frames.
PathId capturePath(Caller caller);

/// The most bytes that the buffers of an MPI call can hold; 0 if the compiler could not tell.
struct BufferSizes {
  std::uint32_t send = 0; ///< Also of a call's only buffer.
  std::uint32_t receive = 0;
};

/// Of the call for which this thread last captured its path.
BufferSizes knownBufferSizes();

/// Names the zeroed area in which this rank logs paths and partings; null stops the logging.
/// `commit` backs a part of it with memory before its first use, or returns false.
void usePathArea(RankPaths *area, bool (*commit)(const void *, std::size_t) = nullptr);
RankPaths *pathArea();
/// The same for unwound paths. Without one, a path has only the innermost return address.
void useCallerArea(RankCallers *area);
RankCallers *callerArea();
bool commitInPathArea(const void *start, std::size_t size);

/// From now on the calling thread's frames show in `area`, a page-aligned part of a shared mapping.
/// Live functions hold pointers into the array, so the area's pages are mapped over it and `area`
/// itself may be unmapped at any time. Async-signal-safe.
void shareThreadFrames(ThreadFrames &area);
/// Makes the calling thread's frames private again, so that its area can be reused.
void unshareThreadFrames();

/// The calling thread's trail; null if it has never run instrumented code.
Trail *threadTrail();

} // namespace mpilint::recorder
