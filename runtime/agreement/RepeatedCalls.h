// The signatures of a communicator's recent calls, by their arguments.
//
// A solver makes the same few reductions over and over. Finding the signature again is much quicker
// than checking the arguments and hashing them.
#pragma once

#include "runtime/agreement/Rounds.h"
#include "runtime/agreement/Signature.h"

#include <span>

namespace mpilint::agreement {

/// It is only for calls whose arguments say all: no arrays, and no type or op that can be freed.
class RepeatedCalls {
public:
  struct Entry {
    std::array<std::intptr_t, 8> arguments{};
    std::optional<Signature> signature;
    Wait wait = Wait::Added;
  };

  /// Null unless the last call that took this place was the same.
  const Entry *find(Call call, PathId path, std::span<const std::intptr_t> arguments) {
    const Entry &entry = placeOf(path, arguments);
    if (!entry.signature || entry.signature->call.path != path ||
        entry.signature->call.call != call)
      return nullptr;
    std::intptr_t difference = 0;
    for (std::size_t i = 0; i < arguments.size(); ++i)
      difference |= arguments[i] ^ entry.arguments[i];
    return difference == 0 ? &entry : nullptr;
  }

  void add(std::span<const std::intptr_t> arguments, const Signature &signature, Wait wait) {
    Entry &entry = placeOf(signature.call.path, arguments);
    std::ranges::copy(arguments, entry.arguments.begin());
    entry.signature.emplace(signature);
    entry.wait = wait;
  }

  /// A communicator with fewer calls than this is not worth the memory.
  static constexpr std::uint64_t fewestCalls = 64;

private:
  Entry &placeOf(PathId path, std::span<const std::intptr_t> arguments) {
    return entries_[mix(path, arguments[0] + arguments[1]) % entries_.size()];
  }

  std::array<Entry, 32> entries_;
};

} // namespace mpilint::agreement
