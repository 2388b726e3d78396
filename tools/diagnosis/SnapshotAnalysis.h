// Everything that is worked out about a snapshot before any one problem is explained.
#pragma once

#include "tools/diagnosis/Activity.h"
#include "tools/diagnosis/PythonTerms.h"

namespace mpilint::diagnosis {

struct SnapshotAnalysis {
  explicit SnapshotAnalysis(const Snapshot &snapshot)
      : snapshot(snapshot), places(snapshot), waits(snapshot), groups(groupThreads(places, waits)) {
    for (ThreadGroup &group : groups)
      putInPythonTerms(group.party, *group.members.front().thread);
  }

  const Snapshot &snapshot;
  SymbolizedSnapshot places;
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
};

} // namespace mpilint::diagnosis
