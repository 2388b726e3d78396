// Turns a row of Calls.def into an exported MPI function that hands its arguments to a template.
//
//   #define MPILINT_MESSAGE_CALL(...) MPILINT_WRAP(onMessage, __VA_ARGS__)
//   #include <mpilint/Calls.def>
//
// defines each function of that section as `onMessage(Invocation<...>{...})`.
#pragma once

#include "runtime/frames/Capture.h"

#include <mpi.h>
#include <mpilint/Calls.h>
#include <tuple>

#define MPILINT_EXPORT extern "C" __attribute__((visibility("default")))

namespace mpilint {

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
  int callNative() const { return std::apply(native, arguments); }
};

} // namespace mpilint

#define MPILINT_DEFINE(Handler, Symbol, Name, Count)                                               \
  MPILINT_EXPORT int Symbol(MPILINT_LIST_##Count(MPILINT_PARAMETER, P##Symbol)) {                  \
    return Handler(mpilint::Invocation<mpilint::Call::Name, decltype(P##Symbol)>{                  \
        P##Symbol, MPILINT_CALLER(), {MPILINT_LIST_##Count(MPILINT_ARGUMENT, )}});                 \
  }
#define MPILINT_DEFINE_COUNTED(...) MPILINT_DEFINE(__VA_ARGS__)
#define MPILINT_WRAP(Handler, Number, Name, Base, Family, Mode, Needs, ...)                        \
  MPILINT_IF_##Needs(MPILINT_DEFINE_COUNTED, Handler, Name, MPILINT_COUNT(__VA_ARGS__))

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
// Weak, so that the runtime still loads in Open MPI 5, which has the same ABI but not these.
#define MPILINT_IF_PersistentCollectives(Then, First, Name, ...)                                   \
  extern "C" __attribute__((weak)) decltype(PMPIX_##Name) PMPIX_##Name;                            \
  Then(First, MPIX_##Name, Name, __VA_ARGS__)
#else
#define MPILINT_IF_PersistentCollectives(...)
#endif
#endif
#define MPILINT_IF_Isendrecv MPILINT_IF_Mpi4
// NOLINTEND(readability-identifier-naming)

#define MPILINT_PARAMETER(Native, N)                                                               \
  std::tuple_element_t<N, mpilint::Parameters<decltype(Native)>::Tuple> argument##N
#define MPILINT_ARGUMENT(Native, N) argument##N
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
#define MPILINT_FOURTEENTH(A, B, C, D, E, F, G, H, I, J, K, L, M, N, ...) N
#define MPILINT_COUNT(...)                                                                         \
  MPILINT_FOURTEENTH(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
