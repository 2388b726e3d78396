#include "tools/diff/Alignment.h"

#include <list>
#include <map>

namespace mpilint::diff {
namespace {

/// How far a run may be ahead of the other within a channel. It bounds the memory.
constexpr std::size_t mostUnpaired = 1 << 17;

/// How many events later a receive may complete than one that was posted after it.
constexpr std::uint64_t longestOvertaking = 4096;

using Channel = std::tuple<EventKind, std::uint64_t, std::int32_t, std::int32_t>;

bool haveEqualCalls(const Event &first, const Event &second) {
  return callInfo(first.call).base == callInfo(second.call).base && first.peer == second.peer &&
         first.tag == second.tag;
}

class Aligner {
public:
  Aligner(const Runs &runs, int rank, std::function<void(const Event &, const Event &)> visit)
      : logs_{runs[0].open(rank), runs[1].open(rank)}, visit_(std::move(visit)),
        isRestart_(runs[0].start.has_value()), ignores_(runs[0].ignores) {}

  RankComparison run() && {
    std::array<bool, 2> hasMore{true, true};
    std::array<Event, 2> events;
    while ((hasMore[0] || hasMore[1]) && unpairedCount_ < mostUnpaired && !isSettled(hasMore)) {
      for (const int side : {0, 1})
        hasMore[side] = hasMore[side] && nextCall(side, events[side]);
      if (hasMore[0]) {
        time_ = events[0].time;
        ++result_.compared;
        result_.unread += events[0].isUnread;
      }
      if (hasMore[0] && hasMore[1] && unpairedCount_ == 0 &&
          channelOf(events[0]) == channelOf(events[1]))
        pair(events[0], events[1]);
      else
        for (const int side : {0, 1})
          if (hasMore[side])
            add(unpaired_, unpairedCount_, side, events[side]);
      // Both have made the same calls, so what is left over is from probes that were repeated.
      if ((unpairedCount_ == 0 && events[0].kind == EventKind::Input) ||
          arrivalCount_ >= mostUnpaired) {
        arrivals_.clear();
        arrivalCount_ = 0;
      }
    }
    addUnpaired(hasMore);
    for (const auto &[data, pair] : otherData_)
      consider(pair);
    return std::move(result_);
  }

private:
  struct Unpaired {
    Event event;
    int side;
    std::int64_t time;
  };
  using Queues = std::map<Channel, std::list<Unpaired>>;

  /// Whether nothing that is still to be read could be an earlier difference.
  bool isSettled(std::array<bool, 2> hasMore) const {
    if (unpairedCount_ != 0)
      return false;
    if (!hasMore[0] || !hasMore[1])
      return true;
    return otherData_.empty() ? result_.difference.has_value()
                              : result_.compared > otherDataSince_ + longestOvertaking;
  }

  Channel channelOf(const Event &event) const {
    if (event.kind == EventKind::Arrival)
      return {event.kind, static_cast<std::uint64_t>(event.call), 0, 0};
    // An ID tells how many collectives came before, which a restart changes.
    const std::uint64_t communicator = isRestart_ ? event.group : event.communicator;
    if (event.kind == EventKind::Output && !isRestart_)
      return {event.kind, communicator, static_cast<std::int32_t>(event.number), 0};
    if (event.isCollective())
      return {event.kind, communicator, 0, 0};
    return {event.kind, communicator, event.peer, event.tag};
  }

  bool nextCall(int side, Event &event) {
    while (logs_[side].next(event)) {
      if (event.kind != EventKind::Arrival)
        return true;
      if (arrivalCount_ < mostUnpaired)
        add(arrivals_, arrivalCount_, side, event);
    }
    return false;
  }

  void add(Queues &queues, std::size_t &count, int side, const Event &event) {
    const auto queue = queues.try_emplace(channelOf(event)).first;
    std::list<Unpaired> &waiting = queue->second;
    if (waiting.empty() || waiting.front().side == side) {
      waiting.push_back({event, side, time_});
      ++count;
      return;
    }
    const Event &other = waiting.front().event;
    side == 0 ? pair(event, other) : pair(other, event);
    waiting.pop_front();
    --count;
    if (waiting.empty())
      queues.erase(queue);
  }

