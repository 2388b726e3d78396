#include "runtime/snapshot/Snapshot.h"

#include <functional>

namespace mpilint::snapshot {
namespace {

template <class Element, class Key, class Projection>
const Element *findSorted(const std::vector<Element> &elements, Key key, Projection projection) {
  const auto found = std::ranges::lower_bound(elements, key, {}, projection);
  return found != elements.end() && std::invoke(projection, *found) == key ? &*found : nullptr;
}

const HistoryEntry *findIn(const History &history, CommunicatorId communicator,
                           std::uint64_t number) {
  for (auto entry = history.rbegin(); entry != history.rend(); ++entry)
    if (entry->call.communicator == communicator && entry->call.number == number)
      return &*entry;
  return nullptr;
}

} // namespace

Module scriptFunction(std::string_view text) {
  const std::size_t end = text.find('\n');
  const std::string_view name = text.substr(0, end);
  return {std::string(end != text.npos ? text.substr(end + 1) : ""), 0,
          std::string(name.empty() ? "?" : name)};
}

const CollectiveCall *ThreadSnapshot::collective() const {
  if (!inCall() || current.communicator == 0)
    return nullptr;
  const HistoryEntry *entry = findIn(*history, current.communicator, current.number);
  return entry != nullptr ? &entry->call : nullptr;
}

std::vector<int> CommunicatorSnapshot::allMembers() const {
  std::vector<int> all = *members;
  all.insert(all.end(), remoteMembers->begin(), remoteMembers->end());
  return all;
}

std::optional<std::uint64_t> RankSnapshot::started(CommunicatorId communicator) const {
  if (const Progress *found = findSorted(progress, communicator, &Progress::communicator))
    return found->started;
  std::optional<std::uint64_t> last;
  for (const ThreadSnapshot &thread : threads)
    for (const HistoryEntry &entry : *thread.history)
      if (entry.call.communicator == communicator)
        last = std::max(last.value_or(0), entry.call.number);
  return last;
}

std::span<const TrafficRecord> RankSnapshot::trafficWith(int peer) const {
  return std::ranges::equal_range(traffic, peer, {},
                                  [](const auto &counts) { return counts.key.peer; });
}

RankSnapshot::Found RankSnapshot::find(CommunicatorId communicator, std::uint64_t number) const {
  for (const ThreadSnapshot &thread : threads)
    if (const HistoryEntry *entry = findIn(*thread.history, communicator, number))
      return {&thread, entry};
  return {};
}

RaisedIncident raisedBy(int rank, const IncidentRecord &incident, bool fatal) {
  return {
      {incident.kind, incident.communicator, incident.number, std::string(incident.text.view())},
      fatal,
      rank,
      incident.thread};
}

const RankSnapshot *Snapshot::rank(int worldRank) const {
  if (static_cast<std::size_t>(worldRank) < ranks.size() && ranks[worldRank].rank == worldRank)
    return &ranks[worldRank];
  return findSorted(ranks, worldRank, &RankSnapshot::rank);
}

const ThreadSnapshot *Snapshot::threadOf(const RaisedIncident &raised) const {
  if (const RankSnapshot *known = rank(raised.rank))
    for (const ThreadSnapshot &thread : known->threads)
      if (thread.index == raised.thread)
        return &thread;
  return nullptr;
}

const CommunicatorSnapshot *Snapshot::communicator(CommunicatorId id) const {
  const auto found = communicators.find(id);
  return found == communicators.end() ? nullptr : &found->second;
}

void Snapshot::takeExitsAsFinal() {
  for (RankSnapshot &rank : ranks)
    if (rank.exiting)
      rank.state = RankState::Exited;
}

} // namespace mpilint::snapshot
