// Finds the threads that stay blocked even if every rank that can move does all that it could.
//
// Ranks, threads and obstacles are gates of one AND/OR circuit. A rank that is not blocked, or of
// which nothing is known, opens its gate; what is still shut when that has spread is deadlocked.
#include "runtime/snapshot/Waits.h"

namespace mpilint::snapshot {

namespace {

class Circuit {
public:
  using Gate = std::size_t;

  /// The first gates are the ranks'. Each opens if any of its threads does.
  explicit Circuit(int ranks) : missing_(ranks, 1), outputs_(ranks) {}

  Gate add(std::span<const Gate> inputs, bool any) {
    const Gate gate = missing_.size();
    missing_.push_back(any ? 1 : std::ssize(inputs));
    outputs_.emplace_back();
    for (const Gate input : inputs)
      connect(input, gate);
    return gate;
  }

  Gate ofRanks(const RankSet &ranks, bool any) {
    if (ranks.ranges().size() == 1 && ranks.size() == 1)
      return ranks.front();
    const auto [entry, isNew] = ofSet_.try_emplace({&ranks, any});
    if (isNew) {
      std::vector<Gate> inputs;
      for (const RankSet::Range range : ranks.ranges())
        for (int rank = range.first; rank <= range.last; ++rank)
          inputs.push_back(rank);
      entry->second = add(inputs, any);
    }
    return entry->second;
  }

  void connect(Gate input, Gate output) { outputs_[input].push_back(output); }
  void open(Gate gate) { missing_[gate] = 0; }
  bool isOpen(Gate gate) const { return missing_[gate] <= 0; }

  void spread() {
    std::vector<Gate> opened;
    for (Gate gate = 0; gate < missing_.size(); ++gate)
      if (isOpen(gate))
        opened.push_back(gate);
    while (!opened.empty()) {
      const Gate gate = opened.back();
      opened.pop_back();
      for (const Gate output : outputs_[gate])
        if (--missing_[output] == 0)
          opened.push_back(output);
    }
  }

private:
  std::vector<std::ptrdiff_t> missing_; ///< How many more inputs must open.
  std::vector<std::vector<Gate>> outputs_;
  std::map<std::pair<const RankSet *, bool>, Gate> ofSet_;
};

bool isBlocked(const Waiter *waiter, const Assumptions &assumptions) {
  if (waiter == nullptr || waiter->hasWayOut)
    return false;
  const Need need = waiter->thread->need;
  // Only a wait that has been described is known to end for no other reason. But no
  // progress can end a collective without the ranks that its result depends on.
  const bool isDescribed = need != Need::Nothing && need != Need::Polling;
  return (isDescribed || waiter->isInLibrary || assumptions.suspicious) &&
         (!assumptions.isSettled || assumptions.isSettled(*waiter));
}

Circuit::Gate gateOf(Circuit &circuit, const Waiter &waiter, const Assumptions &assumptions) {
  const bool needsAll = (!waiter.isAdded() && !waiter.isInLibrary) || assumptions.addedWaitsHold;
  std::vector<Circuit::Gate> cleared;
  for (const Obstacle &obstacle : waiter.obstacles) {
    std::vector<Circuit::Gate> needs;
    if ((obstacle.mayClearItself && !assumptions.suspicious) ||
        (obstacle.request != nullptr && !needsAll)) {
      cleared.push_back(circuit.add(needs, false));
      continue;
    }
    if (obstacle.request == nullptr && needsAll)
      needs.push_back(circuit.ofRanks(*obstacle.ranks, false));
    else if (obstacle.unavoidable != nullptr)
      needs.push_back(circuit.ofRanks(*obstacle.unavoidable, false));
    if (obstacle.helpers != nullptr)
      needs.push_back(circuit.ofRanks(*obstacle.helpers, true));
    cleared.push_back(needs.size() == 1 ? needs[0] : circuit.add(needs, false));
  }
  return circuit.add(cleared, waiter.anyObstacle);
}

} // namespace

std::vector<const Waiter *> Waits::stuck(const Assumptions &assumptions) const {
  const auto canAct = [&](const RankSnapshot &rank) {
    if (rank.state != RankState::Running)
      return false;
    bool blocked = false;
    // A record that ran out of room may lack a thread whose wait is about to end.
    bool allBlocked = !rank.full;
    bool othersIdle = assumptions.idleThreadsStay && !rank.full;
    bool finalizing = false;
    for (const ThreadSnapshot &thread : rank.threads) {
      if (const Waiter *waiter = find(thread); isBlocked(waiter, assumptions)) {
        blocked = true;
        allBlocked &= thread.alone && !waiter->isInLibrary;
        othersIdle &= thread.othersIdle;
        finalizing |= thread.current.call == Call::Finalize;
      } else if (thread.inCall()) {
        return true;
      } else {
        allBlocked &= thread.ended;
      }
    }
    // Another thread may call MPI only at that level, and only until MPI_Finalize.
    return !blocked || (rank.threadMultiple && !allBlocked && !othersIdle && !finalizing &&
                        !assumptions.suspicious);
  };

  Circuit circuit(snapshot_.worldSize);
  for (int rank = 0; rank < snapshot_.worldSize; ++rank)
    if (const RankSnapshot *known = snapshot_.rank(rank); known == nullptr || canAct(*known))
      circuit.open(rank);
  std::vector<std::pair<const Waiter *, Circuit::Gate>> gates;
  for (const Waiter &waiter : waiters_) {
    if (isBlocked(&waiter, assumptions)) {
      gates.emplace_back(&waiter, gateOf(circuit, waiter, assumptions));
      circuit.connect(gates.back().second, waiter.rank->rank);
    }
  }
  circuit.spread();

  // A thread that waits for good on a rank that goes on may be a listener that nobody will join.
  std::vector<const Waiter *> stuck;
  for (const auto &[waiter, gate] : gates)
    if (!circuit.isOpen(gate) && !circuit.isOpen(waiter->rank->rank))
      stuck.push_back(waiter);
  return stuck;
}

} // namespace mpilint::snapshot