  void pair(const Event &first, const Event &second) {
    if (visit_)
      visit_(first, second);
    if (first.kind == EventKind::Arrival)
      result_.otherArrivals += haveEqualChoice(first, second) ? 0 : 1;
    else if (haveEqualCalls(first, second) && haveEqualData(first, second))
      return;
    else if (haveEqualCalls(first, second) && ignores_ && ignores_(first.path))
      ++result_.ignored;
    else if (first.kind == EventKind::Receive)
      addOtherData({{first, second}, first.time});
    else
      consider({{first, second}, first.time});
  }

  /// Receives from one peer with one tag may complete in any order, so these differ only if the
  /// other run does not receive the same data soon after.
  void addOtherData(const EventPair &pair) {
    if (otherData_.empty())
      otherDataSince_ = result_.compared;
    for (const int side : {0, 1}) {
      const Event &event = *pair.sides[side];
      if (const auto other = otherData_.find({channelOf(event), event.digest, 1 - side});
          other != otherData_.end())
        otherData_.erase(other);
      else if (otherData_.size() < mostUnpaired)
        otherData_.insert({{channelOf(event), event.digest, side}, pair});
    }
  }

  void consider(const EventPair &pair) {
    // A call that only one run makes is why the next ones are paired wrongly.
    const auto order = [](const EventPair &of) { return std::pair(of.index(), !of.callsDiffer()); };
    if (!result_.difference || order(pair) < order(*result_.difference))
      result_.difference = pair;
  }

  /// An event is missing from a run only if that run's log goes on, or ends where the run did.
  void addUnpaired(std::array<bool, 2> hasMore) {
    std::array<bool, 2> isCut{};
    for (const int side : {0, 1}) {
      isCut[side] = !hasMore[side] && !logs_[side].whyCut().empty();
      if (isCut[side])
        result_.whyCut = logs_[side].whyCut();
    }
    for (const auto &[channel, waiting] : unpaired_) {
      const Unpaired &oldest = waiting.front();
      EventPair pair{{}, oldest.time};
      pair.sides[oldest.side] = oldest.event;
      if (!isCut[1 - oldest.side])
        consider(pair);
    }
  }

  std::array<Log, 2> logs_;
  const std::function<void(const Event &, const Event &)> visit_;
  const bool isRestart_;
  const std::function<bool(PathId)> &ignores_;
  Queues unpaired_;
  Queues arrivals_;
  std::multimap<std::tuple<Channel, std::uint64_t, int>, EventPair> otherData_;
  std::uint64_t otherDataSince_ = 0;
  std::size_t unpairedCount_ = 0;
  std::size_t arrivalCount_ = 0;
  std::int64_t time_ = 0;
  RankComparison result_;
};

} // namespace

std::uint64_t EventPair::index() const {
  return std::min(any().index, sides[1] ? sides[1]->index : UINT64_MAX);
}

bool EventPair::callsDiffer() const {
  return !sides[0] || !sides[1] || !haveEqualCalls(*sides[0], *sides[1]);
}

bool haveEqualData(const Event &first, const Event &second) {
  return first.bytes == second.bytes && first.digest == second.digest;
}

bool haveEqualChoice(const Event &first, const Event &second) {
  return first.peer == second.peer && first.tag == second.tag && first.number == second.number;
}

RankComparison compareRank(const Runs &runs, int rank,
                           const std::function<void(const Event &, const Event &)> &visit) {
  return Aligner(runs, rank, visit).run();
}

std::vector<RankComparison> compareRanks(const Runs &runs) {
  std::vector<RankComparison> ranks;
  for (int rank = 0; rank < runs[0].ranks(); ++rank)
    ranks.push_back(compareRank(runs, rank));
  return ranks;
}

bool anyDiffers(const std::vector<RankComparison> &ranks) {
  return std::ranges::any_of(ranks, [](const auto &rank) { return rank.difference.has_value(); });
}

Runs alsoIgnoring(const Runs &runs, std::function<bool(PathId)> more) {
  Runs copy = runs;
  copy[0].ignores = [&known = runs[0].ignores, more = std::move(more)](PathId path) {
    return more(path) || (known && known(path));
  };
  return copy;
}

} // namespace mpilint::diff
