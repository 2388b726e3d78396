// What the record keeps of one collective call: enough to tell later how two of them differ.
#pragma once

#include <cstdint>
#include <mpilint/Calls.h>

namespace mpilint {

/// The same on all members, and never reused. Windows and files have one too.
using CommunicatorId = std::uint64_t;
inline constexpr CommunicatorId worldId = 1;

/// A predefined datatype's or op's place in Predefined.def, or one of these.
enum class TypeCode : std::uint8_t { None = 0, Derived = 255 };
enum class OpCode : std::uint8_t { None = 0, UserCommutative = 254, UserOrdered = 255 };

/// An ignored or absent side has the type `None`.
struct CollectiveCall {
  static constexpr std::int64_t perPeer = -1; ///< The count of a v or w form.
  static constexpr std::int32_t noRoot = INT32_MIN;
  static constexpr std::int32_t rootHere = INT32_MIN + 1;   ///< MPI_ROOT
  static constexpr std::int32_t rootNearby = INT32_MIN + 2; ///< MPI_PROC_NULL

  CommunicatorId communicator = 0;
  std::uint64_t number = 0; ///< Counts from 1 on each communicator.
  std::uint64_t path = 0;   ///< The call path's ID, which need not agree.

  /// Hashes that are equal on all members if the calls match. `shape` covers the call, root, op,
  /// settings and bytes. `types` covers what MPI may tolerate, and is 0 if it matches anything.
  std::uint64_t shape = 0;
  std::uint64_t types = 0;

  std::int64_t sendCount = 0; ///< Also `Count`; or the first setting of a call without data.
  std::int64_t recvCount = 0; ///< Or the second setting.
  std::int32_t root = noRoot;
  Call call{};
  TypeCode sendType = TypeCode::None;
  TypeCode recvType = TypeCode::None;
  OpCode op = OpCode::None;
  bool inPlace = false;
};

} // namespace mpilint
