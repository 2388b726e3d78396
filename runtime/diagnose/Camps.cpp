// Groups ranks by the call path that they were on at one collective, or instead of it.
#include "runtime/diagnose/Camps.h"

#include <algorithm>

namespace mpilint {
namespace {

/// Each costs a search of the site tables, and a job may have thousands of communicators.
constexpr std::size_t mostMeetings = 256;

class CampBuilder {
public:
  explicit CampBuilder(Scene &scene) : scene_(scene) {}

  void addArrival(int rank, std::size_t party, PathId path, const Trail *trail) {
    const auto [entry, added] = index_.try_emplace({party, true, path}, camps_.size());
    if (added) {
      camps_.push_back({{}, &scene_.stackAt({0, path}), {}});
      if (const auto raw = scene_.snapshot.paths.find(path); raw != scene_.snapshot.paths.end())
        camps_.back().side.steps = stepsOf(raw->second, scene_.siteTables());
    }
    join(camps_[entry->second], rank, trail);
  }

  void addAbsent(int rank, std::size_t party, const ThreadSnapshot &thread) {
    const Stack *stack = &scene_.stackOf(thread);
    const auto [entry, added] =
        index_.try_emplace({party, false, reinterpret_cast<std::uintptr_t>(stack)}, camps_.size());
    if (added) {
      const Side side{stepsOf({thread.frames, 0}, scene_.siteTables())};
      const bool inMpi = thread.inCall() || thread.need == record::Need::Polling;
      camps_.push_back({{}, stack, side, false, inMpi});
    }
    join(camps_[entry->second], rank, thread.trail.get());
  }

  std::vector<Camp> finish() {
    std::ranges::stable_sort(
        camps_, {}, [](const Camp &camp) { return std::pair(!camp.arrived, camp.ranks.size()); });
    return std::move(camps_);
  }

private:
  static void join(Camp &camp, int rank, const Trail *trail) {
    camp.ranks.add(rank);
    if (camp.side.trail == nullptr)
      camp.side.trail = trail;
  }

  Scene &scene_;
  std::map<std::tuple<std::size_t, bool, std::uint64_t>, std::size_t> index_;
  std::vector<Camp> camps_;
};

/// The thread that would have made the collective: the one that made the one before.
const ThreadSnapshot *expectedThread(const RankSnapshot &rank, const Meeting &meeting) {
  if (const RankSnapshot::Found previous = rank.find(meeting.communicator, meeting.number - 1))
    return previous.thread;
  return rank.threads.empty() ? nullptr : &rank.threads.front();
}

std::map<int, std::size_t> partyOfRank(const std::vector<Party> &parties) {
  std::map<int, std::size_t> partyOf;
  for (std::size_t party = 0; party < parties.size(); ++party)
    for (const RankSet::Range &range : parties[party].ranks.ranges())
      for (int rank = range.first; rank <= range.last; ++rank)
        partyOf.emplace_hint(partyOf.end(), rank, party);
  return partyOf;
}

/// The incident's collective, or else one in which a party waits.
Meeting findCollective(const Snapshot &snapshot, const Incident &incident,
                       const std::vector<Party> &parties) {
  if (incident.communicator != 0 && incident.number != 0)
    return {incident.communicator, incident.number};
  for (const Party &party : parties)
    if (const RankSnapshot *rank =
            party.ranks.empty() ? nullptr : snapshot.rank(party.ranks.front()))
      for (const ThreadSnapshot &thread : rank->threads)
        if (const CollectiveCall *call = thread.collective(); call && call->call != Call::Finalize)
          return {call->communicator, call->number};
  return {};
}

} // namespace

Meeting meetingAtFault(Scene &scene, const Incident &incident, const std::vector<Party> &parties) {
  const Snapshot &snapshot = scene.snapshot;
  Meeting meeting = incident.kind == IncidentKind::FreeOrder
                        ? Meeting{}
                        : findCollective(snapshot, incident, parties);
  std::map<int, std::size_t> partyOf = partyOfRank(parties);
  if (const CommunicatorSnapshot *communicator = snapshot.communicator(meeting.communicator)) {
    std::map<int, std::size_t> members;
    for (const int member : communicator->allMembers())
      members[member] = partyOf.try_emplace(member, parties.size()).first->second;
    partyOf = std::move(members);
  }

  CampBuilder camps(scene);
  for (const auto &[worldRank, party] : partyOf) {
    const RankSnapshot *rank = snapshot.rank(worldRank);
    if (rank == nullptr)
      continue;
    if (const RankSnapshot::Found found = rank->find(meeting.communicator, meeting.number))
      camps.addArrival(worldRank, party, found.entry->call.path, found.thread->trail.get());
    else if (const ThreadSnapshot *thread = expectedThread(*rank, meeting))
      camps.addAbsent(worldRank, party, *thread);
  }
  meeting.camps = camps.finish();
  return meeting;
}

std::vector<Meeting> savedMeetings(Scene &scene) {
  std::map<std::pair<CommunicatorId, std::uint64_t>, std::pair<bool, CampBuilder>> builders;
  for (const RankSnapshot &rank : scene.snapshot.ranks) {
    for (const PartingSnapshot &parting : rank.partings) {
      const std::pair key(parting.communicator, parting.number);
      if (parting.number != 0 && (builders.size() < mostMeetings || builders.contains(key)))
        builders.try_emplace(key, parting.rooted, scene)
            .first->second.second.addArrival(rank.rank, 0, parting.path, parting.trail.get());
    }
  }
  std::vector<Meeting> meetings;
  for (auto &[key, builder] : builders)
    if (std::vector<Camp> camps = builder.second.finish(); camps.size() > 1)
      meetings.push_back({key.first, key.second, builder.first, std::move(camps)});
  return meetings;
}

} // namespace mpilint
