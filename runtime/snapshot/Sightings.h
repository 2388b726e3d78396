// Finds a mismatch in the threads' histories, for calls that could not be compared beforehand.
#pragma once

#include "runtime/snapshot/Snapshot.h"

namespace mpilint::snapshot {

/// A communicator, and the number of a collective on it.
using CollectiveKey = std::pair<CommunicatorId, std::uint64_t>;

inline constexpr const char *mismatchText = "ranks disagree in a collective";

/// What the histories hold of one collective.
struct Sightings {
  const CollectiveCall *first = nullptr;
  std::size_t ranks = 0;
  std::uint64_t amounts = 0;
  std::size_t age = 0; ///< The most collectives that a thread has made since.
  bool shapesDiffer = false;
  bool typesDiffer = false;
};

std::map<CollectiveKey, Sightings> collectSightings(const Snapshot &snapshot);

/// The earliest mismatch on the preferred communicator, else the oldest on any.
std::optional<Incident> findMismatch(const Snapshot &snapshot, CommunicatorId preferred = 0);

} // namespace mpilint::snapshot
