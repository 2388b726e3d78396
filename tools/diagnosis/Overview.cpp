#include "tools/diagnosis/Overview.h"

#include "runtime/base/Spelling.h"
#include "runtime/record/NodeFile.h"

#include <fmt/format.h>
#include <unordered_set>

namespace mpilint::diagnosis {

namespace {

constexpr std::size_t mostGroups = 24;

/// Keeps the smallest, which are the odd ones out, and the few largest, which show what is usual.
template <class Item> void keepExtremes(std::vector<Item> &bySize) {
  constexpr std::size_t largest = 4;
  if (bySize.size() > mostGroups)
    bySize.erase(bySize.begin() + (mostGroups - largest), bySize.end() - largest);
}

bool intersects(const RankSet &one, const RankSet &other) {
  const auto &ranges = other.ranges();
  return std::ranges::any_of(one.ranges(), [&](RankSet::Range range) {
    const auto found = std::ranges::lower_bound(ranges, range.first, {}, &RankSet::Range::last);
    return found != ranges.end() && found->first <= range.last;
  });
}

struct FrameAndRanks {
  std::vector<int> ranks;
  std::map<StackFrame, FrameAndRanks> inner;
};

StackTree toTree(StackFrame frame, FrameAndRanks &source) {
  StackTree tree{std::move(frame), RankSet(std::move(source.ranks)), {}};
  for (auto &[innerFrame, inner] : source.inner)
    tree.children.push_back(toTree(innerFrame, inner));
  std::ranges::stable_sort(tree.children, {}, [](const StackTree &child) {
    return std::pair(child.ranks.size(), child.ranks.front());
  });
  return tree;
}

std::string stateOfLiveJob(const SnapshotAnalysis &analysis) {
  constexpr std::uint32_t stillAfterMs = 2000;
  RankSet moving;
  RankSet still;
  std::uint32_t shortestMs = UINT32_MAX;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    std::uint32_t stillMs = UINT32_MAX;
    for (const ThreadSnapshot &thread : rank.threads)
      stillMs = std::min(stillMs, thread.stillMs);
    (stillMs < stillAfterMs ? moving : still).add(rank.rank);
    if (stillMs >= stillAfterMs)
      shortestMs = std::min(shortestMs, stillMs);
  }
  if (still.empty())
    return "The job is moving: every rank has made MPI calls in the last 2 s.";
  if (moving.empty())
    return fmt::format("The job is not moving: no rank has made a new MPI call for {}.",
                       durationText(shortestMs));
  return fmt::format("Only {} moving; no new MPI call from {} for {}.",
                     moving.text() + (moving.size() == 1 ? " is" : " are"), still.text(),
                     durationText(shortestMs));
}

} // namespace

JobSummary summariseJob(const SnapshotAnalysis &analysis) {
  const Snapshot &snapshot = analysis.snapshot;
  return {jobName(snapshot.job),
          snapshot.program,
          snapshot.library,
          snapshot.startedAt,
          snapshot.worldSize,
          snapshot.nodeCount,
          snapshot.live ? stateOfLiveJob(analysis) : "The job has ended."};
}

WaitGraph drawWaits(const SnapshotAnalysis &analysis, const std::vector<const Waiter *> &stuck) {
  const std::unordered_set<const Waiter *> isStuck(stuck.begin(), stuck.end());
  std::vector<const ThreadGroup *> groups;
  for (const ThreadGroup &group : analysis.groups)
    groups.push_back(&group);
  keepExtremes(groups);

  WaitGraph graph;
  for (std::size_t from = 0; from < groups.size(); ++from) {
    const ThreadGroup &group = *groups[from];
    const Waiter *waiter = analysis.waits.find(*group.members[0].thread);
    graph.vertices.push_back({group.party.ranks, group.party.activity, mainFrame(group.party.stack),
                              !group.awaited.empty(), isStuck.contains(waiter)});
    const bool anyOf = waiter != nullptr && (waiter->obstacles[0].anyRank ||
                                             (waiter->anyObstacle && waiter->obstacles.size() > 1));
    for (std::size_t to = 0; to < groups.size(); ++to)
      if (intersects(group.awaited, groups[to]->party.ranks))
        graph.edges.push_back(
            {from, to, std::string(callInfo(group.members[0].thread->current.call).name), anyOf});
  }
  return graph;
}

