// Defines exported MPI functions that hand their arguments to a template.
//
//   MPILINT_DEFINE(onFreeOp, MPI_Op_free, Op_free, 1)
//
// defines that function as `onFreeOp(Invocation<...>{...})`. Intercepted.h is for whole sections.
//
// Both the MPI_ and the PMPI_ name are defined, so that a call is seen exactly once wherever other
// users of the profiling interface stand. One that comes before the runtime, as do the program's
// own wrappers and the Fortran bindings, calls our PMPI_ function. One that comes after it is
// called by our MPI_ function, and what it then calls is passed on unseen.
#pragma once

#include "runtime/library/Mpi.h"
#include "runtime/recorder/Capture.h"

#include <mpilint/Calls.h>
#include <tuple>
#include <utility>

#define MPILINT_EXPORT extern "C" __attribute__((visibility("default")))

namespace mpilint::wrappers {

/// Set while a wrapper has handed its call to a profiler.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool isInProfiler = false;

class ProfilerScope {
public:
  explicit ProfilerScope(bool enters) : outer_(std::exchange(isInProfiler, enters)) {}
  ~ProfilerScope() { isInProfiler = outer_; }
  ProfilerScope(const ProfilerScope &) = delete;
  ProfilerScope &operator=(const ProfilerScope &) = delete;

private:
  bool outer_;
};

/// Whether a call of a PMPI_ function is part of one that a wrapper is already handling.
inline bool isSeenAlready(const Caller &caller) {
  return isInProfiler || isLibraryCode(caller.returnAddress);
}

template <class Function> struct Parameters;
template <class... Types> struct Parameters<int(Types...)> {
  using Tuple = std::tuple<Types...>;
};

/// One call of an MPI function, with its arguments to be had by role.
template <Call TheCall, class Function> struct Invocation {
  using Tuple = typename Parameters<Function>::Tuple;
  static constexpr Call call = TheCall;
  static constexpr const CallInfo &info = callInfo(TheCall);
  static_assert(std::tuple_size_v<Tuple> == info.parameterCount);

  Function *native;
  Caller caller;
  Tuple arguments;

  template <Role TheRole> static constexpr bool has = info.has(TheRole);
  template <Role TheRole> auto get() const { return std::get<*info.find(TheRole)>(arguments); }
  /// Copies the argument, if the call has one with this role, and says whether it has.
  template <Role TheRole, class Type> bool read([[maybe_unused]] Type &value) const {
    if constexpr (has<TheRole>)
      value = get<TheRole>();
    return has<TheRole>;
  }
  /// A copy with another value for one argument.
  template <Role TheRole, class Type> Invocation with(Type value) const {
    Invocation copy = *this;
    std::get<*info.find(TheRole)>(copy.arguments) = value;
    return copy;
  }

  [[gnu::always_inline]] int callNative() const {
    // A profiler makes collectives of its own in these two, which are checked like the program's.
    constexpr bool isHidden = info.family != Family::Init && info.family != Family::Finalize;
    const ProfilerScope scope(isHidden && hasProfilerBehind.load(std::memory_order_relaxed));
    return std::apply(native, arguments);
  }
};

} // namespace mpilint::wrappers

