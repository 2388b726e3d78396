// What the record keeps of one collective call: enough to tell later how two of them differ.
#pragma once

#include "runtime/base/Layers.h"

#include <array>
#include <cstdint>
#include <mpilint/Calls.h>

namespace mpilint::record {

/// The same on all members, and never reused. Windows and files have one too.
using CommunicatorId = std::uint64_t;
inline constexpr CommunicatorId worldId = 1;

/// A predefined datatype's or op's number in Predefined.def, or one of these.
enum class TypeCode : std::uint8_t { None = 0, Null = 254, Derived = 255 };
enum class OpCode : std::uint8_t { None = 0, Null = 253, UserCommutative = 254, UserOrdered = 255 };

/// Hashes of a call. For each, what the members give adds up to zero if their calls match.
struct Balance {
  std::uint64_t shapes = 0;  ///< The call, root, op, settings and bytes.
  std::uint64_t amounts = 0; ///< Bytes that each pair of ranks must agree on.
  std::uint64_t types = 0;   ///< What MPI tolerates: basic types and the use of MPI_IN_PLACE.

  Balance &operator+=(const Balance &other) {
    shapes += other.shapes;
    amounts += other.amounts;
    types += other.types;
    return *this;
  }
};

struct CollectiveCall {
  static constexpr std::int64_t perPeer = INT64_MIN;   ///< The count of a v or w form.
  static constexpr std::int64_t undefined = INT64_MIN; ///< A setting that is MPI_UNDEFINED.
  /// A short list is kept whole, as digits of this width, each its item plus 1. Any other is kept
  /// as a negative hash.
  static constexpr int listItemBits = 12;
  static constexpr std::int32_t noRank = INT32_MIN;
  static constexpr std::int32_t rootHere = INT32_MIN + 1;   ///< MPI_ROOT
  static constexpr std::int32_t rootNearby = INT32_MIN + 2; ///< MPI_PROC_NULL
  /// Places in `values` for a call that moves data. The bytes are those of one block.
  enum Value : std::uint8_t { SendCount, RecvCount, SendBytes, RecvBytes };

  CommunicatorId communicator = 0;
  std::uint64_t number = 0; ///< Counts from 1 on each communicator.
  std::uint64_t path = 0;   ///< The call path's ID, which need not agree.

  std::uint64_t shape = 0;   ///< Equal on all members if the calls match.
  std::uint64_t amounts = 0; ///< Adds up to zero over all members if the calls match.

  /// For a call that moves no data, its settings in order.
  std::array<std::int64_t, 4> values{};
  std::int32_t root = noRank;
  /// Looked for only after a fault in a v or w form: a world rank that sends this one
  /// `values[SendBytes]` where it expects `values[RecvBytes]`, or else other types.
  std::int32_t oddSender = noRank;
  Call call{};
  TypeCode sendType = TypeCode::None; ///< `None` for a side that is absent or ignored.
  TypeCode recvType = TypeCode::None;
  OpCode op = OpCode::None;
  bool inPlace = false;
};

/// Whether the role is a setting, which `CollectiveCall::values` keeps.
constexpr bool isSetting(Role role) { return role >= Role::SplitType && role <= Role::Whence; }

} // namespace mpilint::record
