// A call without the types of its arguments, so that one small function serves hundreds of
// wrappers.
//
//   #define MPILINT_MESSAGE_CALL(...) MPILINT_INTERCEPT(onMessage, __VA_ARGS__)
//   #include <mpilint/Calls.def>
//
// defines each function of that section as `onMessage(Intercepted{...})`, while the runtime is on.
#pragma once

#include "runtime/waiting/LibraryWait.h"
#include "runtime/wrappers/Wrap.h"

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

/// The arguments of a call by role, looked up as the program runs.
struct Arguments {
  const CallInfo &info;
  Word *words;

  template <class Type> Type get(Role role) const {
    return fromWord<Type>(words[*info.find(role)]);
  }
  template <class Type> void replace(Role role, Type value) const {
    words[*info.find(role)] = toWord(value);
  }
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

  Call call;
  Mode mode;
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

/// For each call, the definitions of its MPI_ and its PMPI_ name that come after ours.
inline constinit std::array<std::array<Binding, 2>, callCount> nextDefinitions{};

/// `symbol` is the name by which the function was called.
template <int Handler(const Intercepted &)>
[[gnu::noinline]] int intercept(Call call, const char *symbol, Word *words,
                                CallWithWords *callWithWords, Caller caller) {
  const bool hasProfilingName = symbol[0] == 'P';
  Binding &binding = nextDefinitions[static_cast<std::size_t>(call)][hasProfilingName ? 1 : 0];
  void *native = binding.load(std::memory_order_acquire);
  if (native == nullptr)
    native = bindFunction(binding, symbol);
  if (hasProfilingName && isSeenAlready(caller))
    return callWithWords(native, words);

  const CallInfo &info = callInfo(call);
  Intercepted intercepted{call, info.mode, caller, {info, words}, native, callWithWords};
  const bool hasRequest = info.roles[info.parameterCount - 1] == Role::NewRequest;
  if (hasRequest)
    intercepted.request = fromWord<MPI_Request *>(words[info.parameterCount - 1]);
  if (!isFollowing() || (hasRequest && intercepted.request == nullptr))
    return intercepted.passOn();
  return Handler(intercepted);
}

} // namespace mpilint::wrappers

#define MPILINT_WORD(Unused, N) toWord(argument##N)
#define MPILINT_INTERCEPT_ONE(Handler, Symbol, Type, Name, Count)                                  \
  MPILINT_EXPORT int Symbol(MPILINT_LIST_##Count(MPILINT_PARAMETER, Type)) {                       \
    using namespace mpilint::wrappers;                                                             \
    Word words[] = {MPILINT_LIST_##Count(MPILINT_WORD, )};                                         \
    return intercept<Handler>(mpilint::Call::Name, #Symbol, words, callWithWords<decltype(Type)>,  \
                              MPILINT_CALLER());                                                   \
  }
#define MPILINT_INTERCEPT_BOTH(Handler, Symbol, Name, Count)                                       \
  MPILINT_INTERCEPT_ONE(Handler, Symbol, P##Symbol, Name, Count)                                   \
  MPILINT_INTERCEPT_ONE(Handler, P##Symbol, P##Symbol, Name, Count)
#define MPILINT_INTERCEPT_COUNTED(...) MPILINT_INTERCEPT_BOTH(__VA_ARGS__)
#define MPILINT_INTERCEPT(Handler, Number, Name, Base, Family, Mode, Needs, ...)                   \
  MPILINT_IF_##Needs(MPILINT_INTERCEPT_COUNTED, Handler, Name, MPILINT_COUNT(__VA_ARGS__))
