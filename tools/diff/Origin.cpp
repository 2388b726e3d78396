#include "tools/diff/Origin.h"

#include "tools/support/Failure.h"

#include <map>
#include <set>

namespace mpilint::diff {
namespace {

bool isOfCollective(const Event &event, EventKind kind, const Event &collective) {
  return event.kind == kind && event.communicator == collective.communicator &&
         event.number == collective.number;
}

std::optional<Event> findInput(const Run &run, int rank, const Event &output) {
  Log log = run.open(rank);
  for (Event event; log.next(event);)
    if (isOfCollective(event, EventKind::Input, output))
      return event;
  return std::nullopt;
}

[[noreturn]] void failAsCut(int rank, const RankComparison &other) {
  throw Failure("rank {} receives other data in the two runs, but nothing tells why: {}", rank,
                other.whyCut);
}

/// A rank that differed before it gave this one the data that differs.
std::optional<int> findSource(const Runs &runs, const std::vector<RankComparison> &ranks,
                              int rank) {
  const EventPair &difference = *ranks[rank].difference;
  const Event &event = difference.any();
  if (!event.isIncoming() || difference.callsDiffer())
    return std::nullopt;
  if (event.kind == EventKind::Receive) {
    if (event.peer < 0 || event.peer >= std::ssize(ranks))
      return std::nullopt;
    if (!ranks[event.peer].difference && !ranks[event.peer].whyCut.empty())
      failAsCut(rank, ranks[event.peer]);
    return ranks[event.peer].difference ? std::optional(event.peer) : std::nullopt;
  }
  const RankComparison *cut = nullptr;
  for (int other = 0; other < std::ssize(ranks); ++other) {
    const RankComparison &theirs = ranks[other];
    if (theirs.difference ? isOfCollective(theirs.difference->any(), EventKind::Output, event)
                          : theirs.whyCut.empty())
      continue;
    const std::optional<Event> input = findInput(runs[0], other, event);
    if (theirs.difference && input && theirs.difference->index() <= input->index)
      return other;
    if (!theirs.difference && (!input || input->index + 1 >= theirs.compared))
      cut = &theirs;
  }
  if (cut != nullptr)
    failAsCut(rank, *cut);
  return std::nullopt;
}

/// Of the calls at which the library chose otherwise, the one that was harmless least often.
std::optional<OtherArrival> findArrival(const Runs &runs, int rank, const EventPair &difference) {
  struct Place {
    OtherArrival first; ///< Since the place of the difference last gave equal data.
    bool isRecent = false;
  };
  std::map<PathId, Place> places;
  const Event &differing = difference.any();
  compareRank(runs, rank, [&](const Event &first, const Event &second) {
    if (first.kind == EventKind::Arrival) {
      if (first.index > differing.index || haveEqualChoice(first, second))
        return;
      if (Place &place = places[first.path]; !std::exchange(place.isRecent, true))
        place.first.sides = {first, second};
    } else if (first.index < differing.index && first.path == differing.path &&
               first.kind == differing.kind) {
      for (auto &[path, place] : places)
        place.first.harmlessTimes += std::exchange(place.isRecent, false) ? 1 : 0;
    }
  });
  const auto likeliest = std::ranges::min_element(places, {}, [](const auto &entry) {
    const Place &place = entry.second;
    return std::tuple(place.first.harmlessTimes, !place.isRecent, ~place.first.sides[0].index);
  });
  return likeliest != places.end() ? std::optional(likeliest->second.first) : std::nullopt;
}

void addSurroundings(const Runs &runs, Origin &origin) {
  const Event &differing = origin.difference.any();
  for (const int side : {0, 1}) {
    const std::optional<Event> &own = origin.difference.sides[side];
    Log log = runs[side].open(origin.rank);
    for (Event event; !origin.instead[side] && log.next(event);) {
      if (event.kind == EventKind::Arrival)
        continue;
      // A call that only one run makes comes before the other's next call in that channel.
      if (event.index == (origin.difference.callsDiffer() ? origin.difference.index() : own->index))
        origin.instead[side] = event;
      else if (side == 0)
        origin.previous = event;
      if (side != 0 || origin.instead[side])
        continue;
      if (event.path == differing.path && event.kind == differing.kind)
        origin.lastEqualThere = event;
      if (differing.kind == EventKind::Output && isOfCollective(event, EventKind::Input, differing))
        origin.input = event;
    }
    if (side == 0)
      origin.label = log.label();
  }
}

} // namespace

Origin findOrigin(const Runs &runs, const std::vector<RankComparison> &ranks) {
  // The clocks of different nodes differ a little, so they only choose where the search begins.
  const auto earliest = std::ranges::min_element(ranks, {}, [](const RankComparison &rank) {
    return rank.difference ? rank.difference->time : INT64_MAX;
  });
  int rank = static_cast<int>(earliest - ranks.begin());
  for (std::set<int> seen{rank};;) {
    const int source = findSource(runs, ranks, rank).value_or(rank);
    if (!seen.insert(source).second)
      break;
    rank = source;
  }

  Origin origin{rank, *ranks[rank].difference};
  addSurroundings(runs, origin);
  if (ranks[rank].otherArrivals != 0)
    origin.arrival = findArrival(runs, rank, origin.difference);
  return origin;
}

} // namespace mpilint::diff
