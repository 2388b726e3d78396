// Tells the user, once, of a part of the program that the runtime cannot follow.
#pragma once

#include <cstdint>

namespace mpilint {

enum class Notice : std::uint8_t { OtherJob, Session, NoRoom };

/// At most once in each process, so the caller picks the rank.
void noteOnce(Notice notice);

} // namespace mpilint
