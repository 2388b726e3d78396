#include "tools/diff/Survey.h"

#include <unordered_map>

namespace mpilint::diff {
namespace {

/// A timer that has not been started yet is equal in any two runs.
bool isBlank(const Event &event) {
  return event.bytes == event.extraBytes &&
         std::ranges::all_of(event.data(), [](std::byte byte) { return byte == std::byte{}; });
}

class Survey {
public:
  Survey(const Runs &runs, int rank) : ignores_(runs[0].ignores), rank_(rank) {}

  void add(const Event &first, const Event &second) {
    if (haveEqualData(first, second))
      addEqual(first);
    else if (!ignores_ || !ignores_(first.path))
      addDifferent({{first, second}, first.time});
  }

  DifferingPlaces places;

private:
  /// A collective has an event for each direction.
  struct Counts {
    std::uint64_t equal = 0;
    std::uint64_t different = 0;
  };
  Counts &countsOf(const Event &event) { return counts_[event.path][event.isIncoming()]; }

  void addEqual(const Event &event) {
    if (isBlank(event))
      return;
    ++countsOf(event).equal;
    while (!event.isIncoming() && !awaitingEqual_.empty() &&
           awaitingEqual_.begin()->first <= event.bytes)
      awaitingEqual_.extract(awaitingEqual_.begin()).mapped()->sentEqualAfter = true;
  }

  void addDifferent(const EventPair &pair) {
    const Event &event = pair.any();
    Counts &counts = countsOf(event);
    const auto [entry, isNew] = places.try_emplace(event.path);
    DifferingPlace &place = entry->second;
    if (isNew) {
      place = {.rank = rank_, .first = pair, .wasEqual = counts.equal != 0};
      awaitingEqual_.emplace(event.bytes, &place);
    }
    place.times = std::max(place.times, ++counts.different);
    place.sendsArrays |= !event.isIncoming() && event.bytes > std::int64_t{mostExtraBytes};
  }

  const std::function<bool(PathId)> &ignores_;
  const int rank_;
  std::unordered_map<PathId, std::array<Counts, 2>> counts_;
  std::multimap<std::int64_t, DifferingPlace *> awaitingEqual_; ///< By their bytes.
};

} // namespace

DifferingPlaces surveyRank(const Runs &runs, int rank, std::uint64_t end) {
  Survey survey(runs, rank);
  const std::optional<EventPair> otherCalls =
      compareRank(alsoIgnoring(runs, [](PathId) { return true; }), rank,
                  [&](const Event &first, const Event &second) {
                    if (first.kind != EventKind::Arrival && first.index < end)
                      survey.add(first, second);
                  })
          .difference;
  // From there on, events were paired that have nothing to do with each other.
  return otherCalls && otherCalls->index() < end ? surveyRank(runs, rank, otherCalls->index())
                                                 : std::move(survey.places);
}

} // namespace mpilint::diff
