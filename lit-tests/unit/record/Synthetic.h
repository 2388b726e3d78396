// Makes the record of a large job that never ran.
#pragma once

#include "runtime/record/Image.h"

namespace mpilint {

/// A halo code with a communicator for each row of ranks. One rank waits for a message with a wrong
/// tag, and all others wait for it: its row in a reduction, the rest in a barrier.
struct SyntheticJob {
  int ranks = 0;
  int ranksPerNode = 0;

  int nodes() const { return (ranks + ranksPerNode - 1) / ranksPerNode; }
  int culprit() const { return ranks * 8281 / 100000; }
  record::Image image(int node) const;
};

} // namespace mpilint
