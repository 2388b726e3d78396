// The three ways to reduce on a node, for tiny, short and long messages.

#include "runtime/reductions/NodeReduction.h"

namespace mpilint::reductions {
namespace {

/// Up to here, reading every contribution costs less than two more barriers.
constexpr std::int64_t wholeMatrixBytes = 64 * 1024;
constexpr std::int64_t cacheLine = 64;

/// A scan has a result for every rank, so these take half of each lane.
std::int64_t chunkCapacity(const ReductionShape &problem) {
  return problem.isScan() ? Lane::capacity / 2 : Lane::capacity;
}

} // namespace

NodeReduction::NodeReduction(std::uint64_t communicator, std::vector<int> localRanks, int rank)
    : communicator_(communicator), localRanks_(std::move(localRanks)), rank_(rank),
      rows_(localRanks_.size()), results_(localRanks_.size()) {}

NodeReduction::Method NodeReduction::methodFor(const Task &task) const {
  const ReductionShape &problem = task.problem;
  const std::int64_t bytes = task.bytes(task.all());
  if (bytes <= std::ssize(Offer{}.bytes))
    return Method::InSlots;
  if (bytes <= Lane::capacity &&
      (bytes * size() <= wholeMatrixBytes || problem.count <= problem.grain))
    return Method::Whole;
  const bool fits = task.bytes({0, problem.grain}) * size() <= chunkCapacity(problem);
  return fits ? Method::Split : Method::Messages;
}

Offer NodeReduction::offer(const Task &task) {
  method_ = methodFor(task);
  if (method_ == Method::InSlots) {
    task.operation.pack(task.input, task.all(), offer_.bytes.data());
    return offer_;
  }
  lane_ = method_ == Method::Messages ? nullptr : Lane::acquire(communicator_, meetings_);
  if (lane_ != nullptr && method_ == Method::Whole) {
    task.operation.pack(task.input, task.all(), lane_->data());
  } else if (lane_ != nullptr) {
    const ReductionShape &problem = task.problem;
    const std::int64_t line = std::max<std::int64_t>(1, cacheLine / problem.elementSize);
    const std::int64_t evenShare = (problem.count + size() * line - 1) / (size() * line) * line;
    shareLength_ = std::min(std::max(evenShare, problem.grain),
                            chunkCapacity(problem) / size() / problem.elementSize);
    showChunk(task, 0);
  }
  return Lane::offerOf(lane_);
}

bool NodeReduction::finish(const Task &task, std::span<const Offer *const> offers) {
  meetings_ += offers.empty() ? 0 : 1;
  if (method_ == Method::InSlots) {
    if (offers.empty())
      return false;
    std::ranges::transform(offers, rows_.begin(),
                           [](const Offer *offer) { return offer->bytes.data(); });
    // Reading our own slot would take its cache line back from a peer.
    rows_[rank_] = offer_.bytes.data();
    combineWhole(task);
    return true;
  }
  if (lane_ == nullptr)
    return false;
  const bool joined = lane_->join(offers, localRanks_);
  if (joined) {
    for (int rank = 0; rank < size(); ++rank)
      rows_[rank] = lane_->dataOf(rank);
    method_ == Method::Whole ? combineWhole(task) : combineSplit(task);
  }
  lane_->release();
  return joined;
}

void NodeReduction::combineWhole(const Task &task) {
  const Range wanted = task.wanted;
  if (wanted.empty())
    return;
  const Family family = task.problem.family;
  const std::span rows = std::span(rows_).first(family == Family::Scan     ? rank_ + 1
                                                : family == Family::Exscan ? rank_
                                                                           : size());
  if (wanted.begin != 0)
    for (const std::byte *&row : rows)
      row += task.bytes({0, wanted.begin});
  else if (task.operation.isDirect())
    rows_[rank_] = static_cast<const std::byte *>(task.input);
  if (task.operation.isDirect())
    return task.operation.fold(rows, wanted.size(), task.outputAt(wanted.begin));
  std::vector<std::byte> packed(task.bytes(wanted));
  task.operation.fold(rows, wanted.size(), packed.data());
  task.deliver(packed.data(), wanted);
}

Range NodeReduction::shareOf(const Task &task, std::int64_t chunkBegin, int rank) const {
  const std::int64_t begin = chunkBegin + rank * shareLength_;
  return Range{begin, begin + shareLength_} & task.all();
}

// A rank's own share of its lane takes the result, so it needs no copy of its contribution there.
// While the others read that result, it can already show the next chunk in the rest of the lane.
void NodeReduction::showChunk(const Task &task, std::int64_t begin) {
  const Range chunk = Range{begin, begin + size() * shareLength_} & task.all();
  const Range own = shareOf(task, begin, rank_);
  for (const Range part :
       {Range{chunk.begin, own.begin} & chunk, Range{own.end, chunk.end} & chunk})
    if (!part.empty())
      task.operation.pack(task.input, part, lane_->data() + task.bytes({begin, part.begin}));
}

void NodeReduction::foldShare(const Task &task, Range share) {
  const bool wantsAll = (share & task.wanted) == share;
  // In place, a scattered result may land on a part of the share that is still to be read.
  const bool toOutput = wantsAll && task.operation.isDirect() &&
                        (task.input != task.output || task.wanted.begin == 0);
  std::byte *const result = toOutput ? task.outputAt(share.begin) : lane_->scratch();
  task.operation.fold(rows_, share.size(), result);
  if (!wantsAll || task.problem.family == Family::Allreduce)
    std::memcpy(lane_->data() + rank_ * task.bytes({0, shareLength_}), result, task.bytes(share));
  if (!toOutput)
    task.deliver(result, share);
}

// The results for all ranks fill the second half of the lane.
void NodeReduction::scanShare(const Task &task, Range share) {
  const std::int64_t shareBytes = task.bytes({0, shareLength_});
  std::byte *const prefixes = lane_->scratch() + size() * shareBytes;
  for (int rank = 0; rank < size(); ++rank)
    results_[rank] = prefixes + rank * shareBytes;
  task.operation.scan(rows_, share.size(), results_, task.problem.family == Family::Exscan);
  const int first = task.problem.family == Family::Exscan ? 1 : 0;
  for (const Range ranks : {Range{first, rank_}, Range{rank_ + 1, size()}})
    if (ranks.size() > 0)
      std::memcpy(lane_->data() + (size() + ranks.begin) * shareBytes, results_[ranks.begin],
                  (ranks.size() - 1) * shareBytes + task.bytes(share));
  task.deliver(results_[rank_], share);
}

void NodeReduction::combineSplit(const Task &task) {
  const std::int64_t shareBytes = task.bytes({0, shareLength_});
  for (const std::byte *&row : rows_)
    row += rank_ * shareBytes;
  const bool scans = task.problem.isScan();

  for (std::int64_t begin = 0; begin < task.problem.count; begin += size() * shareLength_) {
    if (begin != 0) {
      showChunk(task, begin);
      lane_->barrier();
    }
    if (const Range own = shareOf(task, begin, rank_); !own.empty()) {
      if (task.operation.isDirect()) {
        rows_[rank_] = static_cast<const std::byte *>(task.input) + task.bytes({0, own.begin});
      } else {
        task.operation.pack(task.input, own, lane_->scratch());
        rows_[rank_] = lane_->scratch();
      }
      scans ? scanShare(task, own) : foldShare(task, own);
    }
    lane_->barrier();
    for (int turn = 1; turn < size(); ++turn) {
      const int rank = (rank_ + turn) % size();
      const std::int64_t place = (scans ? size() + rank_ : rank) * shareBytes;
      task.deliver(lane_->dataOf(rank) + place, shareOf(task, begin, rank));
    }
  }
}

} // namespace mpilint::reductions
