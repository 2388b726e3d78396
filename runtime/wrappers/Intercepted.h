// A call without the types of its arguments, so that one small function serves hundreds of
// wrappers.
//
//   #define MPILINT_MESSAGE_CALL(...) MPILINT_INTERCEPT(onMessage, __VA_ARGS__)
//   #include <mpilint/Calls.def>
//
// defines each function of that section as `onMessage(Intercepted{...})`, while the runtime is on.
#pragma once

#include "runtime/usage/ThreadLevel.h"
#include "runtime/waiting/LibraryWait.h"
#include "runtime/wrappers/Wrap.h"

#include <algorithm>

namespace mpilint::wrappers {

/// An argument of any type: an integer's value, or a handle's or pointer's bits.
using Word = std::intptr_t;

template <class Type> Word toWord(Type value) {
  if constexpr (std::is_pointer_v<Type>)
    return reinterpret_cast<Word>(value);
  else
    return static_cast<Word>(value);
}

template <class Type> Type fromWord(Word word) {
  if constexpr (std::is_pointer_v<Type>)
    return reinterpret_cast<Type>(word);
  else
    return static_cast<Type>(word);
}

/// For each role, the place of a call's first parameter that has it, from 1. A buffer, count
/// or type that serves both directions has the roles of both too.
using RolePlaces = std::array<std::uint8_t, std::size(mpilint::detail::roleTexts)>;

constexpr RolePlaces placesIn(const CallInfo &info) {
  RolePlaces places{};
  for (std::uint8_t place = info.parameterCount; place > 0; --place)
    places[static_cast<std::size_t>(info.roles[place - 1])] = place;
  using enum Role;
  for (const auto &[both, send, receive] : {std::tuple{Buffer, SendBuffer, RecvBuffer},
                                            {Count, SendCount, RecvCount},
                                            {Type, SendType, RecvType}})
    if (const std::uint8_t place = places[static_cast<std::size_t>(both)]; place != 0)
      places[static_cast<std::size_t>(send)] = places[static_cast<std::size_t>(receive)] = place;
  return places;
}

/// The arguments of a call by role, looked up as the program runs.
class Arguments {
public:
  Arguments(const CallInfo &info, const RolePlaces &places, Word *words)
      : info(info), words(words), places_(places) {}

  bool has(Role role) const { return places_[static_cast<std::size_t>(role)] != 0; }
  template <class Type> Type get(Role role) const { return fromWord<Type>(wordOf(role)); }
  /// Copies the argument, if the call has one with this role, and says whether it has.
  template <class Type> bool read(Role role, Type &value) const {
    if (has(role))
      value = get<Type>(role);
    return has(role);
  }
  /// Does nothing if the call has no argument with this role.
  template <class Type> void replace(Role role, Type value) const {
    if (has(role))
      wordOf(role) = toWord(value);
  }

  std::span<const Word> all() const { return {words, info.parameterCount}; }

  const CallInfo &info;
  Word *words;

private:
  Word &wordOf(Role role) const { return words[places_[static_cast<std::size_t>(role)] - 1]; }

  const RolePlaces &places_;
};

/// Calls an MPI function with the arguments back in their types.
using CallWithWords = int(void *function, const Word *words);

struct Intercepted {
  int callNative() const {
    const LibraryWait wait;
    return passOn();
  }
  int passOn() const {
    const ProfilerScope scope(hasProfilerBehind.load(std::memory_order_relaxed));
    return callWithWords(native, arguments.words);
  }

  Mode mode() const { return arguments.info.mode; }

  Call call;
  Caller caller;
  Arguments arguments;
  void *native;
  CallWithWords *callWithWords;
  MPI_Request *request = nullptr;
};

template <class Function> int callWithWords(void *function, const Word *words) {
  using Tuple = typename Parameters<Function>::Tuple;
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return reinterpret_cast<Function *>(function)(
        fromWord<std::tuple_element_t<Index, Tuple>>(words[Index])...);
  }(std::make_index_sequence<std::tuple_size_v<Tuple>>());
}

/// What an exported function looks up at its first call.
struct ExportedFunction {
  [[gnu::cold]] void *prepare(Call call, const char *symbol);

