#include "tools/diagnosis/Mismatch.h"

#include "runtime/record/CallText.h"
#include "tools/diagnosis/PythonTerms.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace mpilint::diagnosis {
namespace {

/// The record has no hashes of types, so this is the likeliest call: the one that noticed, unless
/// only a recent call that did not wait shows different types.
CollectiveKey placeOfTypeMismatch(const Snapshot &snapshot, CollectiveKey noticed) {
  const auto all = collectSightings(snapshot);
  if (const auto found = all.find(noticed); found != all.end() && found->second.typesDiffer)
    return noticed;
  CollectiveKey best = noticed;
  std::size_t bestAge = SIZE_MAX;
  for (const auto &[key, seen] : all)
    if (seen.typesDiffer && seen.age < bestAge && std::size_t(seen.first->call) < callCount &&
        (callInfo(seen.first->call).mode != Mode::Blocking || snapshot.withoutBarrier)) {
      best = key;
      bestAge = seen.age;
    }
  return best;
}

/// The members that made one call from one place.
struct Side {
  RankSet ranks;
  const CollectiveCall *call = nullptr;
  const ThreadSnapshot *thread = nullptr;
};

class Explanation {
public:
  Explanation(SymbolizedSnapshot &places, CollectiveKey key) : places_(places), key_(key) {
    for (const RankSnapshot &rank : places.snapshot.ranks)
      if (const auto found = rank.find(key.first, key.second))
        add(rank.rank, found);
  }

  bool empty() const { return sides_.empty(); }

  Problem problem(IncidentKind kind) const {
    const bool isError = kind == IncidentKind::CollectiveMismatch;
    Problem problem{kind, isError ? Severity::Error : Severity::Warning,
                    fmt::format("ranks disagree at collective #{} on {}", key_.second,
                                places_.nameOf(key_.first))};
    for (const auto &[identity, side] : sides_) {
      problem.parties.push_back({side.ranks, identity.first, *identity.second});
      putInPythonTerms(problem.parties.back(), *side.thread);
    }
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
      side = &sides_[{describeCall(call), &places_.stackOf(*found.thread, *found.entry)}];
    side->call = &call;
    side->thread = found.thread;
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
    std::set<std::pair<Call, std::string>> calls;
    for (const auto &[identity, side] : sides_) {
      if (std::size_t(side.call->call) >= callCount)
        return true;
      calls.emplace(callInfo(side.call->call).base,
                    findObjectCall(*identity.second, identity.first).method);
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
      const RankSnapshot *snapshot = places_.snapshot.rank(rank);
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
    const CommunicatorSnapshot *comm = places_.snapshot.communicator(key_.first);
    if (!comm)
      return;
    std::vector<int> absent = comm->allMembers();
    std::erase_if(absent, [&](int member) {
      const RankSnapshot *rank = places_.snapshot.rank(member);
      return !rank || rank->started(key_.first).value_or(key_.second) >= key_.second;
    });
    if (!absent.empty())
      problem.remarks.push_back({fmt::format("Not yet there: {}.", RankSet(absent).text())});
  }

  SymbolizedSnapshot &places_;
  CollectiveKey key_;
  std::map<std::pair<std::string, const Stack *>, Side> sides_;
  std::unordered_map<const HistoryEntry *, Side *> sideOfEntry_;
  const CollectiveCall *odd_ = nullptr;
  int oddReceiver_ = 0;
};

} // namespace

std::optional<Problem> explainMismatch(SymbolizedSnapshot &places, Incident &incident) {
  std::optional<CollectiveKey> key;
  if (incident.kind == IncidentKind::TypeMismatch)
    key = placeOfTypeMismatch(places.snapshot, {incident.communicator, incident.number});
  else if (const auto found = findMismatch(places.snapshot, incident.communicator))
    key = {found->communicator, found->number};
  if (!key)
    return std::nullopt;
  const Explanation explanation(places, *key);
  if (explanation.empty())
    return std::nullopt;
  std::tie(incident.communicator, incident.number) = *key;
  return explanation.problem(incident.kind);
}

} // namespace mpilint::diagnosis