std::vector<TimelineRow> drawTimeline(SnapshotAnalysis &analysis) {
  constexpr std::size_t mostEvents = 16;
  // Ranks on sibling communicators, or with other counts, share a row.
  using Step = std::tuple<std::uint64_t, Call, PathId, Address>;
  using Row = std::pair<RankSet, std::span<const HistoryEntry>>;
  std::map<std::vector<Step>, Row> rowOfSteps;
  std::unordered_map<const History *, Row *> rowOfHistory;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    for (const ThreadSnapshot &thread : rank.threads) {
      if (thread.history->empty())
        continue;
      Row *&row = rowOfHistory[thread.history.get()];
      if (row == nullptr) {
        const auto last =
            std::span(*thread.history).last(std::min(thread.history->size(), mostEvents));
        std::vector<Step> steps;
        for (const auto &[call, address] : last)
          steps.emplace_back(call.number, call.call, call.path, address);
        row = &rowOfSteps.try_emplace(std::move(steps), RankSet(), last).first->second;
      }
      row->first.add(rank.rank);
    }
  }
  std::vector<Row> rows;
  for (auto &entry : rowOfSteps)
    rows.push_back(std::move(entry.second));
  std::ranges::stable_sort(
      rows, {}, [](const Row &row) { return std::pair(row.first.size(), row.first.front()); });
  keepExtremes(rows);

  std::map<std::pair<CommunicatorId, std::uint64_t>, std::set<std::pair<Call, PathId>>> ways;
  for (const Row &row : rows)
    for (const auto &[call, address] : row.second)
      ways[{call.communicator, call.number}].emplace(call.call, call.path);
  std::vector<TimelineRow> timeline;
  for (const Row &row : rows) {
    timeline.push_back({row.first, {}});
    for (const auto &[call, address] : row.second)
      timeline.back().events.push_back({analysis.places.nameOf(call.communicator), call.number,
                                        std::string(callInfo(call.call).name),
                                        analysis.places.placeAt({address, call.path}),
                                        ways[{call.communicator, call.number}].size() > 1});
  }
  return timeline;
}

StackTree mergeStacks(const SnapshotAnalysis &analysis) {
  std::vector<Party> parties;
  for (const ThreadGroup &group : analysis.groups)
    parties.push_back(group.party);
  return mergeStacks(parties);
}

StackTree mergeStacks(const std::vector<Party> &parties) {
  FrameAndRanks root;
  for (const Party &party : parties) {
    FrameAndRanks *node = &root;
    const auto addRanks = [&] {
      for (const RankSet::Range range : party.ranks.ranges())
        for (int rank = range.first; rank <= range.last; ++rank)
          node->ranks.push_back(rank);
    };
    addRanks();
    Stack frames(party.stack.rbegin(), party.stack.rend());
    std::string leaf = party.activity;
    for (const std::string &detail : party.details)
      if (!detail.starts_with("pending"))
        leaf += "; " + detail;
    frames.push_back({leaf, "", 0});
    for (const StackFrame &frame : frames) {
      node = &node->inner[frame];
      addRanks();
    }
  }
  return toTree({}, root);
}

std::vector<AbsentRank> listAbsentRanks(const SnapshotAnalysis &analysis) {
  RankSet awaited;
  std::unordered_set<int> waiting;
  for (const ThreadGroup &group : analysis.groups) {
    awaited.add(group.awaited);
    for (const auto &member : group.members)
      if (!group.awaited.empty())
        waiting.insert(member.rank->rank);
  }
  std::vector<AbsentRank> absent;
  for (const RankSnapshot &rank : analysis.snapshot.ranks)
    if (rank.state == RankState::Running && awaited.contains(rank.rank) &&
        !waiting.contains(rank.rank))
      absent.push_back({rank.rank, analysis.snapshot.hosts.at(rank.node), rank.process});
  return absent;
}

