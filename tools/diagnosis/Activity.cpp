#include "tools/diagnosis/Activity.h"

#include "runtime/record/CallText.h"

#include <fmt/format.h>
#include <unordered_set>

namespace mpilint::diagnosis {

namespace {

using Member = ThreadGroup::Member;

/// More variants than this of one call at one place are told as one.
constexpr std::size_t mostVariants = 4;
constexpr std::size_t mostDetails = 3;

std::string envelope(const RequestRecord &request) {
  std::string text = request.direction == Direction::Send ? "to " : "from ";
  text += request.peer == anyPeer ? "any rank" : fmt::format("rank {}", request.peer);
  text += request.tag == anyTag ? ", any tag" : fmt::format(", tag {}", request.tag);
  if (request.direction == Direction::Probe)
    return text;
  const auto count = static_cast<std::uint64_t>(request.count);
  return request.elementSize > 0 ? fmt::format("{}, {} bytes", text, count * request.elementSize)
                                 : fmt::format("{}, count {}", text, count);
}

std::vector<const RequestRecord *> awaitedBy(const Waits &waits, Member member) {
  // Of the two halves of an MPI_Sendrecv, one may be done.
  const Waiter *waiter = waits.find(*member.thread);
  if (waiter != nullptr && callInfo(member.thread->current.call).family == Family::Sendrecv &&
      waiter->obstacles[0].request != nullptr)
    return {waiter->obstacles[0].request};
  std::vector<const RequestRecord *> awaited;
  if (member.thread->need != Need::Nothing)
    for (const RequestRecord &request : member.rank->requests)
      if (request.waiter == member.thread->index + 1 && request.state == RequestState::Active)
        awaited.push_back(&request);
  return awaited;
}

/// The other threads of a rank that crashed are only where they happened to be.
bool hasFailed(const Snapshot &snapshot, Member member) {
  if (member.rank->state != RankState::Crashed)
    return false;
  if (member.rank->threads.size() == 1)
    return true;
  const auto raised =
      std::ranges::find(snapshot.incidents, member.rank->rank, &RaisedIncident::rank);
  return raised != snapshot.incidents.end() ? raised->thread == member.thread->index
                                            : !member.thread->unwound.empty();
}

std::string describeThread(SymbolizedSnapshot &places, const Waits &waits, Member member) {
  const ThreadSnapshot &thread = *member.thread;
  const std::string_view call = callInfo(thread.current.call).name;
  switch (member.rank->state) {
  case RankState::Finalized:
    return "finalised";
  case RankState::Exited:
    return "exited without MPI_Finalize";
  case RankState::Aborted:
    return thread.inCall() ? std::string(call) : "called MPI_Abort";
  case RankState::Crashed:
    if (hasFailed(places.snapshot, member))
      return thread.inCall() ? fmt::format("failed in {}", call) : "crashed";
    break;
  case RankState::Running:
    break;
  }
  if (thread.need == Need::Polling)
    return fmt::format("polling with {}", call);
  if (!thread.inCall())
    return thread.frames.empty() && thread.current.call != Call::Init
               ? fmt::format("outside MPI; its last call was {}", call)
               : "outside MPI";
  if (thread.current.call == Call::Finalize)
    return "MPI_Finalize()";
  if (const CollectiveCall *collective = thread.collective())
    return fmt::format("{}, #{} on {}", describeCall(*collective), collective->number,
                       places.nameOf(collective->communicator));
  const auto awaited = awaitedBy(waits, member);
  if (awaited.size() == 1 && awaited[0]->call == thread.current.call)
    return describeRequest(places, *awaited[0]);
  return std::string(call);
}

void addLabels(ThreadGroup &group) {
  std::map<std::string_view, RankSet> ranksByLabel;
  for (const Member member : group.members)
    if (!member.thread->label.empty())
      ranksByLabel[member.thread->label].add(member.rank->rank);
  std::vector<std::pair<std::string_view, RankSet>> labels(ranksByLabel.begin(),
                                                           ranksByLabel.end());
  std::ranges::stable_sort(labels, {}, [](const auto &label) { return label.second.size(); });
  std::string text;
  for (const auto &[label, ranks] : std::span(labels).first(std::min(labels.size(), mostDetails)))
    text += fmt::format("{}'{}'{}", text.empty() ? "label " : ", ", label,
                        ranks == group.party.ranks ? "" : " on " + ranks.text());
  if (labels.size() > mostDetails)
    text += fmt::format(" and {} more", labels.size() - mostDetails);
  if (!text.empty())
    group.party.details.push_back(text);
}

void addRequests(SymbolizedSnapshot &places, const Waits &waits, ThreadGroup &group) {
  const Member first = group.members.front();
  const auto awaited = awaitedBy(waits, first);
  if (awaited.size() == 1 && awaited[0]->call == first.thread->current.call)
    return;
  const std::string whose =
      group.members.size() > 1 ? fmt::format(" on rank {}", first.rank->rank) : "";
  for (const auto *request : std::span(awaited).first(std::min(awaited.size(), mostDetails)))
    group.party.details.push_back(fmt::format("pending{}: {}, started{}", whose,
                                              describeRequest(places, *request),
                                              atPlace(places.placeAt(request->startedAt))));
  if (awaited.size() > mostDetails)
    group.party.details.back() += fmt::format("; and {} more", awaited.size() - mostDetails);
}

void addAwaited(const Waits &waits, ThreadGroup &group) {
  std::unordered_set<const RankSet *> seen;
  std::vector<int> singles;
  bool any = false;
  for (const Member member : group.members) {
    const Waiter *waiter = waits.find(*member.thread);
    if (waiter == nullptr)
      continue;
    any |= waiter->anyObstacle && waiter->obstacles.size() > 1;
    for (const Obstacle &obstacle : waiter->obstacles) {
      any |= obstacle.anyRank;
      if (!seen.insert(obstacle.ranks).second)
        continue;
      if (obstacle.ranks->size() == 1)
        singles.push_back(obstacle.ranks->front());
      else
        group.awaited.add(*obstacle.ranks);
    }
  }
  group.awaited.add(RankSet(std::move(singles)));
  if (!group.awaited.empty())
    group.party.details.push_back(fmt::format("waiting for {}{}",
                                              any && group.awaited.size() > 1 ? "any of " : "",
                                              group.awaited.text()));
}

ThreadGroup makeGroup(SymbolizedSnapshot &places, const Waits &waits, std::string activity,
                      const Stack &stack, std::vector<Member> members) {
  ThreadGroup group{{{}, std::move(activity), stack}, std::move(members), {}};
  for (const Member member : group.members)
    group.party.ranks.add(member.rank->rank);
  const Member first = group.members.front();
  group.party.failed = hasFailed(places.snapshot, first);
  if (first.rank->threads.size() > 1) {
    const bool sameThread = std::ranges::all_of(
        group.members, [&](Member member) { return member.thread->index == first.thread->index; });
    group.party.activity = (sameThread ? fmt::format("thread {}: ", first.thread->index)
                                       : fmt::format("{} threads: ", group.members.size())) +
                           group.party.activity;
  }
  addLabels(group);
  addRequests(places, waits, group);
  addAwaited(waits, group);
  return group;
}

} // namespace

std::string describeRequest(SymbolizedSnapshot &places, const RequestRecord &request) {
  const std::string_view call = callInfo(request.call).name;
  if (request.communicator == 0)
    return std::string(call);
  const std::string comm = places.nameOf(request.communicator);
  if (request.call == Call::Win_lock)
    return fmt::format("{}({}rank {}) on {}", call,
                       request.tag == ExclusiveLockTag ? "exclusive, "
                       : request.tag == SharedLockTag  ? "shared, "
                                                       : "",
                       request.peer, comm);
  if (callInfo(request.call).family == Family::OneSided)
    return request.peer == anyPeer ? fmt::format("{} on {}", call, comm)
                                   : fmt::format("{}(rank {}) on {}", call, request.peer, comm);
  switch (request.direction) {
  case Direction::Collective:
    return fmt::format("{}, #{} on {}", call, request.count, comm);
  case Direction::Other:
    return fmt::format("{} on {}", call, comm);
  default:
    return fmt::format("{}({}) on {}", call, envelope(request), comm);
  }
}

std::string describeMessages(SymbolizedSnapshot &places, Call call, const TrafficRecord::Key &key,
                             Direction direction) {
  const std::string text = fmt::format("{}({} rank {}", callInfo(call).name,
                                       direction == Direction::Send ? "to" : "from", key.peer);
  return key.isBucket()
             ? text + ")"
             : fmt::format("{}, tag {}) on {}", text, key.tag, places.nameOf(key.communicator));
}

std::string rankAndHost(const Snapshot &snapshot, int rank) {
  const RankSnapshot *known = snapshot.rank(rank);
  return known == nullptr ? fmt::format("rank {}", rank)
                          : fmt::format("rank {} on {}", rank, snapshot.hosts.at(known->node));
}

std::string atPlace(const StackFrame &place) {
  return place.file.empty() ? "" : " at " + placeText(place);
}

std::vector<ThreadGroup> groupThreads(SymbolizedSnapshot &places, const Waits &waits) {
  using Place = std::tuple<const Stack *, Call, bool, RankState>;
  std::map<Place, std::vector<Member>> byPlace;
  for (const RankSnapshot &rank : places.snapshot.ranks)
    for (const ThreadSnapshot &thread : rank.threads)
      if (!thread.ended || &thread == &rank.threads.front())
        byPlace[{&places.stackOf(thread), thread.current.call, thread.inCall(), rank.state}]
            .push_back({&rank, &thread});

  std::vector<ThreadGroup> groups;
  for (auto &[place, members] : byPlace) {
    const Stack &stack = *std::get<0>(place);
    std::map<std::string, std::vector<Member>> variants;
    for (auto member = members.begin(); member != members.end() && variants.size() <= mostVariants;
         ++member)
      variants[describeThread(places, waits, *member)].push_back(*member);
    if (variants.size() > mostVariants) {
      std::string activity =
          fmt::format("{} (rank {}'s; the others' arguments vary)",
                      describeThread(places, waits, members[0]), members[0].rank->rank);
      variants = {{std::move(activity), std::move(members)}};
    }
    for (auto &[activity, alike] : variants)
      groups.push_back(makeGroup(places, waits, activity, stack, std::move(alike)));
  }
  std::ranges::sort(groups, {}, [](const ThreadGroup &group) {
    const Member first = group.members.front();
    return std::tuple(group.party.ranks.size(), first.rank->rank, first.thread->index);
  });
  return groups;
}

} // namespace mpilint::diagnosis
