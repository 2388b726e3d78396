// Judges, from one rank's own paths and the others' IDs alone, whether two collectives have
// slipped.
#pragma once

#include "runtime/record/PathAreas.h"

#include <compare>

namespace mpilint::recorder {

/// This rank's path at one collective, and another rank's.
struct Pairing {
  PathId own = 0;
  PathId other = 0;
  auto operator<=>(const Pairing &) const = default;
};

// None is thread-safe, and the first use reads the program's site tables.

/// For a rank that is `now` on the path that others took `earlier`: false if the source explains
/// it.
bool isLateArrival(Pairing earlier, Pairing now);

/// Whether the arms of a branch call two different functions in opposite orders.
bool isSwap(Pairing earlier, Pairing now);

/// For code built without the plugin: whether one virtual call led the ranks to two overriders in
/// opposite orders. Nothing else can be told from a branch's two arms there.
bool isIndirectSwap(Pairing earlier, Pairing now);

} // namespace mpilint::recorder
