// Tells the user, once, of a part of the program that the runtime cannot follow.
#pragma once

#include "runtime/base/Layers.h"

#include <cstdint>

namespace mpilint::reporting {

enum class Notice : std::uint8_t { OtherJob, Session, NoRoom, UnseenCommunicator, SlowReceiver };

/// Every rank that it concerns calls this, and one of them `speaks`, at most once for each notice.
/// A communicator is called unseen only where no earlier notice may explain it.
void noteOnce(Notice notice, bool speaks);

} // namespace mpilint::reporting
