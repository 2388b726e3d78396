// Turns a call's arguments into a task, and hands that to the node or to the engine.
#include "runtime/reduce/Reduce.h"

#include "runtime/record/Control.h"
#include "runtime/record/Patience.h"
#include "runtime/reduce/Engine.h"
#include "runtime/reduce/NodeReduction.h"

#include <climits>
#include <mutex>
#include <unordered_map>

namespace mpilint {

class Team {
public:
  Team(const Members &members, std::uint64_t id) : members_(members), id_(id) {
    const auto isHere = [](int rank) { return placement.nodeOfRank[rank] == placement.node; };
    if (members.isInter() || !std::ranges::all_of(members.worldRanks, isHere))
      return;
    std::vector<int> localRanks;
    for (const int rank : members.worldRanks)
      localRanks.push_back(placement.localRankOfRank[rank]);
    node_.emplace(id, std::move(localRanks), members.rank);
  }

  bool prepare(const Reduction &call);
  Offer offer() { return node_ ? node_->offer(task_) : Offer{}; }
  void finish(std::span<const Offer *const> offers);
  void begin(const Reduction &call);

private:
  std::int64_t describeScatter(const Reduction &call);
  std::shared_ptr<Job> makeJob();
  const std::shared_ptr<Channel> &channel();

  const Members &members_;
  const std::uint64_t id_;
  Task task_;
  std::optional<NodeReduction> node_;
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<Channel> channel_;
  std::uint64_t persistentCount_ = 0;
};

namespace {

/// Ranks may start persistent requests in different orders, so each has a channel of its own.
struct Persistent {
  std::shared_ptr<Channel> channel;
  std::shared_ptr<Job> job;
};

std::mutex persistentMutex;
auto &persistents = *new std::unordered_map<MPI_Request, Persistent>;

} // namespace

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
  Problem &problem = task_.problem;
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
    problem.root = rootedBetweenGroups && call.root == MPI_ROOT ? Problem::rootHere : call.root;
    if (problem.root != (rootedBetweenGroups ? Problem::rootHere : members_.rank))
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

std::shared_ptr<Job> Team::makeJob() {
  if (!layout_) {
    const auto lineup = [&](int begin, int size) {
      return Lineup(std::span(members_.worldRanks).subspan(begin, size), placement.nodeOfRank);
    };
    layout_ = std::make_shared<Layout>(
        lineup(members_.groupBegin, members_.groupSize),
        members_.isInter() ? lineup(members_.peerBegin, members_.peerCount) : Lineup(),
        members_.rank);
  }
  return std::make_shared<Job>(task_, layout_);
}

const std::shared_ptr<Channel> &Team::channel() {
  if (!channel_)
    channel_ = std::make_shared<Channel>(id_, 0);
  return channel_;
}

void Team::finish(std::span<const Offer *const> offers) {
  if (node_ && node_->finish(task_, offers))
    return;
  const std::shared_ptr<Job> job = makeJob();
  submit(channel(), job);
  for (Patience patience(record::Need::Members, true); !job->isComplete();)
    patience.pause();
}

void Team::begin(const Reduction &call) {
  std::shared_ptr<Job> job = makeJob();
  job->makeRequest(call.mode, call.request);
  if (call.mode == Mode::Nonblocking)
    return submit(channel(), std::move(job));
  const std::scoped_lock lock(persistentMutex);
  persistents[*call.request] = {std::make_shared<Channel>(id_, ++persistentCount_), std::move(job)};
}

void startReductions(MPI_Comm world) { startEngine(world); }

void stopReductions() { stopEngine(); }

std::shared_ptr<Team> makeTeam(const Members &members, std::uint64_t id) {
  return std::make_shared<Team>(members, id);
}

bool prepareReduction(Team &team, const Reduction &call) { return team.prepare(call); }

Offer offerReduction(Team &team) { return team.offer(); }

void finishReduction(Team &team, std::span<const Offer *const> offers) { team.finish(offers); }

void beginReduction(Team &team, const Reduction &call) { team.begin(call); }

void startPersistentReduction(MPI_Request request) {
  std::unique_lock lock(persistentMutex);
  const auto found = persistents.find(request);
  if (found == persistents.end())
    return;
  const Persistent persistent = found->second;
  lock.unlock();
  submit(persistent.channel, persistent.job);
}

void freePersistentReduction(MPI_Request request) {
  const std::scoped_lock lock(persistentMutex);
  persistents.erase(request);
}

} // namespace mpilint
