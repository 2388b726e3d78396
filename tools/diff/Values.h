// Reads the numbers in an event's data. That works only if the data is short, and of a type that
// numbers are usually kept in.
#pragma once

#include "tools/diff/Alignment.h"

namespace mpilint::diff {

/// Empty if they cannot be read.
std::string valuesOf(const Event &event);

/// Whether they are real numbers that differ only in the last quarter of their digits, or by an
/// underflow.
bool differByRounding(const EventPair &pair);

} // namespace mpilint::diff
