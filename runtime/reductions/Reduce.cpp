// Turns a call's arguments into a task, and hands that to the node or to the engine.
#include "runtime/library/PrivateWorld.h"
#include "runtime/reductions/Engine.h"
#include "runtime/reductions/NodeReduction.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/waiting/WaitLoop.h"

#include "runtime/reductions/Reduce.h"

#include <climits>

namespace mpilint::reductions {

namespace {

using Offers = std::span<const Offer *const>;

/// The members of one communicator, and the reductions under way among them.
class Team {
public:
  Team(const Members &members, std::uint64_t id) : members_(members), id_(id) {
    const auto isHere = [](int rank) { return placement().nodeOfRank[rank] == placement().node; };
    if (members.isInter() || !std::ranges::all_of(members.worldRanks, isHere))
      return;
    std::vector<int> localRanks;
    for (const int rank : members.worldRanks)
      localRanks.push_back(placement().localRankOfRank[rank]);
    node_.emplace(id, std::move(localRanks), members.rank);
  }

  bool prepare(const Reduction &call);
  Offer offer() { return node_ ? node_->offer(task_) : Offer{}; }
  Offers offersIn(const Rounds &rounds);
  /// `offers` has every member's in rank order, if all are on this node and the agreement waited
  /// for all; otherwise it is empty, on every member.
  void finish(Offers offers);
  void begin(const Reduction &call);

private:
  std::int64_t describeScatter(const Reduction &call);
  std::shared_ptr<ReductionJob> makeJob();
  const std::shared_ptr<JobQueue> &queue();

  const Members &members_;
  const std::uint64_t id_;
  Task task_;
  std::optional<NodeReduction> node_;
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<JobQueue> queue_;
  std::vector<const Offer *> offers_;
  std::uint64_t persistentCount_ = 0;
};

std::int64_t Team::describeScatter(const Reduction &call) {
  std::vector<std::int64_t> &offsets = task_.problem.offsets;
  offsets.assign(1, 0);
  for (int rank = 0; rank < members_.groupSize; ++rank)
    offsets.push_back(offsets.back() + (call.counts != nullptr        ? call.counts[rank]
                                        : call.largeCounts != nullptr ? call.largeCounts[rank]
                                                                      : call.count));
  task_.wanted = {offsets[members_.rank], offsets[members_.rank + 1]};
  return offsets.back();
}

bool Team::prepare(const Reduction &call) {
  ReductionShape &problem = task_.problem;
  problem.family = call.family;
  problem.root = 0;
  problem.count = call.count;
  task_.wanted = task_.all();
  task_.input = call.sendBuffer == MPI_IN_PLACE ? call.recvBuffer : call.sendBuffer;
  task_.output = call.recvBuffer;

  const bool rootedBetweenGroups = call.family == Family::Reduce && members_.isInter();
  if (call.family == Family::ReduceScatter) {
    problem.count = describeScatter(call);
  } else if (call.family == Family::Reduce) {
    problem.root =
        rootedBetweenGroups && call.root == MPI_ROOT ? ReductionShape::rootHere : call.root;
    if (problem.root != (rootedBetweenGroups ? ReductionShape::rootHere : members_.rank))
      task_.wanted = {};
  } else if (call.family == Family::Exscan && members_.rank == 0) {
    task_.wanted = {};
  }

  // The root's idle fellows pass no valid arguments, so they could not tell whether the others go
  // to MPI. Hence none does.
  if (rootedBetweenGroups && call.root == MPI_PROC_NULL) {
    problem.count = 0;
    return true;
  }
  if (!task_.operation.isStill(call.type, call.op))
    task_.operation = Operation(call.type, call.op);
  problem.elementSize = task_.operation.elementSize();
  if (!rootedBetweenGroups && !task_.operation.isSelected(problem.count))
    return false;
  if (problem.elementSize > INT_MAX / 2)
    failJob({.kind = IncidentKind::ReductionLimit,
             .text = "a reproducible reduction takes elements of less than 1 GiB each"});
  if (problem.elementSize == 0)
    problem.count = 0;
  else
    problem.grain = task_.operation.grain();
  return true;
}

std::shared_ptr<ReductionJob> Team::makeJob() {
  if (!layout_) {
    const auto lineup = [&](int begin, int size) {
      return Lineup(std::span(members_.worldRanks).subspan(begin, size), placement().nodeOfRank);
    };
    layout_ = std::make_shared<Layout>(
        lineup(members_.groupBegin, members_.groupSize),
        members_.isInter() ? lineup(members_.peerBegin, members_.peerCount) : Lineup(),
        members_.rank);
  }
  return std::make_shared<ReductionJob>(task_, layout_);
}

const std::shared_ptr<JobQueue> &Team::queue() {
  if (!queue_)
    queue_ = std::make_shared<JobQueue>(id_, 0);
  return queue_;
}

Offers Team::offersIn(const Rounds &rounds) {
  offers_.resize(members_.size());
  for (std::size_t rank = 0; rank < offers_.size(); ++rank)
    offers_[rank] = &rounds.payloadOf(rank);
  return offers_;
}

void Team::finish(Offers offers) {
  if (node_ && node_->finish(task_, offers))
    return;
  const std::shared_ptr<ReductionJob> job = makeJob();
  Engine::get().submit(queue(), job);
  for (WaitLoop loop(Need::Members, true); !job->isComplete();)
    loop.pause();
}

void Team::begin(const Reduction &call) {
  std::shared_ptr<ReductionJob> job = makeJob();
  job->makeRequest(call.mode, call.request);
  if (call.mode == Mode::Nonblocking)
    return Engine::get().submit(queue(), std::move(job));
  Engine::get().addPersistent(
      *call.request, {std::make_shared<JobQueue>(id_, ++persistentCount_), std::move(job)});
}

} // namespace

bool reduceReproducibly(Communicator &comm, CollectiveScope &collective, Signature &signature,
                        const Reduction &call) {
  if (!comm.reductions)
    comm.reductions = std::make_shared<Team>(comm.members, comm.id);
  Team &team = *static_cast<Team *>(comm.reductions.get());
  if (!team.prepare(call))
    return false;
  // The program's other messages would have advanced in the library's own reduction.
  driveProgress();
  if (call.mode != Mode::Blocking) {
    collective.start(signature);
    team.begin(call);
    return true;
  }
  const Payload offer = team.offer();
  const bool sharesOffers =
      comm.sharedMembers->places.leaders.size() == 1 && !comm.members.isInter();
  const bool met = collective.agree(signature, Wait::Needed, nullptr, &offer);
  team.finish(met && sharesOffers ? team.offersIn(comm.rounds) : Offers());
  return true;
}

} // namespace mpilint::reductions
