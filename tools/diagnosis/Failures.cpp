#include "tools/diagnosis/Failures.h"

#include "runtime/snapshot/Sightings.h"
#include "tools/diagnosis/Leaks.h"
#include "tools/diagnosis/Symbols.h"

#include <fmt/format.h>

namespace mpilint::diagnosis {

namespace {

Severity severityOf(const RaisedIncident &raised) {
  return raised.fatal ? Severity::Error : Severity::Warning;
}

void addFailedRequests(SnapshotAnalysis &analysis, int rank, Problem &problem) {
  constexpr std::size_t mostRemarks = 6;
  for (const RequestRecord &request : analysis.snapshot.rank(rank)->requests) {
    if (request.state != RequestState::Failed || problem.remarks.size() >= mostRemarks)
      continue;
    const StackFrame place = analysis.places.placeAt(request.startedAt);
    const bool hasPeer = request.direction <= Direction::Probe && request.peer != anyPeer;
    problem.remarks.push_back({fmt::format(
        "{} failed: {}",
        request.position >= 0 ? fmt::format("Request {}", request.position) : "This message",
        describeRequest(analysis.places, request))});
    problem.remarks.push_back(
        {fmt::format("started{}{}", atPlace(place),
                     hasPeer ? "; its peer is " + rankAndHost(analysis.snapshot, request.peer)
                             : ""),
         1, place});
  }
}

void addSettings(const std::vector<Setting> &settings, Problem &problem) {
  constexpr std::size_t mostLines = 4;
  constexpr std::size_t longestLine = 200;
  std::size_t shown = 0;
  for (const Setting &setting : settings) {
    if (setting.values.size() == 1 || shown == mostLines)
      continue;
    std::string text = setting.name + " differs:";
    for (const auto &[value, ranks] : setting.values)
      if (text.size() < longestLine)
        text += fmt::format(" {} on {};", value, ranks.text());
    text.pop_back();
    problem.remarks.push_back({text, 1});
    ++shown;
  }
  std::string common;
  for (const Setting &setting : settings) {
    if (setting.values.size() == 1 && common.size() < longestLine) {
      common +=
          fmt::format("{}{}={}", common.empty() ? "" : " ", setting.name, setting.values[0].text);
      ++shown;
    }
  }
  if (shown < settings.size())
    common += fmt::format(" and {} more", settings.size() - shown);
  if (!common.empty())
    problem.remarks.push_back({common, 1});
}

/// The ranks that freed a communicator, by its position.
using FreeSides = std::map<std::uint64_t, std::pair<RankSet, const FreeRecord *>>;

} // namespace

bool isCrash(IncidentKind kind) {
  return kind == IncidentKind::MpiError || kind == IncidentKind::Signal ||
         kind == IncidentKind::UncaughtException || kind == IncidentKind::MissingFinalize ||
         kind == IncidentKind::Killed || kind == IncidentKind::Sanitizer;
}

Problem explainCrash(SnapshotAnalysis &analysis, const RaisedIncident &raised,
                     const std::vector<Setting> &settings) {
  const Snapshot &snapshot = analysis.snapshot;
  Problem problem{raised.incident.kind, severityOf(raised), raised.incident.text};
  // Older records hold the name as the source spells it, in quotes.
  if (std::string &text = problem.message;
      text.starts_with(uncaughtTypePrefix) && !text.ends_with('\''))
    text = fmt::format("{}'{}'", uncaughtTypePrefix, demangle(&text[uncaughtTypePrefix.size()]));
  const RankSnapshot *rank = snapshot.rank(raised.rank);
  if (rank != nullptr) {
    problem.message = fmt::format("{} {}", rankAndHost(snapshot, raised.rank), problem.message);
    addFailedRequests(analysis, raised.rank, problem);
  }
  const ThreadSnapshot *thread = analysis.snapshot.threadOf(raised);
  analysis.addParties(problem, [&](const ThreadGroup &group) { return group.holds(thread); });
  analysis.addParties(problem, [](const ThreadGroup &) { return true; });
  if (problem.severity == Severity::Error) {
    addHeldHandles(analysis, raised, problem);
    problem.remarks.push_back({"MPI library: " + snapshot.library});
    addSettings(settings, problem);
  }
  if (problem.kind == IncidentKind::MissingFinalize)
    problem.hint = "call MPI_Finalize on every rank, or MPI_Abort to end the whole job";
  return problem;
}

Problem explainFreeOrder(SnapshotAnalysis &analysis, RaisedIncident &raised) {
  std::map<CommunicatorId, FreeSides> frees;
  for (const RankSnapshot &rank : analysis.snapshot.ranks) {
    for (const FreeRecord &entry : rank.frees) {
      auto &[ranks, example] = frees[entry.communicator][entry.position];
      ranks.add(rank.rank);
      example = &entry;
    }
  }
  auto odd = frees.find(raised.incident.communicator);
  if (odd == frees.end() || odd->second.size() == 1)
    odd = std::ranges::find_if(frees, [](const auto &entry) { return entry.second.size() > 1; });
  const bool kept = odd == frees.end();
  if (kept)
    odd = std::ranges::find_if(
        frees, [&](const auto &entry) { return analysis.snapshot.communicator(entry.first); });

  Problem problem{IncidentKind::FreeOrder, Severity::Warning,
                  "ranks free a communicator at different points, which deadlocks where "
                  "MPI_Comm_free synchronises"};
  problem.hint = "free communicators in one order on all ranks, not when a last owner lets go";
  if (odd == frees.end()) {
    problem.remarks.push_back({"That free is too old for the record to show."});
    return problem;
  }
  raised.incident.communicator = odd->first;
  const std::uint64_t earliest = odd->second.begin()->first;
  for (const auto &[position, side] : odd->second) {
    const std::uint64_t later = position - earliest;
    problem.parties.push_back({side.first,
                               later == 0
                                   ? "MPI_Comm_free"
                                   : fmt::format("MPI_Comm_free, {} collective{} later", later,
                                                 later == 1 ? " or free" : "s or frees"),
                               analysis.places.stackAt(side.second->freedAt)});
  }
  const StackFrame made = analysis.places.placeAt(odd->second.begin()->second.second->madeAt);
  problem.remarks.push_back({fmt::format("The communicator was made{}.", atPlace(made)), 0, made});
  if (kept) {
    problem.remarks.push_back({"Its other members never freed it."});
    problem.hint = "every member must free the communicator";
  }
  return problem;
}

Problem explainPlainly(SnapshotAnalysis &analysis, const RaisedIncident &raised) {
  const Incident &incident = raised.incident;
  Problem problem{incident.kind, severityOf(raised), incident.text};
  const RankSnapshot *rank = analysis.snapshot.rank(raised.rank);
  if (incident.kind == IncidentKind::BufferInUse && rank != nullptr && rank->conflict) {
    problem.parties.push_back(
        {{raised.rank},
         fmt::format("started the {} here", callInfo(rank->conflict->call).name),
         analysis.places.stackAt(rank->conflict->startedAt)});
    problem.hint = "leave the buffer alone until that operation is complete, or use another buffer";
  }
  if (incident.kind == IncidentKind::ThreadLevel)
    problem.hint = "ask MPI_Init_thread for the level that the program needs, and check its answer";
  if (incident.kind == IncidentKind::LargeTag)
    problem.hint = "keep tags below 32768, or below the attribute MPI_TAG_UB";
  if (incident.text == mismatchText)
    problem.message += " that is too old for the record to show";
  const ThreadSnapshot *thread = analysis.snapshot.threadOf(raised);
  analysis.addParties(problem, [&](const ThreadGroup &group) {
    if (incident.kind != IncidentKind::ConcurrentCollectives)
      return group.holds(thread);
    return std::ranges::any_of(group.members, [&](const auto &member) {
      return member.rank == rank && member.thread->inCall() &&
             member.thread->current.communicator == incident.communicator;
    });
  });
  if (incident.kind == IncidentKind::ConcurrentCollectives)
    problem.hint = "give each thread its own communicator, with MPI_Comm_dup";
  return problem;
}

} // namespace mpilint::diagnosis
