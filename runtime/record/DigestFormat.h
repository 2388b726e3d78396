// The layout of one rank's log of digests: a header, then events. docs/record-format.md describes
// it.
#pragma once

#include "runtime/record/Layout.h"

#include <string>

namespace mpilint::record {

inline constexpr std::array<char, 8> digestMagic = {'m', 'p', 'i', 'l', 'd', 'i', 'g', '\0'};
inline constexpr std::uint32_t digestVersion = 1;

inline std::string digestFileName(int rank) { return "rank-" + std::to_string(rank) + ".digests"; }

enum class LogState : std::uint32_t {
  Open = 0, ///< The rank has not reached MPI_Finalize.
  Finished = 1,
  Full = 2,
};

struct DigestHeader {
  std::array<char, 8> magic{};
  std::uint32_t version = 0;
  LogState state = LogState::Open;
  std::uint64_t job = 0;
  std::int32_t rank = 0;
  std::int32_t worldSize = 0;
  std::uint64_t used = 0; ///< Bytes of whole events.
};

enum class EventKind : std::uint8_t {
  Input = 0, ///< Of a collective, which may have no data.
  Output = 1,
  Send = 2,
  Receive = 3,
  Arrival = 4, ///< The library chose a message or a request, where it might have chosen another.
  Label = 5,
};

inline constexpr std::size_t mostExtraBytes = 64;

/// It is followed by `extraBytes`, rounded up to 8: all of the data if it is short, or a label.
struct DigestEvent {
  EventKind kind = EventKind::Input;
  TypeCode element = TypeCode::None; ///< The one basic type of the data, or `Derived`.
  Call call{};
  std::uint8_t extraBytes = 0;
  std::uint8_t isUnread = 0; ///< The data's layout is too intricate, so it has no digest.
  std::uint16_t group = 0;   ///< A hash of the communicator's members.
  std::int32_t peer = 0;     ///< A world rank; or the root.
  std::int32_t tag = 0;      ///< Or the op's code.
  CommunicatorId communicator = 0;
  std::uint64_t number = 0; ///< Of the collective; or the index of the chosen request.
  std::int64_t bytes = 0;
  std::uint64_t digest = 0;
  PathId path = 0;       ///< For data that comes in, of the call that completed it.
  std::int64_t time = 0; ///< In nanoseconds since 1970.
};
static_assert(sizeof(DigestEvent) == 64);

} // namespace mpilint::record
