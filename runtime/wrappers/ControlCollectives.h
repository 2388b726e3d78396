// The collectives that move no data between ranks: barriers, and the calls that make, change and
// release communicators, windows and files.
#pragma once

#include "runtime/wrappers/Intercepted.h"

#include <array>

namespace mpilint::wrappers {

/// An argument of any type: an integer's value, or a handle's or pointer's bits.
using Word = std::intptr_t;
using Words = std::array<Word, CallInfo::maxParameters>;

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
  Words words;

  template <class Type> Type get(Role role) const {
    return fromWord<Type>(words[*info.find(role)]);
  }
};

int runControlCollective(const Intercepted &intercepted, const Arguments &arguments);
int runBarrier(const Intercepted &intercepted, MPI_Comm comm);

template <class Invoked> int onControlCollective(const Invoked &invoked) {
  if constexpr (Invoked::call == Call::Barrier)
    return runBarrier(Intercepted(invoked), invoked.template get<Role::Comm>());
  const auto pack = [](auto... values) { return Words{toWord(values)...}; };
  return runControlCollective(Intercepted(invoked),
                              {Invoked::info, std::apply(pack, invoked.arguments)});
}

} // namespace mpilint::wrappers
