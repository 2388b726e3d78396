// The diagnosis depends on the record's format alone, and never runs in a rank.
#pragma once

#include "runtime/base/Layers.h"

namespace mpilint::diagnosis {
using namespace snapshot;
} // namespace mpilint::diagnosis
