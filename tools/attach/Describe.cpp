#include "tools/attach/Describe.h"

#include "tools/diagnosis/Diagnose.h"
#include "tools/diagnosis/Overview.h"

#include <fmt/format.h>

namespace mpilint::attach {
namespace {

constexpr std::string_view outsideMpi = "outside MPI";

std::vector<Party> groupRanks(const JobStacks &stacks, SymbolizedSnapshot &places) {
  std::map<std::tuple<const Stack *, std::string, bool>, RankSet> groups;
  for (const RankStacks &rank : stacks.ranks) {
    for (const ThreadStack &thread : rank.threads) {
      ThreadSnapshot seen;
      seen.unwound = thread.stack;
      groups[{&places.stackOf(seen), thread.call, &thread != rank.threads.data()}].add(rank.rank);
    }
  }
  std::vector<Party> parties;
  for (const auto &[key, ranks] : groups) {
    const auto &[stack, call, isOtherThread] = key;
    Party &party =
        parties.emplace_back(Party{ranks, call.empty() ? std::string(outsideMpi) : call, *stack});
    putInPythonTerms(party, {});
    if (isOtherThread)
      party.activity.insert(0, "another thread: ");
  }
  return parties;
}

/// The ranks that are not where most of those in MPI are.
std::vector<AbsentRank> listOddRanks(const JobStacks &stacks, const std::vector<Party> &parties) {
  // A root may make its call from another line.
  std::map<std::string, RankSet> ranksInCall;
  for (const Party &party : parties)
    if (!party.activity.ends_with(outsideMpi))
      ranksInCall[party.activity].add(party.ranks);
  std::size_t most = 0;
  for (const auto &[call, ranks] : ranksInCall)
    most = std::max(most, ranks.size());
  std::vector<AbsentRank> odd;
  for (const RankStacks &rank : stacks.ranks)
    if (most != 0 && std::ranges::none_of(ranksInCall, [&](const auto &entry) {
          return entry.second.size() == most && entry.second.contains(rank.rank);
        }))
      odd.push_back({rank.rank, rank.host, rank.process});
  return odd;
}

} // namespace

Report describe(const JobStacks &stacks) {
  Snapshot snapshot;
  snapshot.modules = stacks.modules;
  SymbolizedSnapshot places(snapshot);
  const std::vector<Party> parties = groupRanks(stacks, places);

  std::set<std::string> hosts;
  RankSet seen;
  std::size_t inMpi = 0;
  for (const RankStacks &rank : stacks.ranks) {
    hosts.insert(rank.host);
    seen.add(rank.rank);
    inMpi += std::ranges::any_of(rank.threads, [](auto &thread) { return !thread.call.empty(); });
  }
  Report report;
  report.job = {
      stacks.id,
      stacks.program,
      stacks.library,
      0,
      std::max<int>(stacks.worldSize, seen.size()),
      static_cast<int>(hosts.size()),
      fmt::format("At this moment {} of {} ranks are in MPI; look again to see if they move.",
                  inMpi, seen.size())};
  report.stacks = mergeStacks(parties);
  report.absent = listOddRanks(stacks, parties);
  report.gaps = stacks.gaps;
  RankSet missing;
  for (int rank = 0; rank < stacks.worldSize; ++rank)
    if (!seen.contains(rank))
      missing.add(rank);
  if (!missing.empty())
    report.gaps.push_back(
        fmt::format("Nothing is known of {}: run 'mpi-lint status --attach --save DIR' "
                    "on every node, then 'mpi-lint report DIR'.",
                    missing.text()));
  noteMissingLines(report);
  std::ranges::copy(places.gaps(), std::back_inserter(report.gaps));
  return report;
}

Report diagnoseWith(Snapshot snapshot, const JobStacks &stacks) {
  ModuleList modules(snapshot.modules);
  for (const RankStacks &seen : stacks.ranks) {
    const auto rank = std::ranges::lower_bound(snapshot.ranks, seen.rank, {}, &RankSnapshot::rank);
    if (rank == snapshot.ranks.end() || rank->process != seen.process)
      continue;
    for (const ThreadStack &taken : seen.threads)
      for (ThreadSnapshot &thread : rank->threads)
        if (thread.systemId == taken.systemId && !thread.inCall() && taken.call.empty())
          thread.unwound = modules.adopt(taken.stack, stacks.modules);
  }
  std::ranges::copy(stacks.gaps, std::back_inserter(snapshot.gaps));
  return diagnose(snapshot);
}

} // namespace mpilint::attach
