#include "tools/diagnosis/Overview.h"

#include "runtime/base/Spelling.h"
#include "runtime/record/NodeFile.h"

#include <fmt/format.h>
#include <unordered_set>

namespace mpilint::diagnosis {

namespace {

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

std::string stateOfLiveJob(const Snapshot &snapshot) {
  constexpr std::uint32_t stillAfterMs = 2000;
  RankSet moving;
  RankSet still;
  std::uint32_t shortestMs = UINT32_MAX;
  for (const RankSnapshot &rank : snapshot.ranks) {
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

JobSummary summariseJob(const Snapshot &snapshot) {
  return {jobName(snapshot.job),
          snapshot.program,
          snapshot.library,
          snapshot.startedAt,
          snapshot.worldSize,
          snapshot.nodeCount,
          snapshot.live ? stateOfLiveJob(snapshot) : "The job has ended.",
          snapshot.modules.empty() ? "" : snapshot.modules.front().path};
}

WaitGraph drawWaits(const SnapshotAnalysis &analysis, const std::vector<const Waiter *> &stuck) {
  const std::unordered_set<const Waiter *> isStuck(stuck.begin(), stuck.end());
  std::vector<const ThreadGroup *> groups;
  for (const ThreadGroup &group : analysis.groups)
    groups.push_back(&group);
  WaitGraph graph;
  graph.omitted = keepExtremes(groups);
  for (std::size_t from = 0; from < groups.size(); ++from) {
    const ThreadGroup &group = *groups[from];
    const Waiter *waiter = analysis.waits.find(*group.members[0].thread);
    graph.vertices.push_back({group.party.ranks, group.party.activity, mainFrame(group.party.stack),
                              !group.awaited.empty(), isStuck.contains(waiter), group.party.failed,
                              group.party.details});
    const bool anyOf = waiter != nullptr && (waiter->obstacles[0].anyRank ||
                                             (waiter->anyObstacle && waiter->obstacles.size() > 1));
    for (std::size_t to = 0; to < groups.size(); ++to)
      if (intersects(group.awaited, groups[to]->party.ranks))
        graph.edges.push_back(
            {from, to, std::string(callInfo(group.members[0].thread->current.call).name), anyOf});
  }
  return graph;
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
  constexpr std::size_t mostEnvelopes = 32;
  using Origin = std::tuple<bool, bool, Address, PathId, Call, Direction>;
  using Envelope = std::tuple<bool, CommunicatorId, int, int, std::int64_t, int>;
  std::map<Origin, std::map<Envelope, PendingRequests>> all;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    for (const RequestRecord &request : rank.requests) {
      const bool failed = request.state == RequestState::Failed;
      if (request.state != RequestState::Active && !failed)
        continue;
      const bool awaited = failed || request.waiter != 0;
      auto &alike = all[{!failed, !awaited, request.startedAt.returnAddress, request.startedAt.path,
                         request.call, request.direction}];
      const Envelope envelope{false,       request.communicator, request.peer,
                              request.tag, request.count,        request.elementSize};
      const bool isOneOfMany = alike.size() >= mostEnvelopes && !alike.contains(envelope);
      PendingRequests &entry = alike[isOneOfMany ? Envelope{true, 0, 0, 0, 0, 0} : envelope];
      if (entry.count++ == 0) {
        entry.description = isOneOfMany ? fmt::format("{}, with other peers, tags or sizes",
                                                      callInfo(request.call).name)
                                        : describeRequest(analysis.places, request);
        entry.startedAt = analysis.places.placeAt(request.startedAt);
        entry.awaited = awaited;
        entry.failed = failed;
      }
      entry.ranks.add(rank.rank);
    }
  }
  std::vector<PendingRequests> list;
  for (auto &[origin, alike] : all) {
    const std::ptrdiff_t first = std::ssize(list);
    for (auto &[envelope, entry] : alike)
      list.push_back(std::move(entry));
    std::ranges::stable_sort(list.begin() + first, list.end(), {},
                             [](const PendingRequests &entry) { return entry.ranks.front(); });
  }
  return list;
}

void noteMissingLines(Report &report) {
  std::set<std::string> files;
  const auto visit = [&](const auto &self, const StackTree &node, const StackFrame *outermost) {
    if (node.frame.line != 0)
      return;
    if (outermost == nullptr && !node.frame.file.empty())
      outermost = &node.frame;
    // A file that is gone has a gap of its own, and -g would not help.
    if (node.children.empty() && outermost != nullptr &&
        std::ranges::none_of(report.gaps, [&](const std::string &gap) {
          return gap.starts_with(fmt::format("'{}'", outermost->module));
        }))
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
