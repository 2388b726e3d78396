#include "runtime/diagnose/Mismatch.h"

#include "runtime/agree/CallText.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace mpilint {
namespace {

using Key = std::pair<CommunicatorId, std::uint64_t>;

/// What the histories hold of one collective.
struct Sightings {
  const CollectiveCall *first = nullptr;
  std::size_t ranks = 0;
  std::uint64_t amounts = 0;
  std::size_t age = 0; ///< The most collectives that a thread has made since.
  bool shapesDiffer = false;
  bool typesDiffer = false;
};

TypeCode blockType(const CollectiveCall &call) {
  return call.sendType != TypeCode::None ? call.sendType : call.recvType;
}

std::map<Key, Sightings> collectSightings(const Snapshot &snapshot) {
  std::map<const History *, std::size_t> sharers;
  for (const RankSnapshot &rank : snapshot.ranks)
    for (const ThreadSnapshot &thread : rank.threads)
      ++sharers[thread.history.get()];
  std::map<Key, Sightings> all;
  for (const auto &[history, count] : sharers) {
    std::size_t age = history->size();
    for (const record::HistoryEntry &entry : *history) {
      const CollectiveCall &call = entry.call;
      Sightings &seen = all[{call.communicator, call.number}];
      if (!seen.first)
        seen.first = &call;
      seen.ranks += count;
      seen.amounts += call.amounts * count;
      seen.age = std::max(seen.age, age--);
      seen.shapesDiffer |= call.shape != seen.first->shape;
      seen.typesDiffer |= call.oddSender != CollectiveCall::noRank ||
                          blockType(call) != blockType(*seen.first) ||
                          (call.recvType != TypeCode::None && call.recvType != blockType(call));
    }
  }
  return all;
}

bool mismatches(const Snapshot &snapshot, CommunicatorId id, const Sightings &seen) {
  if (seen.shapesDiffer)
    return true;
  const CommunicatorSnapshot *comm = seen.amounts != 0 ? snapshot.communicator(id) : nullptr;
  return comm && seen.ranks == comm->members->size() + comm->remoteMembers->size();
}

/// The earliest mismatch on the preferred communicator, else the oldest on any.
std::optional<Key> earliestMismatch(const Snapshot &snapshot, CommunicatorId preferred) {
  std::optional<Key> best;
  std::size_t bestAge = 0;
  for (const auto &[key, seen] : collectSightings(snapshot)) {
    if (!mismatches(snapshot, key.first, seen))
      continue;
    if (key.first == preferred)
      return key;
    if (!best || (key.first != best->first && seen.age > bestAge)) {
      best = key;
      bestAge = seen.age;
    }
  }
  return best;
}

/// The record has no hashes of types, so this is the likeliest call: the one that noticed, unless
/// only a recent call that did not wait shows different types.
Key placeOfTypeMismatch(const Snapshot &snapshot, Key noticed) {
  const auto all = collectSightings(snapshot);
  if (const auto found = all.find(noticed); found != all.end() && found->second.typesDiffer)
    return noticed;
  Key best = noticed;
  std::size_t bestAge = SIZE_MAX;
  for (const auto &[key, seen] : all)
    if (seen.typesDiffer && seen.age < bestAge && std::size_t(seen.first->call) < callCount &&
        callInfo(seen.first->call).mode != Mode::Blocking) {
      best = key;
      bestAge = seen.age;
    }
  return best;
}

/// The members that made one call from one place.
struct Side {
  RankSet ranks;
  const CollectiveCall *call = nullptr;
};

class Explanation {
public:
  Explanation(Scene &scene, Key key) : scene_(scene), key_(key) {
    for (const RankSnapshot &rank : scene.snapshot.ranks)
      if (const auto found = rank.find(key.first, key.second))
        add(rank.rank, found);
  }

  bool empty() const { return sides_.empty(); }

  Problem problem(IncidentKind kind) const {
    const bool isError = kind == IncidentKind::CollectiveMismatch;
    Problem problem{kind, isError ? Severity::Error : Severity::Warning,
                    fmt::format("ranks disagree at collective #{} on {}", key_.second,
                                scene_.nameOf(key_.first))};
    for (const auto &[identity, side] : sides_)
      problem.parties.push_back({side.ranks, identity.first, *identity.second});
    std::ranges::stable_sort(problem.parties, {},
                             [](const Party &party) { return party.ranks.front(); });
    // With many sides, such as a root for each rank, the odd ones out matter most.
    if (constexpr std::size_t shownInOrder = 4; problem.parties.size() > shownInOrder)
      std::ranges::stable_sort(problem.parties, {},
                               [](const Party &party) { return party.ranks.size(); });
    if (callsDiffer()) {
      problem.hint = "all members must make the same collectives in the same order: agree on the "
                     "condition with an MPI_Allreduce, or move the call out of the branch";
    } else {
      problem.remarks.push_back({difference(isError)});
      problem.hint = isError ? "compute the argument from values that all ranks share"
                             : "this MPI tolerates it, but the standard does not allow it";
    }
    if (isError)
      addAbsentees(problem);
    return problem;
  }

private:
  void add(int rank, RankSnapshot::Found found) {
    const CollectiveCall &call = found.entry->call;
    Side *&side = sideOfEntry_[found.entry];
    if (!side)
      side = &sides_[{describeCall(call), &scene_.stackOf(*found.thread, *found.entry)}];
    side->call = &call;
    side->ranks.add(rank);
    if (call.oddSender != CollectiveCall::noRank &&
        (!odd_ || (bytesDiffer(call) && !bytesDiffer(*odd_)))) {
      odd_ = &call;
      oddReceiver_ = rank;
    }
  }

