#include "tools/diff/Lead.h"

#include "tools/diff/Values.h"
#include "tools/support/Failure.h"

#include <set>

namespace mpilint::diff {
namespace {

/// The places that look like timings, each as the rank on which it differed first saw it.
DifferingPlaces findIsolatedPlaces(const Runs &runs) {
  DifferingPlaces earliest;
  std::set<PathId> withArrays;
  for (int rank = 0; rank < runs[0].ranks(); ++rank) {
    for (const auto &[path, place] : surveyRank(runs, rank)) {
      if (place.sendsArrays)
        withArrays.insert(path);
      if (DifferingPlace &kept = earliest.try_emplace(path, place).first->second;
          place.first.time < kept.first.time)
        kept = place;
    }
  }
  std::erase_if(earliest, [&](const auto &entry) {
    const auto &[path, place] = entry;
    return place.wasEqual || differByRounding(place.first) || withArrays.contains(path) ||
           place.first.any().isResultOfReduction();
  });
  return earliest;
}

/// Nothing if the runs are equal at all other places.
std::optional<Origin> findOriginPast(const Runs &runs, const DifferingPlaces &places) {
  const Runs rest = alsoIgnoring(runs, [&](PathId path) { return places.contains(path); });
  const std::vector<RankComparison> ranks = compareRanks(rest);
  return anyDiffers(ranks) ? std::optional(findOrigin(rest, ranks)) : std::nullopt;
}

/// Whether the calls between the two, which are of one rank, speak against `place` as the cause.
bool isCleared(const DifferingPlace &place, const Origin &origin) {
  const bool callsDiffer = origin.difference.callsDiffer();
  // The rank's own state has no part in what it receives.
  if (!callsDiffer && origin.difference.any().isIncoming())
    return true;
  if (!callsDiffer && origin.lastEqualThere)
    return origin.lastEqualThere->index > place.first.index();
  return differByRounding(origin.difference) || (place.times == 1 && place.sentEqualAfter);
}

bool isOfKind(const DifferingPlace &place, EventKind kind) {
  return place.first.any().kind == kind;
}

/// Earliest first. A receive is left out, since it only echoes its send.
template <class Wanted>
std::vector<DifferingPlace> listPlaces(const DifferingPlaces &places, Wanted wanted) {
  std::vector<DifferingPlace> list;
  for (const auto &[path, place] : places)
    if (!isOfKind(place, EventKind::Receive) && wanted(place))
      list.push_back(place);
  std::ranges::stable_sort(list, {}, [](const DifferingPlace &place) { return place.first.time; });
  return list;
}

Lead findLeadPast(const Runs &runs, DifferingPlaces isolated, const Origin &first) {
  const std::optional<Origin> lasting = findOriginPast(runs, isolated);
  if (!lasting) {
    isolated.erase(first.difference.any().path);
    return {.origin = first, .others = listPlaces(isolated, [](const auto &) { return true; })};
  }

  Lead lead{*lasting};
  const std::size_t before = isolated.size();
  for (const auto &[path, place] : surveyRank(runs, lasting->rank, lasting->difference.index()))
    if (!isCleared(place, *lasting))
      isolated.erase(path);
  if (isolated.size() != before)
    lead = {.origin = findOriginPast(runs, isolated).value_or(first), .lasting = lasting};

  const EventPair &difference = lead.origin.difference;
  lead.passedOver = listPlaces(
      isolated, [&](const DifferingPlace &place) { return place.first.time < difference.time; });
  // A message may have been passed over only where it was sent.
  if (difference.any().kind == EventKind::Receive && !difference.callsDiffer() &&
      std::ranges::any_of(lead.passedOver,
                          [](const auto &place) { return isOfKind(place, EventKind::Send); }))
    return {first};
  return lead;
}

} // namespace

Lead findLead(const Runs &runs, const std::vector<RankComparison> &ranks) {
  const Origin first = findOrigin(runs, ranks);
  try {
    DifferingPlaces isolated = findIsolatedPlaces(runs);
    if (isolated.contains(first.difference.any().path) && !first.difference.callsDiffer())
      return findLeadPast(runs, std::move(isolated), first);
  } catch (const Failure &) {
    // A log is cut or damaged further on, which leaves the first difference as it is.
  }
  return {first};
}

} // namespace mpilint::diff