  Binding next = nullptr; ///< The definition of its name that comes after ours. It is set last.
  RolePlaces places{};
};

/// For each call, its MPI_ and its PMPI_ function.
inline constinit std::array<std::array<ExportedFunction, 2>, callCount> exportedFunctions{};

/// `symbol` is the name by which the function was called. `places` may be null.
template <int Handler(const Intercepted &)>
[[gnu::always_inline]] inline int intercept(Call call, const char *symbol, const RolePlaces *places,
                                            Word *words, CallWithWords *callWithWords,
                                            Caller caller) {
  const bool hasProfilingName = symbol[0] == 'P';
  ExportedFunction &exported = exportedFunctions[static_cast<std::size_t>(call)][hasProfilingName];
  void *native = exported.next.load(std::memory_order_acquire);
  if (native == nullptr)
    native = exported.prepare(call, symbol);
  if (hasProfilingName && isSeenAlready(caller))
    return callWithWords(native, words);

  const CallInfo &info = callInfo(call);
  Intercepted intercepted{call,
                          caller,
                          {info, places != nullptr ? *places : exported.places, words},
                          native,
                          callWithWords};
  const bool hasRequest = intercepted.arguments.read(Role::NewRequest, intercepted.request);
  if (!isFollowing() || (hasRequest && intercepted.request == nullptr))
    return intercepted.passOn();
  checkThreadLevel(call, caller);
  return Handler(intercepted);
}

template <int Handler(const Intercepted &)>
[[gnu::noinline]] int interceptAny(Call call, const char *symbol, Word *words,
                                   CallWithWords *callWithWords, Caller caller) {
  return intercept<Handler>(call, symbol, nullptr, words, callWithWords, caller);
}

/// The calls that programs make most get a copy of the handler, compiled for their arguments.
template <int Handler(const Intercepted &), Call TheCall, bool HasProfilingName>
[[gnu::always_inline]] inline int interceptOne(const char *symbol, Word *words,
                                               CallWithWords *callWithWords, Caller caller) {
  using enum Call;
  constexpr std::array commonest = {Send,      Recv,     Sendrecv, Iprobe, Isend,
                                    Irecv,     Barrier,  Bcast,    Reduce, Allreduce,
                                    Allgather, Alltoall, Alltoallv};
  if constexpr (!HasProfilingName && std::ranges::count(commonest, TheCall) != 0) {
    static constexpr RolePlaces places = placesIn(callInfo(TheCall));
    return intercept<Handler>(TheCall, symbol, &places, words, callWithWords, caller);
  } else {
    return interceptAny<Handler>(TheCall, symbol, words, callWithWords, caller);
  }
}

} // namespace mpilint::wrappers

#define MPILINT_WORD(Unused, N) toWord(argument##N)
#define MPILINT_INTERCEPT_ONE(Handler, Symbol, Type, Name, Count)                                  \
  MPILINT_EXPORT __attribute__((flatten)) int Symbol(                                              \
      MPILINT_LIST_##Count(MPILINT_PARAMETER, Type)) {                                             \
    using namespace mpilint::wrappers;                                                             \
    Word words[] = {MPILINT_LIST_##Count(MPILINT_WORD, )};                                         \
    return interceptOne < Handler, mpilint::Call::Name,                                            \
           #Symbol[0] == 'P' > (#Symbol, words, callWithWords<decltype(Type)>, MPILINT_CALLER());  \
  }
#define MPILINT_INTERCEPT_BOTH(Handler, Symbol, Name, Count)                                       \
  MPILINT_INTERCEPT_ONE(Handler, Symbol, P##Symbol, Name, Count)                                   \
  MPILINT_INTERCEPT_ONE(Handler, P##Symbol, P##Symbol, Name, Count)
#define MPILINT_INTERCEPT_COUNTED(...) MPILINT_INTERCEPT_BOTH(__VA_ARGS__)
#define MPILINT_INTERCEPT(Handler, Number, Name, Base, Family, Mode, Needs, ...)                   \
  MPILINT_IF_##Needs(MPILINT_INTERCEPT_COUNTED, Handler, Name, MPILINT_COUNT(__VA_ARGS__))
