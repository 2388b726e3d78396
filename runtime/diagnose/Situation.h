// Everything that is worked out about a snapshot before any one problem is explained.
#pragma once

#include "runtime/diagnose/Activity.h"

namespace mpilint {

struct Situation {
  explicit Situation(const Snapshot &snapshot)
      : snapshot(snapshot), scene(snapshot), waits(snapshot), groups(groupThreads(scene, waits)) {}

  const Snapshot &snapshot;
  Scene scene;
  Waits waits;
  std::vector<ThreadGroup> groups;

  /// Adds the groups that pass and are not there yet.
  template <class Wanted> void addParties(Problem &problem, Wanted wanted) const {
    std::set<std::pair<int, std::string_view>> present;
    const std::vector<Party> before = problem.parties;
    for (const Party &party : before)
      present.emplace(party.ranks.front(), party.activity);
    for (const ThreadGroup &group : groups)
      if (wanted(group) && !present.contains({group.party.ranks.front(), group.party.activity}))
        problem.parties.push_back(group.party);
  }

  /// Null if the record lacks it.
  const ThreadSnapshot *threadOf(const RaisedIncident &raised) const {
    if (const RankSnapshot *rank = snapshot.rank(raised.rank))
      for (const ThreadSnapshot &thread : rank->threads)
        if (thread.index == raised.thread)
          return &thread;
    return nullptr;
  }
};

} // namespace mpilint
