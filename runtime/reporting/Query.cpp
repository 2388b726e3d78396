#include "runtime/reporting/Query.h"

namespace mpilint::reporting {
namespace {

/// Of two nodes that gather for one cause, the lower goes on. False if the asker must give up.
bool concede(Claim &claim, int asker) {
  Claim::State state = claim.state;
  for (;;) {
    const bool isOurs = state.stage != Claim::Open && state.node == placement().node;
    if (isOurs && (state.stage != Claim::Gathering || placement().node < asker))
      return false;
    if (state.stage != Claim::Open && !isOurs)
      return true;
    if (claim.state.compare_exchange_strong(state, {asker, Claim::Gathering}))
      return true;
  }
}

bool isAtRest(int localRank) {
  const RankRecord &rank = live().rank(localRank);
  bool atRest =
      rank.state != RankState::Running || rank.exiting != 0 || localRank == placement().localRank;
  live().forEach<ThreadRecord>(localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
    atRest |= thread.stackCalls == thread.calls &&
              (thread.current.phase != Phase::Outside || thread.need == Need::Polling);
  });
  return atRest;
}

} // namespace

void answerQuery(const Query &query, const AnswerSink &send) {
  NodeControl &control = *live().control;
  if (query.purpose == Query::Release)
    return control.release(query.cause);
  const int asker = placement().nodeOfRank[query.asker()];
  const Answer answer{query.round, placement().node};
  Claim *claim = query.purpose == Query::Report ? control.claimOf(query.cause) : nullptr;
  if (claim != nullptr && !concede(*claim, asker))
    return send({answer.round, answer.node, 1}, {});
  if (control.lastAnswered.exchange(query.round) == query.round)
    return send(answer, {});
  if (query.purpose == Query::Search)
    return send(answer, packImage(live().file->bytes(), query.detail));

  if (query.lateReports > control.lateReports) {
    control.lateReportedAt = Clock::now();
    control.lateReports = query.lateReports;
  }
  settle(query);
  const Image image = packImage(live().file->bytes(), Detail::Full);
  if (query.endsJob)
    live().file->remove();
  send(answer, image);
  if (Claim::State theirs{asker, Claim::Gathering}; claim != nullptr)
    claim->state.compare_exchange_strong(theirs, {asker, Claim::Printed});
}

void settle(const Query &query) {
  int next = 0;
  const auto areAllAtRest = [&] {
    while (next < std::ssize(placement().localRanks) && isAtRest(next))
      ++next;
    return next == std::ssize(placement().localRanks);
  };
  for (int tries = query.endsJob ? 6 : 2; tries != 0; --tries) {
    live().control->wakeWatchdogs();
    if (sleepUntil(areAllAtRest, 50ms))
      return;
  }
}

} // namespace mpilint::reporting
