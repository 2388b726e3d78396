// Groups ranks by the call path that they were on at one collective, or instead of it.
#include "tools/diagnosis/PathGroups.h"

#include <algorithm>

namespace mpilint::diagnosis {
namespace {

/// Each costs a search of the site tables, and a job may have thousands of communicators.
constexpr std::size_t mostMeetings = 256;

class PathGroupBuilder {
public:
  explicit PathGroupBuilder(SymbolizedSnapshot &places) : places_(places) {}

  void addArrival(int rank, std::size_t party, PathId path, const Trail *trail,
                  const ThreadSnapshot *thread = nullptr) {
    const Stack *&stack = stacks_[path];
    if (stack == nullptr)
      stack = &places_.stackAt({0, path});
    const auto raw = places_.snapshot.paths.find(path);
    const bool hasFrames = raw != places_.snapshot.paths.end() && !raw->second.frames.empty();
    // Unwinding tells apart the copies that the optimiser has made of one call.
    const auto [entry, added] = index_.try_emplace(
        {party, true, hasFrames ? path : reinterpret_cast<std::uintptr_t>(stack)}, groups_.size());
    if (added) {
      groups_.push_back({{}, stack, {}});
      if (hasFrames)
        groups_.back().side.steps = framesOf(raw->second, places_.siteTables());
    }
    join(groups_[entry->second], rank, trail, thread);
  }

  void addAbsent(int rank, std::size_t party, const ThreadSnapshot &thread) {
    const Stack *stack = &places_.stackOf(thread);
    const auto [entry, added] =
        index_.try_emplace({party, false, reinterpret_cast<std::uintptr_t>(stack)}, groups_.size());
    if (added) {
      RankPath side{framesOf({thread.frames, 0}, places_.siteTables())};
      const bool inMpi = thread.inCall() || thread.need == Need::Polling;
      side.standing = !inMpi || places_.snapshot.rank(rank)->state != RankState::Running
                          ? Standing::Elsewhere
                      : thread.collective() != nullptr ? Standing::InCollective
                                                       : Standing::Blocked;
      groups_.push_back({{}, stack, side, false, inMpi});
    }
    join(groups_[entry->second], rank, thread.trail.get(), &thread);
  }

  std::vector<PathGroup> finish() {
    std::ranges::stable_sort(groups_, {}, [](const PathGroup &group) {
      return std::pair(!group.arrived, group.ranks.size());
    });
    return std::move(groups_);
  }

private:
  static void join(PathGroup &group, int rank, const Trail *trail, const ThreadSnapshot *thread) {
    constexpr std::size_t mostSamples = 64;
    group.ranks.add(rank);
    if (group.samples.size() < mostSamples)
      group.samples.push_back({rank, trail, thread});
    if (group.side.trail == nullptr)
      group.side.trail = trail;
  }

  SymbolizedSnapshot &places_;
  std::map<std::tuple<std::size_t, bool, std::uint64_t>, std::size_t> index_;
  std::map<PathId, const Stack *> stacks_;
  std::vector<PathGroup> groups_;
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

std::array<const StackFrame *, 2> forkOf(const Stack &a, const Stack &b) {
  const auto [inA, inB] = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  if (inA == a.rend() || inB == b.rend() || (inA == a.rbegin() && inA->function != inB->function))
    return {};
  return {&*inA, &*inB};
}

bool areTwoLinesOfOneFunction(const Stack &a, const Stack &b) {
  const auto [inA, inB] = forkOf(a, b);
  return inA != nullptr && inA->function == inB->function && a.size() == b.size();
}

Meeting meetingAtFault(SymbolizedSnapshot &places, const Incident &incident,
                       const std::vector<Party> &parties) {
  const Snapshot &snapshot = places.snapshot;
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

  PathGroupBuilder groups(places);
  for (const auto &[worldRank, party] : partyOf) {
    const RankSnapshot *rank = snapshot.rank(worldRank);
    if (rank == nullptr)
      continue;
    if (const RankSnapshot::Found found = rank->find(meeting.communicator, meeting.number))
      groups.addArrival(worldRank, party, found.entry->call.path, found.thread->trail.get(),
                        found.thread);
    else if (const ThreadSnapshot *thread = expectedThread(*rank, meeting))
      groups.addAbsent(worldRank, party, *thread);
  }
  meeting.groups = groups.finish();
  return meeting;
}

std::vector<Meeting> savedMeetings(SymbolizedSnapshot &places) {
  struct Saved {
    PathGroupBuilder groups;
    bool rooted = false;
    std::optional<Sequel> sequel{};
    std::uint64_t rejoinedAt = 0;
  };
  std::map<std::pair<CommunicatorId, std::uint64_t>, Saved> all;
  const auto add = [&](int rank, const auto &parting, const Trail *trail) -> Saved * {
    const std::pair key(parting.communicator, parting.number);
    if (parting.number == 0 || (all.size() >= mostMeetings && !all.contains(key)))
      return nullptr;
    Saved &saved =
        all.try_emplace(key, Saved{PathGroupBuilder(places), parting.rooted != 0}).first->second;
    saved.groups.addArrival(rank, 0, parting.path, trail);
    return &saved;
  };
  for (const RankSnapshot &rank : places.snapshot.ranks) {
    for (const PartingSnapshot &parting : rank.partings)
      add(rank.rank, parting, parting.trail.get());
    for (const UnwoundParting &parting : rank.unwoundPartings) {
      Saved *saved = add(rank.rank, parting, nullptr);
      if (saved == nullptr)
        continue;
      if (!saved->sequel) {
        saved->sequel = {.rejoined = parting.rejoinedAt != 0};
        saved->rejoinedAt = parting.rejoinedAt;
      }
      saved->sequel->cameLate |= parting.cameLate != 0;
      saved->sequel->followed |= parting.followed != 0;
      saved->sequel->rejoined &= parting.rejoinedAt == saved->rejoinedAt;
    }
  }
  std::vector<Meeting> meetings;
  for (auto &[key, saved] : all)
    if (std::vector<PathGroup> groups = saved.groups.finish(); groups.size() > 1)
      meetings.push_back({key.first, key.second, saved.rooted, std::move(groups), saved.sequel});
  return meetings;
}

} // namespace mpilint::diagnosis
