// How a communicator's members were chosen. A test that picked them cannot part them.
#pragma once

#include "runtime/library/Members.h"

#include <mpilint/Calls.h>
#include <mpilint/Guards.h>

namespace mpilint::prediction {

struct Membership {
  bool isUnknown = false;           ///< Any test may have picked them.
  std::vector<std::int64_t> values; ///< What this rank had in the tests that did.

  bool mayRestOn(const Compared &compared) const;
};

/// For the communicator that this thread's call has just made. `parent` may be null.
Membership membershipOf(Call call, const Members &members, const Membership *parent);

/// Whether this rank has made a communicator that leaves some rank out.
bool hasMadeSmallerCommunicator();

} // namespace mpilint::prediction
