// One rank's part in one reduction, in a form that does not depend on which call asked for it.
#pragma once

#include "runtime/reductions/Operation.h"
#include "runtime/reductions/Route.h"

namespace mpilint::reductions {

struct Task {
  Operation operation;
  ReductionShape problem;
  const void *input = nullptr;
  void *output = nullptr;
  Range wanted; ///< The elements of the result that `output` gets, from its start.

  Range all() const { return {0, problem.count}; }
  std::int64_t bytes(Range elements) const { return elements.size() * problem.elementSize; }

  /// Where the result for `element` goes, if the operation is direct.
  std::byte *outputAt(std::int64_t element) const {
    return static_cast<std::byte *>(output) + bytes({wanted.begin, element});
  }

  /// Stores what this rank wants of the packed results for `elements`.
  void deliver(const std::byte *packed, Range elements) const {
    const Range part = elements & wanted;
    if (!part.empty())
      operation.unpack(packed + bytes({elements.begin, part.begin}), output,
                       {part.begin - wanted.begin, part.end - wanted.begin});
  }
};

} // namespace mpilint::reductions
