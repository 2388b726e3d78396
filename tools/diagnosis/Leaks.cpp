#include "tools/diagnosis/Leaks.h"

#include "runtime/record/FinalAudit.h"

#include <fmt/format.h>
#include <ranges>

namespace mpilint::diagnosis {
namespace {

constexpr std::size_t mostPathsShown = 3;

struct KindWords {
  std::string_view noun;
  std::string_view freedBy;
};

KindWords wordsFor(HandleKind kind) {
  constexpr KindWords words[] = {
      {"communicator", "MPI_Comm_free"}, {"window", "MPI_Win_free"},     {"file", "MPI_File_close"},
      {"datatype", "MPI_Type_free"},     {"group", "MPI_Group_free"},    {"op", "MPI_Op_free"},
      {"info object", "MPI_Info_free"},  {"request", "MPI_Request_free"}};
  return words[static_cast<std::size_t>(kind)];
}

std::string countText(std::uint64_t count, HandleKind kind) {
  return fmt::format("{} {}{}", count, wordsFor(kind).noun, count == 1 ? "" : "s");
}

/// Of one rank, the most first.
std::vector<HandlesRecord> handlesOf(const RankSnapshot &rank, bool withUnfinishedRequests) {
  std::map<std::tuple<Address, PathId, Call>, HandlesRecord> requests;
  for (const RequestRecord &request : rank.requests) {
    if (request.isEpoch() || callInfo(request.call).mode == Mode::Blocking ||
        (request.isUnfinished() && !withUnfinishedRequests))
      continue;
    const Site site = request.startedAt;
    HandlesRecord &held = requests[{site.returnAddress, site.path, request.call}];
    held = {site, held.live + 1 + request.repeats, request.call, HandleKind::Request};
  }
  std::vector<HandlesRecord> handles = rank.handles;
  // The runtime follows the world and MPI_COMM_SELF as if MPI_Init had made them.
  std::erase_if(handles, [](const HandlesRecord &held) { return held.madeBy == Call::Init; });
  std::ranges::copy(requests | std::views::values, std::back_inserter(handles));
  std::ranges::stable_sort(handles, std::greater(), &HandlesRecord::live);
  return handles;
}

/// One call in the program's code, which several paths may lead to.
struct Leak {
  RankSet ranks;
  std::uint64_t most = 0;           ///< On one rank.
  std::vector<HandlesRecord> paths; ///< On that rank.
};

/// The kind of handle that the call makes, if any.
std::optional<HandleKind> kindMadeBy(const CallInfo &info) {
  if (info.has(Role::NewComm))
    return HandleKind::Comm;
  // A window and a file each take a communicator of the library's.
  if (info.has(Role::NewWin) || info.has(Role::NewFile))
    return HandleKind::Win;
  if (info.has(Role::NewRequest))
    return HandleKind::Request;
  return info.family == Family::MakeType    ? std::optional(HandleKind::Type)
         : info.family == Family::MakeGroup ? std::optional(HandleKind::Group)
                                            : std::nullopt;
}

} // namespace

std::vector<Problem> explainLeaks(SnapshotAnalysis &analysis, std::uint64_t fewest) {
  using Place = std::pair<Address, Call>;
  std::map<Place, Leak> leaks;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    std::map<Place, Leak> own;
    for (const HandlesRecord &held : handlesOf(rank, false)) {
      Leak &leak = own[{held.madeAt.returnAddress, held.madeBy}];
      leak.most += held.live;
      leak.paths.push_back(held);
    }
    for (auto &[place, mine] : own) {
      if (mine.most < fewest)
        continue;
      Leak &leak = leaks[place];
      leak.ranks.add(rank.rank);
      if (mine.most > leak.most)
        leak = {leak.ranks, mine.most, std::move(mine.paths)};
    }
  }

  std::vector<const Leak *> largestFirst;
  for (const auto &[place, leak] : leaks)
    largestFirst.push_back(&leak);
  std::ranges::stable_sort(largestFirst, std::greater(), &Leak::most);
  std::vector<Problem> problems;
  for (const Leak *leak : largestFirst) {
    const HandlesRecord &largest = leak->paths.front();
    const bool isPersistent = callInfo(largest.madeBy).mode == Mode::Persistent;
    Problem &problem = problems.emplace_back(
        Problem{.kind = IncidentKind::HandleLeak,
                .severity = Severity::Warning,
                .message = fmt::format("{} never freed {}{} from one place", leak->ranks.text(),
                                       leak->ranks.size() > 1 && leak->most > 1 ? "up to " : "",
                                       countText(leak->most, largest.kind)),
                .hint = fmt::format("each needs a call of {}",
                                    largest.kind == HandleKind::Request && !isPersistent
                                        ? "MPI_Wait"
                                        : wordsFor(largest.kind).freedBy)});
    for (const HandlesRecord &held : leak->paths | std::views::take(mostPathsShown))
      problem.parties.push_back({leak->ranks,
                                 fmt::format("{}, {} live", callInfo(held.madeBy).name, held.live),
                                 analysis.places.stackAt(held.madeAt)});
    if (leak->paths.size() > mostPathsShown)
      problem.remarks.push_back({fmt::format("The others came to that place by {} more call paths.",
                                             leak->paths.size() - mostPathsShown)});
  }
  return problems;
}

void addHeldHandles(SnapshotAnalysis &analysis, const RaisedIncident &raised, Problem &problem) {
  const Snapshot &snapshot = analysis.snapshot;
  const ThreadSnapshot *thread = snapshot.threadOf(raised);
  const std::optional<HandleKind> wanted = thread != nullptr && thread->inCall()
                                               ? kindMadeBy(callInfo(thread->current.call))
                                               : std::nullopt;
  if ((!wanted && raised.incident.kind != IncidentKind::Killed) || snapshot.ranks.empty())
    return;
  const RankSnapshot *known = snapshot.rank(raised.rank);
  const RankSnapshot &rank = known != nullptr ? *known : snapshot.ranks.front();
  std::vector<HandlesRecord> handles = handlesOf(rank, true);
  std::erase_if(handles, [&](const HandlesRecord &held) {
    return wanted && held.kind != wanted &&
           (held.kind > HandleKind::File || wanted > HandleKind::File);
  });
  std::uint64_t total = 0;
  for (const HandlesRecord &held : handles)
    total += held.live;
  if (total < manyHandles)
    return;
  problem.remarks.push_back(
      {fmt::format("Rank {} holds {} handles{}. These places made the most of them:", rank.rank,
                   total, wanted ? ", and the library may have run out" : "")});
  for (const HandlesRecord &held : handles | std::views::take(mostPathsShown)) {
    const Stack &stack = analysis.places.stackAt(held.madeAt);
    std::string text =
        fmt::format("{} from {}", countText(held.live, held.kind), callInfo(held.madeBy).name);
    for (const StackFrame &frame : stack | std::views::take(3))
      text += fmt::format("{} {} {}", &frame == stack.data() ? " in" : " <", frame.function,
                          placeText(frame));
    problem.remarks.push_back({text, 1, stack.empty() ? StackFrame{} : stack.front()});
  }
}

} // namespace mpilint::diagnosis
