#include "tools/diagnosis/Leftovers.h"

#include "tools/diagnosis/Leaks.h"
#include "tools/diagnosis/MessageTypes.h"
#include "tools/diagnosis/PendingMessages.h"

#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

/// Like things from one place, on any ranks.
template <class Example> struct Leftover {
  RankSet ranks;
  std::uint64_t count = 0;
  Example first{}; ///< Of the lowest rank.
  bool mayBeAnother = false;

  void add(int rank, const Example &example, std::uint64_t more) {
    if (count == 0)
      first = example;
    ranks.add(rank);
    count += more;
  }
  Party party(std::string activity, const Stack &stack) const {
    Party party{ranks, std::move(activity), stack};
    if (count > 1)
      party.details.push_back(fmt::format("{} in all from this place; the one shown is rank {}'s",
                                          count, ranks.front()));
    return party;
  }
};

Problem epochProblem(const RequestRecord &epoch, const std::string &ranks) {
  const auto problem = [&](std::string_view fault, std::string_view closer) {
    return Problem{.kind = IncidentKind::OpenEpoch,
                   .severity = Severity::Warning,
                   .message = fmt::format("{} never {}", ranks, fault),
                   .hint = fmt::format("every path from that call must lead to {}", closer)};
  };
  switch (epoch.call) {
  case Call::Win_lock:
    return problem("released a lock on a window", "MPI_Win_unlock");
  case Call::Win_lock_all:
    return problem("released a lock on a window", "MPI_Win_unlock_all");
  case Call::Win_post:
    return problem("ended an exposure epoch", "MPI_Win_wait");
  case Call::Win_start:
    return problem("ended an access epoch", "MPI_Win_complete");
  default:
    return problem(fmt::format("ended the epoch of an {}", callInfo(epoch.call).name),
                   "MPI_Win_fence");
  }
}

Problem requestProblem(const RequestRecord &request, const std::string &ranks) {
  const bool isCollective = callInfo(request.call).isCollective();
  return {.kind =
              isCollective ? IncidentKind::UnfinishedCollective : IncidentKind::UnfinishedRequest,
          .severity = Severity::Warning,
          .message = fmt::format("{} never completed an {}", ranks, callInfo(request.call).name),
          .hint = request.cancelled != 0
                      ? "a request that has been cancelled still needs a wait or a test"
                      : "complete its request with a wait or a test before MPI_Finalize"};
}

void addUnfinished(SnapshotAnalysis &analysis, std::vector<Problem> &problems) {
  std::map<std::pair<Stack, Call>, Leftover<RequestRecord>> places;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    for (const RequestRecord &request : rank.requests) {
      if (!request.isUnfinished())
        continue;
      auto &left = places[{analysis.places.stackAt(request.startedAt), request.call}];
      left.add(rank.rank, request, 1 + std::uint64_t{request.repeats});
      left.mayBeAnother |= request.mayBeAnother != 0;
    }
  }
  for (const auto &[place, left] : places) {
    Problem &problem = problems.emplace_back(
        (left.first.isEpoch() ? epochProblem : requestProblem)(left.first, left.ranks.text()));
    problem.parties = {left.party(describeRequest(analysis.places, left.first), place.first)};
    if (left.mayBeAnother)
      problem.remarks.push_back({"MPI gave this request and a later one the same handle, so it may "
                                 "be the later one that was dropped."});
  }
}

void addUnreceived(SnapshotAnalysis &analysis, std::vector<Problem> &problems) {
  const Snapshot &snapshot = analysis.snapshot;
  std::map<std::pair<Stack, Call>, Leftover<Unreceived>> places;
  for (const Unreceived &message : analysis.waits.messages().all()) {
    const RankSnapshot &sender = *snapshot.rank(message.sender);
    const RankSnapshot &receiver = *snapshot.rank(message.key.peer);
    const MessageUse *use = lastSendOf(sender, message);
    if (use == nullptr || sender.uncounted || receiver.uncounted ||
        callInfo(use->call).family == Family::OneSided || hasPendingReceive(receiver, message))
      continue;
    auto &left = places[{analysis.places.stackAt(use->site), use->call}];
    left.add(sender.rank, message, std::max(message.count, 1));
    left.mayBeAnother |= !message.isExact();
  }
  for (const auto &[place, left] : places) {
    const TrafficRecord::Key key = left.first.key;
    Problem &problem = problems.emplace_back(Problem{
        .kind = IncidentKind::UnreceivedMessage,
        .severity = Severity::Warning,
        .message = fmt::format("{} sent {} never received", left.ranks.text(),
                               left.count == 1 ? "a message that was" : "messages that were"),
        .parties = {
            left.party(describeMessages(analysis.places, place.second, key), place.first)}});
    if (left.mayBeAnother)
      problem.remarks.push_back({"The job used too many tags to count each apart, so the message "
                                 "may be from another send to the same rank."});
  }
}

} // namespace

std::vector<Problem> explainLeftovers(SnapshotAnalysis &analysis, FinalAudit audit) {
  std::vector<Problem> problems = explainMessageTypes(analysis, audit.oddTypeBuckets);
  addUnfinished(analysis, problems);
  addUnreceived(analysis, problems);
  std::ranges::move(explainLeaks(analysis, audit.fewestLeaked), std::back_inserter(problems));
  return problems;
}

} // namespace mpilint::diagnosis
