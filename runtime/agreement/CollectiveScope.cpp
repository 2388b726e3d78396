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
  // The report has a better headline for as long as the histories hold the call.
  failUnlessSuppressed({IncidentKind::CollectiveMismatch, id, number,
                        options().barrier ? mismatchText
                                          : "ranks disagreed in an earlier collective; a run "
                                            "with barrier=1 shows in which"});
}

void warnOfTypes(CommunicatorId id, std::uint64_t number, const Tally &total) {
  if (!options().barrier)
    return warnJob({IncidentKind::TypeMismatch, 0, 0,
                    "ranks passed different datatypes to an earlier collective; a run with "
                    "barrier=1 shows to which",
                    1, true});
  warnJob({IncidentKind::TypeMismatch, id, number,
           "ranks passed different datatypes to an earlier nonblocking collective",
           mix(total.paths.lowest, total.paths.highest), true});
}

} // namespace

void CollectiveScope::showStart(std::uint64_t shape) {
  if (!comm_.rounds.start(comm_.number, shape))
    failAsMismatch(comm_.id, comm_.number);
}

void CollectiveScope::start(Signature &signature) {
  if (!note(signature, Mode::Nonblocking, true))
    return;
  if (!LateChecks::exists())
    return showStart(signature.call.shape);
  if (!LateChecks::get().begin(comm_, signature.shown(), Mode::Nonblocking)) [[unlikely]]
    failAsLateMismatch();
  if (LateChecks::isWorthComparing()) [[unlikely]] {
    showStart(comm_.shapes);
    compareWithMates(signature);
  }
}

void CollectiveScope::free(Signature &signature) {
  if (!note(signature, Mode::Nonblocking, false))
    return;
  comm_.freePosition.noteFree(comm_.id);
  showStart(signature.call.shape);
}

void CollectiveScope::failAsLateMismatch() const { failAsMismatch(comm_.id, comm_.number); }

PathDigest CollectiveScope::compareWithMates(const Signature &signature) {
  ShownCall own = signature.shown();
  // Where the root packs its side, the other members' types need not match each other.
  if (const Family family = callInfo(signature.call.call).family;
      (family == Family::Gather || family == Family::Scatter) &&
      signature.call.root != comm_.members.rank)
    own.types.reset();
  Tally total{{}, PathDigest::of(own.path)};
  comm_.rounds.forEachShown(signature.call.number, [&](const ShownCall &theirs) {
    total.paths.merge(PathDigest::of(theirs.path));
    total.balance.shapes |= own.shape ^ theirs.shape;
    total.balance.types |= own.types && theirs.types ? *own.types ^ *theirs.types : 0;
  });
  if (total.hasFault()) {
    failAsMismatch(comm_.id, signature.call.number);
  } else if (total.hasTypeFault()) {
    // So that MPI_Finalize does not warn of it again.
    comm_.matchesAnyType = true;
    warnJob({IncidentKind::TypeMismatch, comm_.id, signature.call.number,
             "ranks passed different datatypes to a collective",
             mix(total.paths.lowest, total.paths.highest)});
  }
  return total.paths;
}

void CollectiveScope::searchPairs(const PairSearch *search) const {
  if (!search)
    return;
  search->run(latestCollective());
  // No rank may take the snapshot before all have written what they found.
  LeaderLink link(comm_.id, Wait::Needed);
  Tally nothing;
  comm_.rounds.meet(comm_.number, Wait::Needed, nothing, link);
}

bool CollectiveScope::settle(const Tally *total, const PairSearch *search) {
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
      searchPairs(search);
    failAsMismatch(comm_.id, comm_.number);
    comm_.balance = {};
    return false;
  }
  if (total->hasTypeFault()) {
    searchPairs(search);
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
