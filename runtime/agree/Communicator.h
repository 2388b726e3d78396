// What the runtime keeps for each communicator, window and file that it follows.
#pragma once

#include "runtime/agree/HandleMap.h"
#include "runtime/agree/Members.h"
#include "runtime/agree/Rounds.h"
#include "runtime/frames/PathWatch.h"
#include "runtime/record/Recorder.h"

#include <memory>

namespace mpilint {

class Team;

/// Shared by all the communicators, windows and files that derive from one with equal members.
struct Company {
  explicit Company(Members theMembers);

  Members members;
  Seating seating;
};

/// A member's part in a communicator's collectives. MPI lets only one thread at a time make them,
/// so only `user` needs to be atomic.
struct Communicator {
  Communicator(CommunicatorId id, std::shared_ptr<const Company> company);
  Communicator(const Communicator &) = delete;
  ~Communicator();

  const CommunicatorId id;
  const std::shared_ptr<const Company> company;
  const Members &members = company->members;

  std::atomic<const void *> user = nullptr; ///< The thread that is in a collective on it.
  std::uint64_t number = 0;                 ///< Of the last collective.
  /// The sum of all its calls so far. So a call that could not wait is checked by the next that
  /// does, and at the latest by MPI_Finalize.
  Balance balance;
  bool matchesAnyType = false; ///< Since the last round.
  bool ignoresTypes = false;   ///< For good.
  bool hasNoRoom = false;
  std::uint8_t typeWarnings = 0;

  Rounds rounds;
  PathWatch paths;
  RecordedCommunicator recorded;
  std::optional<Neighbors> neighbors; ///< Found on first use, as are the next two.
  std::shared_ptr<Team> team;
  std::vector<const Payload *> offers;
};

/// Call it after `startRecord`, before any Communicator is made.
void startCommunicators();

/// What this rank's communicators, live and freed, have added up.
Tally tallyOfAllCommunicators();

using CommunicatorMap = HandleMap<Communicator, 11>;
inline constinit CommunicatorMap communicators;
inline constinit CommunicatorMap windows;
inline constinit CommunicatorMap files;

/// Null for one that is not followed.
inline RecordedCommunicator *findRecorded(MPI_Comm comm) {
  Communicator *found = communicators.find(comm);
  return found ? &found->recorded : nullptr;
}

} // namespace mpilint
