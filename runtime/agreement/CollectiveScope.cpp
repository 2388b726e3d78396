#include "runtime/agreement/Communicators.h"
#include "runtime/reporting/Notice.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/snapshot/Sightings.h"

#include "runtime/agreement/CollectiveScope.h"

#include <fmt/format.h>

namespace mpilint::agreement {
namespace {

/// Each costs an exchange among all members, and a loop would repeat it without end.
constexpr int mostTypeWarnings = 8;

void failUnlessSuppressed(const Incident &incident) {
  if (isChecking() && !isSuppressed(incident.kind))
    failJob(incident);
}

void failAsMismatch(CommunicatorId id, std::uint64_t number) {
  failUnlessSuppressed({IncidentKind::CollectiveMismatch, id, number, mismatchText});
}

void warnOfTypes(CommunicatorId id, std::uint64_t number, const Tally &total) {
  warnJob({IncidentKind::TypeMismatch, id, number,
           "ranks passed different datatypes to an earlier nonblocking collective",
           mix(total.paths.lowest, total.paths.highest), true});
}

} // namespace

void CollectiveScope::start(Signature &signature) {
  if (note(signature, Mode::Nonblocking, true) &&
      !comm_.rounds.start(comm_.number, signature.call.shape))
    failAsMismatch(comm_.id, comm_.number);
}

void CollectiveScope::free(Signature &signature) {
  if (!note(signature, Mode::Nonblocking, false))
    return;
  comm_.freePosition.noteFree(comm_.id);
  if (!comm_.rounds.start(comm_.number, signature.call.shape))
    failAsMismatch(comm_.id, comm_.number);
}

void CollectiveScope::searchPairs(CollectiveCall &call, const PairSearch *search) const {
  if (!search)
    return;
  search->run(call);
  latestCollective() = call;
  // No rank may take the snapshot before all have written what they found.
  LeaderLink link(comm_.id, Wait::Needed);
  Tally nothing;
  comm_.rounds.meet(comm_.number, Wait::Needed, nothing, link);
}

bool CollectiveScope::settle(const Tally *total, CollectiveCall &call, const PairSearch *search) {
  if (!total) {
    // Members may now differ in what they have cleared from their sums of types.
    comm_.matchesAnyType = comm_.ignoresTypes = true;
    return false;
  }
  if (total->flags & Tally::NoRoom) {
    comm_.hasNoRoom = true;
    noteOnce(Notice::NoRoom, comm_.members.self() == 0);
    return false;
  }
  if (total->hasFault()) {
    if (total->balance.shapes == 0 && !(total->flags & Tally::OtherCall))
      searchPairs(call, search);
    failAsMismatch(comm_.id, comm_.number);
    comm_.balance = {};
    return false;
  }
  if (total->hasTypeFault()) {
    searchPairs(call, search);
    warnOfTypes(comm_.id, comm_.number, *total);
    comm_.ignoresTypes |= ++comm_.typeWarnings == mostTypeWarnings;
  }
  comm_.balance.types = 0;
  comm_.matchesAnyType = comm_.ignoresTypes;
  return true;
}

void CollectiveScope::failAsConcurrent() const {
  scope_.thread().current.communicator = comm_.id;
  failUnlessSuppressed({IncidentKind::ConcurrentCollectives, comm_.id, 0,
                        fmt::format("two threads of rank {} are in collectives on one communicator",
                                    placement().rank)});
}

void CollectiveScope::warnOfSlip() const {
  warnJob({IncidentKind::SlippedCollective, comm_.id, comm_.number,
           "ranks paired collectives that they reached by unrelated paths", comm_.id});
}

void agreeOnAllCommunicators(const Communicator &world) {
  Tally total = communicators().tallyOfAll();
  total.paths = PathDigest::of(prediction::digestOfObservations());
  // Rounds of its own, because the world's may have been released.
  Communicator job(mix(worldId, 0), world.sharedMembers, communicators().slots);
  LeaderLink link(job.id, Wait::Needed);
  job.rounds.meet(1, Wait::Needed, total, link);
  if (total.flags & Tally::NoRoom)
    return;
  if (total.hasFault())
    failAsMismatch(world.id, world.number);
  else if (total.hasTypeFault())
    warnOfTypes(world.id, world.number, total);
  prediction::compareObservations(total.paths);
}

} // namespace mpilint::agreement
