// The signatures of a communicator's recent calls, by their arguments.
//
// A solver makes the same few collectives over and over. Finding the signature again is much
// quicker than checking the arguments and hashing them.
#pragma once

#include "runtime/agreement/Rounds.h"
#include "runtime/agreement/Signature.h"

#include <span>

namespace mpilint::agreement {

/// What a call's arguments refer to, which may change while they stay the same.
class IndirectArguments {
public:
  /// False if the call's arrays are too long to keep.
  bool keep(const DataCall &data);
  bool areUnchanged() const { return !exist_ || compare(); }

private:
  bool compare() const;

  bool exist_ = false;
  std::optional<std::uint64_t> typesFreed_; ///< Set if the call may use a derived type.
  MPI_Op op_ = MPI_OP_NULL;                 ///< Set if the program has made it.
  OpCode opCode_{};
  std::vector<std::span<const std::byte>> arrays_;
  std::vector<std::byte> copies_;
};

class RepeatedCalls {
public:
  struct Entry {
    std::array<std::intptr_t, 10> arguments{};
    std::optional<Signature> signature;
    IndirectArguments indirect;
    unsigned misses = 0;
  };

  /// Null unless this very call has been kept.
  Signature *find(Call call, PathId path, std::span<const std::intptr_t> arguments) {
    Entry &entry = placeOf(path, arguments);
    if (!entry.signature || entry.signature->call.path != path ||
        entry.signature->call.call != call)
      return nullptr;
    std::intptr_t difference = 0;
#pragma GCC unroll 10
    for (std::size_t i = 0; i < arguments.size(); ++i)
      difference |= arguments[i] ^ entry.arguments[i];
    return difference == 0 && entry.indirect.areUnchanged() ? &*entry.signature : nullptr;
  }

  /// Offers a valid call that is not persistent, and that `find` did not know.
  void add(std::span<const std::intptr_t> arguments, const DataCall &data,
           const Signature &signature);

  /// A communicator with fewer calls than this is not worth the memory.
  static constexpr std::uint64_t fewestCalls = 64;

private:
  Entry &placeOf(PathId path, std::span<const std::intptr_t> arguments) {
    return entries_[mix(path, arguments[0] + arguments[1]) % entries_.size()];
  }

  std::array<Entry, 32> entries_;
};

} // namespace mpilint::agreement
