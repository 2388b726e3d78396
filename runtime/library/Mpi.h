// The program's MPI library, bound as late as its first use.
//
// The runtime links no MPI: a library that it brought along would take the place of the one that an
// interpreter loads later. It also defines the PMPI_ names itself, to see the calls of profilers
// and of Fortran. So its own calls are written `PMPI(Comm_rank)(comm, &rank)`.
#pragma once

#include "runtime/base/LoadedModules.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mpi.h>
#include <string>
#include <vector>

namespace mpilint::library {

template <std::size_t Size> struct SymbolName {
  constexpr SymbolName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

using Binding = std::atomic<void *>;

// Each ends the process with a message if the library lacks the name, or has another ABI than ours.
[[gnu::cold]] void *bindFunction(Binding &binding, const char *name);
[[gnu::cold]] void *bindObject(Binding &binding, const char *name);

template <SymbolName Name, auto Bind> [[gnu::always_inline]] inline void *addressOf() {
  static constinit Binding binding = nullptr;
  void *address = binding.load(std::memory_order_acquire);
  return address != nullptr ? address : Bind(binding, Name.text);
}

/// Whether a function that was bound belongs to a profiler between the runtime and the library.
inline constinit std::atomic<bool> hasProfilerBehind = false;

/// The length of a message that was received. The fields are part of the library's ABI, and reading
/// them spares each message a call.
inline std::int64_t receivedBytes(const MPI_Status &status) {
#ifdef OPEN_MPI
  return static_cast<std::int64_t>(status._ucount);
#else
  return std::int64_t{static_cast<unsigned>(status.count_hi_and_cancelled) >> 1} << 32 |
         static_cast<unsigned>(status.count_lo);
#endif
}

/// Whether the code at that address is the library's own, as ROMIO is, or the runtime's.
bool isLibraryCode(std::uintptr_t address);

/// Whether the library was loaded first. Code that came with it then calls it past the runtime.
bool isLoadedBeforeRuntime();

/// Whether the process has initialised an MPI. It loads none, and accepts any.
bool hasInitializedAnyMpi();

/// Whether a runtime for another version of MPI was loaded first, and works in place of this one.
bool isBehindOtherRuntime();

/// Whether a module is, by its name, an MPI's library, binding or component, or one of ours.
bool isPartOfAnyMpi(const LoadedModule &module);

struct FunctionsPastRuntime {
  std::string library;
  std::vector<std::string> names;
};

/// Those of the candidates that the library has and the runtime has not. It loads no MPI.
FunctionsPastRuntime functionsPastRuntime(std::vector<std::string> (&candidates)());

} // namespace mpilint::library

/// The definition of `Symbol` that comes after the runtime's own.
#define MPILINT_NEXT(Symbol, Type)                                                                 \
  (reinterpret_cast<Type *>(                                                                       \
      ::mpilint::library::addressOf<#Symbol, ::mpilint::library::bindFunction>()))
#define PMPI(Name) MPILINT_NEXT(PMPI_##Name, decltype(PMPI_##Name))

#define MPILINT_OBJECT(Symbol)                                                                     \
  (::mpilint::library::addressOf<#Symbol, ::mpilint::library::bindObject>())
#ifdef OPEN_MPI
// Its predefined handles are the addresses of objects in the library.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(Type, Symbol) (static_cast<Type>(MPILINT_OBJECT(Symbol)))
#elif !defined(MPI_UNWEIGHTED)
#define MPI_UNWEIGHTED (*static_cast<int *const *>(MPILINT_OBJECT(MPI_UNWEIGHTED)))
#endif