  static bool bytesDiffer(const CollectiveCall &call) {
    return call.values[CollectiveCall::SendBytes] != call.values[CollectiveCall::RecvBytes];
  }

  bool callsDiffer() const {
    std::set<Call> calls;
    for (const auto &[identity, side] : sides_) {
      if (std::size_t(side.call->call) >= callCount)
        return true;
      calls.insert(callInfo(side.call->call).base);
    }
    return calls.size() > 1;
  }

  /// The roles whose values are not the same on all ranks that use them.
  std::vector<std::string> differingArguments(bool isError) const {
    std::map<Role, std::set<std::string>> values;
    std::set<bool> inPlace;
    for (const auto &[identity, side] : sides_) {
      for (const auto &[role, value] : describeArguments(*side.call))
        values[role].insert(value);
      inPlace.insert(side.call->inPlace);
    }
    std::vector<std::string> names;
    for (const auto &[role, seen] : values)
      if (seen.size() > 1)
        names.emplace_back(roleText(role));
    const CallInfo &info = callInfo(sides_.begin()->second.call->call);
    if (!isError && inPlace.size() > 1 && !info.has(Role::Root))
      names.emplace_back("use of MPI_IN_PLACE");
    return names;
  }

  /// On an intercommunicator the roots must differ, so only their effect shows a wrong one.
  bool namesRootThatIsNone() const {
    const auto rootAt = [&](int rank) {
      const RankSnapshot *snapshot = scene_.snapshot.rank(rank);
      const auto found = snapshot ? snapshot->find(key_.first, key_.second) : RankSnapshot::Found{};
      return found ? found.entry->call.root : CollectiveCall::noRank;
    };
    return rootAt(odd_->oddSender) == CollectiveCall::rootNearby ||
           rootAt(oddReceiver_) == CollectiveCall::rootNearby;
  }

  std::string difference(bool isError) const {
    if (odd_ && namesRootThatIsNone())
      return "The root differs: one group names a rank of the other that passes MPI_PROC_NULL.";
    if (odd_ && bytesDiffer(*odd_))
      return fmt::format("The counts differ: rank {} sends {} bytes to rank {}, which expects {}.",
                         odd_->oddSender, odd_->values[CollectiveCall::SendBytes], oddReceiver_,
                         odd_->values[CollectiveCall::RecvBytes]);
    const auto names = differingArguments(isError);
    if (odd_ && !isError)
      return fmt::format(
          "The datatypes differ: rank {} sends other basic types than rank {} expects.",
          odd_->oddSender, oddReceiver_);
    if (!names.empty())
      return fmt::format("The {} {}.", fmt::join(names, " and the "),
                         names.size() == 1 ? "differs" : "differ");
    const CallInfo &info = callInfo(sides_.begin()->second.call->call);
    if (info.has(Role::Sources))
      return "An edge is listed by only one of its two ends.";
    if (!isError)
      return "The datatypes hold different basic types.";
    if (info.has(Role::Group))
      return "The members of a group pass different groups.";
    if (info.family == Family::ReduceScatter)
      return "The receive counts differ.";
    return "The counts differ: what is sent is not as much as is expected.";
  }

  /// A call that does not wait can be found wrong before all members have come to it.
  void addAbsentees(Problem &problem) const {
    const CommunicatorSnapshot *comm = scene_.snapshot.communicator(key_.first);
    if (!comm)
      return;
    std::vector<int> absent = comm->allMembers();
    std::erase_if(absent, [&](int member) {
      const RankSnapshot *rank = scene_.snapshot.rank(member);
      return !rank || rank->started(key_.first).value_or(key_.second) >= key_.second;
    });
    if (!absent.empty())
      problem.remarks.push_back({fmt::format("Not yet there: {}.", RankSet(absent).text())});
  }

  Scene &scene_;
  Key key_;
  std::map<std::pair<std::string, const Stack *>, Side> sides_;
  std::unordered_map<const record::HistoryEntry *, Side *> sideOfEntry_;
  const CollectiveCall *odd_ = nullptr;
  int oddReceiver_ = 0;
};

} // namespace

std::optional<Incident> findMismatch(const Snapshot &snapshot) {
  const std::optional<Key> key = earliestMismatch(snapshot, 0);
  if (!key)
    return std::nullopt;
  return Incident{IncidentKind::CollectiveMismatch, key->first, key->second, "ranks disagree"};
}

std::optional<Problem> explainMismatch(Scene &scene, Incident &incident) {
  const std::optional<Key> key =
      incident.kind == IncidentKind::TypeMismatch
          ? placeOfTypeMismatch(scene.snapshot, {incident.communicator, incident.number})
          : earliestMismatch(scene.snapshot, incident.communicator);
  if (!key)
    return std::nullopt;
  const Explanation explanation(scene, *key);
  if (explanation.empty())
    return std::nullopt;
  std::tie(incident.communicator, incident.number) = *key;
  return explanation.problem(incident.kind);
}

} // namespace mpilint
