// Counts the guards at each collective, and compares the ranks' counts in MPI_Finalize. Until then
// it sends nothing, and waits for nobody.
#pragma once

#include "runtime/prediction/Membership.h"
#include "runtime/prediction/OpenGuards.h"
#include "runtime/record/CollectiveCall.h"

namespace mpilint::prediction {

inline bool hasGuards() { return guardThread != nullptr; }

/// Only in a thread that `hasGuards`. `group` is a hash of the members.
void observe(const CollectiveCall &call, const Members &members, std::uint64_t group,
             const Membership &membership);

/// Equal on ranks that saw the same. 0 if this one saw no guard.
std::uint64_t digestOfObservations();

/// Collective over the world, given the lowest and highest digest. Rank 0 prints the warnings and
/// writes the evidence.
void compareObservations(const PathDigest &digests);

} // namespace mpilint::prediction