#define MPILINT_DEFINE(Handler, Symbol, Name, Count)                                               \
  MPILINT_EXPORT int Symbol(MPILINT_LIST_##Count(MPILINT_PARAMETER, P##Symbol)) {                  \
    using namespace mpilint::wrappers;                                                             \
    return Handler(Invocation<mpilint::Call::Name, decltype(P##Symbol)>{                           \
        MPILINT_NEXT(Symbol, decltype(P##Symbol)),                                                 \
        MPILINT_CALLER(),                                                                          \
        {MPILINT_LIST_##Count(MPILINT_ARGUMENT, )}});                                              \
  }                                                                                                \
  MPILINT_EXPORT int P##Symbol(MPILINT_LIST_##Count(MPILINT_PARAMETER, P##Symbol)) {               \
    using namespace mpilint::wrappers;                                                             \
    const Invocation<mpilint::Call::Name, decltype(P##Symbol)> invoked{                            \
        MPILINT_NEXT(P##Symbol, decltype(P##Symbol)),                                              \
        MPILINT_CALLER(),                                                                          \
        {MPILINT_LIST_##Count(MPILINT_ARGUMENT, )}};                                               \
    return isSeenAlready(invoked.caller) ? std::apply(invoked.native, invoked.arguments)           \
                                         : Handler(invoked);                                       \
  }

// Each expands to `Then(First, symbol, Name, ...)` if this MPI has the function, else to nothing.
// NOLINTBEGIN(readability-identifier-naming): the suffixes are pasted from the table.
#define MPILINT_IF_Mpi3(Then, First, Name, ...) Then(First, MPI_##Name, Name, __VA_ARGS__)

#if MPI_VERSION >= 4
#define MPILINT_IF_LargeCount MPILINT_IF_Mpi3
#else
#define MPILINT_IF_LargeCount(...)
#endif

#define MPILINT_HAS_MPI41 (MPI_VERSION * 10 + MPI_SUBVERSION >= 41)
#if MPILINT_HAS_MPI41
#define MPILINT_IF_Mpi41 MPILINT_IF_Mpi3
#else
#define MPILINT_IF_Mpi41(...)
#endif

// Open MPI 5 calls itself MPI 3.1, and has all of MPI 4 but the large counts.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define MPILINT_IF_Mpi4 MPILINT_IF_Mpi3
#define MPILINT_IF_PersistentCollectives MPILINT_IF_Mpi3
#else
#define MPILINT_IF_Mpi4(...)
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
#define MPILINT_IF_PersistentCollectives(Then, First, Name, ...)                                   \
  Then(First, MPIX_##Name, Name, __VA_ARGS__)
#else
#define MPILINT_IF_PersistentCollectives(...)
#endif
#endif

// A runtime that is built for Open MPI 4 serves version 5 too, and must count all of its messages.
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define MPILINT_IF_Isendrecv MPILINT_IF_Mpi3
MPILINT_EXPORT int PMPI_Isendrecv(const void *, int, MPI_Datatype, int, int, void *, int,
                                  MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
MPILINT_EXPORT int PMPI_Isendrecv_replace(void *, int, MPI_Datatype, int, int, int, int, MPI_Comm,
                                          MPI_Request *);
#else
#define MPILINT_IF_Isendrecv MPILINT_IF_Mpi4
#endif
// NOLINTEND(readability-identifier-naming)

#define MPILINT_PARAMETER(Native, N)                                                               \
  std::tuple_element_t<N, mpilint::wrappers::Parameters<decltype(Native)>::Tuple> argument##N
#define MPILINT_ARGUMENT(Native, N) argument##N
#define MPILINT_LIST_0(Item, Native)
#define MPILINT_LIST_1(Item, Native) Item(Native, 0)
#define MPILINT_LIST_2(Item, Native) MPILINT_LIST_1(Item, Native), Item(Native, 1)
#define MPILINT_LIST_3(Item, Native) MPILINT_LIST_2(Item, Native), Item(Native, 2)
#define MPILINT_LIST_4(Item, Native) MPILINT_LIST_3(Item, Native), Item(Native, 3)
#define MPILINT_LIST_5(Item, Native) MPILINT_LIST_4(Item, Native), Item(Native, 4)
#define MPILINT_LIST_6(Item, Native) MPILINT_LIST_5(Item, Native), Item(Native, 5)
#define MPILINT_LIST_7(Item, Native) MPILINT_LIST_6(Item, Native), Item(Native, 6)
#define MPILINT_LIST_8(Item, Native) MPILINT_LIST_7(Item, Native), Item(Native, 7)
#define MPILINT_LIST_9(Item, Native) MPILINT_LIST_8(Item, Native), Item(Native, 8)
#define MPILINT_LIST_10(Item, Native) MPILINT_LIST_9(Item, Native), Item(Native, 9)
#define MPILINT_LIST_11(Item, Native) MPILINT_LIST_10(Item, Native), Item(Native, 10)
#define MPILINT_LIST_12(Item, Native) MPILINT_LIST_11(Item, Native), Item(Native, 11)
#define MPILINT_LIST_13(Item, Native) MPILINT_LIST_12(Item, Native), Item(Native, 12)
#define MPILINT_FOURTEENTH(A, B, C, D, E, F, G, H, I, J, K, L, M, N, ...) N
#define MPILINT_COUNT(...)                                                                         \
  MPILINT_FOURTEENTH(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
