#include "tools/diagnosis/Timeline.h"

#include "tools/diagnosis/Overview.h"

#include <ranges>

namespace mpilint::diagnosis {
namespace {

/// What one rank did at one step.
struct Visit {
  const Stack *stack = nullptr; ///< Null if the record does not tell.
  std::optional<Call> call{};
  std::uint64_t shape = 0;
  bool current = false;
  auto operator<=>(const Visit &) const = default;
};

class TimelineBuilder {
public:
  TimelineBuilder(SymbolizedSnapshot &places, CommunicatorId id,
                  const std::vector<Problem> &problems)
      : places_(places), id_(id), timeline_{places.nameOf(id)} {
    for (const Problem &problem : problems) {
      if (problem.parting && problem.parting->communicator == id) {
        parting_ = &*problem.parting;
        marks_[parting_->number].emplace_back("the ranks first parted here");
        marks_[std::max<std::uint64_t>(parting_->number - 1, 1)];
      }
      if (problem.mismatch && problem.mismatch->communicator == id)
        marks_[problem.mismatch->number].emplace_back("the ranks disagree here");
    }
  }

  Timeline finish() && {
    constexpr std::uint64_t mostSteps = 10;
    std::vector<std::pair<const RankSnapshot *, std::uint64_t>> members;
    std::uint64_t last = 0;
    for (const RankSnapshot &rank : places_.snapshot.ranks)
      if (const std::optional<std::uint64_t> started = rank.started(id_)) {
        members.emplace_back(&rank, *started);
        last = std::max(last, *started);
      }
    for (std::uint64_t back = 0; back < std::min(last, mostSteps); ++back)
      marks_[last - back];
    for (const auto &[number, marks] : marks_)
      timeline_.steps.push_back({number, marks});

    std::map<Course, RankSet> ranksOfCourse;
    for (const auto &[rank, started] : members) {
      Course course{started, {}};
      for (const Timeline::Step &step : timeline_.steps)
        course.second.push_back(visitOf(*rank, step.number));
      ranksOfCourse[std::move(course)].add(rank->rank);
    }
    std::vector<std::pair<Course, RankSet>> rows(ranksOfCourse.begin(), ranksOfCourse.end());
    std::ranges::sort(
        rows, {}, [](const auto &row) { return std::pair(row.second.size(), row.second.front()); });
    timeline_.omitted = keepExtremes(rows);
    for (const auto &[course, ranks] : rows) {
      timeline_.rows.push_back({ranks, course.first});
      for (std::size_t step = 0; step < course.second.size(); ++step)
        if (course.second[step].stack != nullptr)
          timeline_.rows.back().events.push_back(eventOf(course.second[step], ranks, step, rows));
    }
    return std::move(timeline_);
  }

private:
  /// The last collective begun, and a visit for each step.
  using Course = std::pair<std::uint64_t, std::vector<Visit>>;

  Visit visitOf(const RankSnapshot &rank, std::uint64_t number) {
    if (const auto [thread, entry] = rank.find(id_, number); entry != nullptr) {
      const Stack *&stack = stacks_[{entry->returnAddress, entry->call.path}];
      if (stack == nullptr)
        stack = &places_.stackAt({entry->returnAddress, entry->call.path});
      return {stack, entry->call.call, entry->call.shape,
              thread->inCall() && thread->current.communicator == id_ &&
                  thread->current.number == number};
    }
    if (parting_ != nullptr && parting_->number == number)
      for (const auto &[ranks, stack] : parting_->paths)
        if (ranks.contains(rank.rank))
          return {&stack};
    return {};
  }

  [[nodiscard]] Timeline::Event eventOf(const Visit &visit, const RankSet &ranks, std::size_t step,
                                        const std::vector<std::pair<Course, RankSet>> &rows) const {
    const std::uint64_t number = timeline_.steps[step].number;
    Timeline::Event event{number, visit.call ? std::string(callInfo(*visit.call).name) : "",
                          mainFrame(*visit.stack)};
    event.current = visit.current;
    for (const auto &[course, others] : rows) {
      const Visit &other = course.second[step];
      if (other.stack == nullptr)
        continue;
      if (visit.call && other.call && other.shape != visit.shape) {
        event.call =
            describeCall(places_.snapshot.rank(ranks.front())->find(id_, number).entry->call);
        event.differs = true;
      }
      if (event.path.empty() && *other.stack != *visit.stack) {
        event.path = pathUpToFork(*visit.stack, *other.stack);
        event.differs = true;
      }
    }
    return event;
  }

  SymbolizedSnapshot &places_;
  CommunicatorId id_;
  Timeline timeline_;
  const CollectiveMark *parting_ = nullptr;
  std::map<std::uint64_t, std::vector<std::string>> marks_; ///< For all steps, by number.
  std::map<std::pair<Address, PathId>, const Stack *> stacks_;
};

/// Those that the problems name, those in which ranks wait, and those that the odd ones used last.
std::vector<CommunicatorId> tellingCommunicators(const SnapshotAnalysis &analysis,
                                                 const std::vector<Problem> &problems) {
  constexpr std::size_t most = 6;
  std::vector<CommunicatorId> ids;
  const auto add = [&](CommunicatorId id) {
    if (id != 0 && ids.size() < most && std::ranges::count(ids, id) == 0)
      ids.push_back(id);
  };
  for (const Problem &problem : problems) {
    add(problem.parting ? problem.parting->communicator : 0);
    add(problem.mismatch ? problem.mismatch->communicator : 0);
  }
  for (const ThreadGroup &group : analysis.groups)
    if (const CollectiveCall *call = group.members.front().thread->collective())
      add(call->communicator);
  for (const ThreadGroup &group : analysis.groups)
    for (const HistoryEntry &entry : *group.members.front().thread->history | std::views::reverse)
      add(entry.call.communicator);
  return ids;
}

} // namespace

std::vector<Timeline> drawTimelines(SnapshotAnalysis &analysis,
                                    const std::vector<Problem> &problems) {
  std::vector<Timeline> timelines;
  for (const CommunicatorId id : tellingCommunicators(analysis, problems))
    timelines.push_back(TimelineBuilder(analysis.places, id, problems).finish());
  return timelines;
}

} // namespace mpilint::diagnosis
