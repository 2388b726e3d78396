#include "tools/diff/Compare.h"

#include "tools/diagnosis/Overview.h"
#include "tools/diagnosis/Records.h"
#include "tools/diff/Wording.h"
#include "tools/support/Failure.h"

namespace mpilint::diff {
namespace {

/// A restart's first label is one that the original sets later than its own first.
std::optional<std::string> findRestartLabel(const Runs &runs) {
  std::array<Log, 2> logs{runs[0].open(0), runs[1].open(0)};
  if (!logs[0].nextLabel() || !logs[1].nextLabel() || logs[0].label() == logs[1].label())
    return std::nullopt;
  const std::array<std::string, 2> firsts{logs[0].label(), logs[1].label()};
  for (const int original : {0, 1})
    while (logs[original].nextLabel())
      if (logs[original].label() == firsts[1 - original])
        return firsts[1 - original];
  return std::nullopt;
}

snapshot::Snapshot readPlaces(const Run &run, diagnosis::Report &report) {
  try {
    return diagnosis::readRecord(run.folder);
  } catch (const diagnosis::RecordError &) {
    report.gaps.push_back(fmt::format(
        "The run in {} ended before it could save the names of its places.", run.folder.string()));
    return {};
  }
}

void describeEqualRuns(const Runs &runs, const std::vector<RankComparison> &ranks,
                       diagnosis::Report &report) {
  RankComparison all;
  for (const RankComparison &rank : ranks) {
    if (!rank.whyCut.empty())
      throw Failure("the runs are equal as far as both logs go, but {}", rank.whyCut);
    all.compared += rank.compared;
    all.ignored += rank.ignored;
    all.unread += rank.unread;
    all.otherArrivals += rank.otherArrivals;
  }
  report.job.state = fmt::format("The runs are equal in all {} transfers on {} rank{}.",
                                 all.compared, runs[0].ranks(), runs[0].ranks() == 1 ? "" : "s");
  if (all.otherArrivals != 0)
    report.gaps.emplace_back(
        "Some messages arrived in another order, which changed no later data.");
  if (all.ignored != 0)
    report.gaps.push_back(
        fmt::format("That leaves out {} that differ at ignored places.", all.ignored));
  if (all.unread != 0)
    report.gaps.push_back(fmt::format(
        "The data of {} transfers was not compared, because of their datatypes.", all.unread));
}

std::function<bool(PathId)> matcherOf(const Words &patterns,
                                      diagnosis::SymbolizedSnapshot &places) {
  constexpr IncidentKind kind = IncidentKind::InputDiffers;
  std::string rules;
  for (const std::string &pattern : patterns)
    rules += fmt::format("{}:{}\n", checkName(kind), pattern);
  return [&places, rules = Suppressions(rules, "--ignore"),
          known = std::map<PathId, bool>()](PathId path) mutable {
    const auto [verdict, isNew] = known.try_emplace(path);
    if (isNew)
      verdict->second = diagnosis::matches(rules, kind, places.stackAt({0, path}));
    return verdict->second;
  };
}

} // namespace

diagnosis::Report compareRuns(const Request &request) {
  const auto &[first, second] = request.folders;
  Runs runs{Run(first), Run(second)};
  if (runs[0].ranks() != runs[1].ranks())
    throw Failure("the runs cannot be compared: {} had {} ranks and {} had {}", first.string(),
                  runs[0].ranks(), second.string(), runs[1].ranks());
  // The logs keep only the start of a long label.
  runs[0].start = runs[1].start =
      request.label.empty() ? findRestartLabel(runs) : request.label.substr(0, mostExtraBytes - 1);

  diagnosis::Report report;
  if (runs[0].start)
    report.gaps.push_back(
        fmt::format("The runs were compared from the label '{}' on.", *runs[0].start));
  const std::array records{readPlaces(runs[0], report), readPlaces(runs[1], report)};
  report.job = diagnosis::summariseJob(records[0]);
  report.job.ranks = runs[0].ranks(); // The record may be missing.
  diagnosis::SymbolizedSnapshot firstPlaces(records[0]);
  diagnosis::SymbolizedSnapshot secondPlaces(records[1]);
  if (!request.ignored.empty())
    runs[0].ignores = matcherOf(request.ignored, firstPlaces);

  const std::vector<RankComparison> ranks = compareRanks(runs);
  if (!anyDiffers(ranks)) {
    describeEqualRuns(runs, ranks, report);
    return report;
  }
  report.problems = {explainLead(runs, {&firstPlaces, &secondPlaces}, findLead(runs, ranks))};
  report.job.state = fmt::format("It differs from the run in {}.", second.string());
  std::ranges::copy(firstPlaces.gaps(), std::back_inserter(report.gaps));
  return report;
}

} // namespace mpilint::diff