std::vector<PendingRequests> listRequests(SnapshotAnalysis &analysis) {
  std::map<std::tuple<bool, Address, PathId, Call, Direction>, PendingRequests> alike;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    for (const RequestRecord &request : rank.requests) {
      if (request.state != RequestState::Active && request.state != RequestState::Failed)
        continue;
      const bool awaited = request.waiter != 0;
      PendingRequests &entry = alike[{!awaited, request.startedAt.returnAddress,
                                      request.startedAt.path, request.call, request.direction}];
      if (entry.count++ == 0) {
        entry.description = describeRequest(analysis.places, request);
        entry.startedAt = analysis.places.placeAt(request.startedAt);
        entry.awaited = awaited;
      }
      entry.ranks.add(rank.rank);
    }
  }
  std::vector<PendingRequests> list;
  for (auto &entry : alike)
    list.push_back(std::move(entry.second));
  return list;
}

void noteMissingLines(Report &report) {
  std::set<std::string> files;
  const auto visit = [&](const auto &self, const StackTree &node, const StackFrame *outermost) {
    if (node.frame.line != 0)
      return;
    if (outermost == nullptr && !node.frame.file.empty())
      outermost = &node.frame;
    if (node.children.empty() && outermost != nullptr)
      files.insert(outermost->file.substr(0, outermost->file.rfind('+')));
    for (const StackTree &child : node.children)
      self(self, child, outermost);
  };
  visit(visit, report.stacks, nullptr);
  if (!files.empty())
    report.gaps.push_back(fmt::format("Build '{}' with -g, and its places will have lines.",
                                      fmt::join(files, "' and '")));
}

std::vector<Setting> compareSettings(const Snapshot &snapshot) {
  constexpr std::size_t mostValues = 8;
  std::map<std::string_view, std::vector<int>> ranksOfText;
  std::unordered_map<const std::string *, std::vector<int> *> known;
  for (const RankSnapshot &rank : snapshot.ranks) {
    std::vector<int> *&ranks = known[rank.settings.get()];
    if (ranks == nullptr)
      ranks = &ranksOfText[*rank.settings];
    ranks->push_back(rank.rank);
  }
  std::map<std::string_view, std::map<std::string_view, std::vector<int>>> values;
  for (const auto &[text, ranks] : ranksOfText) {
    for (const std::string_view line : splitWords(text, "\n")) {
      const std::size_t equals = std::min(line.find('='), line.size() - 1);
      std::ranges::copy(
          ranks, std::back_inserter(values[line.substr(0, equals)][line.substr(equals + 1)]));
    }
  }
  std::vector<Setting> settings;
  for (auto &[name, ranksOfValue] : values) {
    Setting &setting = settings.emplace_back(Setting{std::string(name), {}});
    std::vector<bool> isSet(snapshot.worldSize);
    for (auto &[value, ranks] : ranksOfValue) {
      for (const int rank : ranks)
        isSet[rank] = true;
      setting.values.push_back({std::string(value), RankSet(std::move(ranks))});
    }
    RankSet unset;
    for (const RankSnapshot &rank : snapshot.ranks)
      if (!isSet[rank.rank])
        unset.add(rank.rank);
    if (!unset.empty())
      setting.values.push_back({"(unset)", unset});
    std::ranges::stable_sort(setting.values, {},
                             [](const Setting::Value &value) { return value.ranks.size(); });
    if (setting.values.size() > mostValues)
      setting.values.erase(setting.values.begin() + mostValues - 1, setting.values.end() - 1);
  }
  return settings;
}

} // namespace mpilint::diagnosis
