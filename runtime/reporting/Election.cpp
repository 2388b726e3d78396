#include "runtime/reporting/Election.h"

#include "runtime/reporting/Gathering.h"
#include <bit>

namespace mpilint::reporting {
namespace {

template <class Done> void waitServing(Reach reach, Clock::duration limit, Done done) {
  sleepUntil([&] { return serveOtherNodes(reach), done(); }, limit);
}

/// For a staked claim. Nothing if another node reports; otherwise, whether something was printed.
std::optional<bool> gatherAndPublish(Claim &claim, const Query &query, Reach reach,
                                     DiagnosisRequest request) {
  settle(query);
  // Only the node that reports may make it: the others' run folders need not be the same one.
  std::optional<RunFolder> folder;
  DiagnosisProcess process;
  const auto add = [&](ByteView record) {
    if (query.endsJob && !folder)
      folder.emplace(live().runFolder.c_str());
    return process.add(record, folder ? &*folder : nullptr);
  };
  if (!gatherFor(claim, query, reach, add))
    return std::nullopt;
  request.saved = add(live().file->bytes());
  if (request.saved)
    live().file->remove();
  // Two nodes that could not hear each other may both have come this far.
  if (folder && placement().nodeCount > 1 && !folder->claimReport())
    return std::nullopt;
  const bool printed = publish(process, request);
  claim.state = {placement().node, Claim::Printed};
  return printed;
}

} // namespace

bool gatherFor(Claim &claim, const Query &query, Reach reach, const ImageSink &onImage) {
  if (placement().nodeCount > 1) {
    // When all nodes have the same news, the lowest has asked before the others begin.
    const auto turn = std::bit_width(static_cast<unsigned>(placement().node)) * 30ms;
    waitServing(reach, turn, [&] { return !claim.isOurs(); });
    if (!claim.isOurs())
      return false;
    Gathering gathering(query, reach, true, onImage);
    while (!gathering.advance() && claim.isOurs())
      std::this_thread::sleep_for(200us);
    if (gathering.isRefused()) {
      claim.state = {-1, Claim::Gathering};
      return false;
    }
  }
  Claim::State ours{placement().node, Claim::Gathering};
  return claim.state.compare_exchange_strong(ours, {placement().node, Claim::Committed});
}

void reportFatal(Reach reach) {
  NodeControl &control = *live().control;
  Claim &claim = control.fatal;
  if (reach == Reach::Folder && placement().nodeCount > 1) {
    control.helpWanted = true;
    sleepUntil([&] { return control.isEnding(); }, 300ms);
  }
  if (claim.stake() &&
      gatherAndPublish(claim, {.purpose = Query::Report, .endsJob = true}, reach, {}).has_value())
    return;
  // The launcher would kill the rank that is reporting, which ends the job itself.
  waitServing(reach, reportLimit(), [&] { return claim.isPrinted() && claim.isOurs(); });
}

bool reportWarning(const Incident &incident, const ThreadRecord &thread, Query query, Reach reach) {
  Claim *claim = live().control->claimOf(query.cause);
  if (claim == nullptr || claim->isPrinted())
    return false;
  query.purpose = Query::Report;
  if (claim->stake())
    if (const auto printed = gatherAndPublish(*claim, query, reach,
                                              {.task = DiagnosisRequest::Warning,
                                               .rank = placement().rank,
                                               .incident = recordOf(incident, thread)}))
      return *printed;
  // The report should find the members in the call that it is about, and the job still there.
  waitServing(reach, incident.byAllMembers ? 2s : 0s, [&] { return claim->isPrinted(); });
  return false;
}

} // namespace mpilint::reporting
