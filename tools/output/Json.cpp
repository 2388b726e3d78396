// The JSON documents of `check` and `report`.
#include "tools/output/Json.h"

#include "tools/support/Install.h"

namespace mpilint {
namespace {

using namespace diagnosis;

/// Rises when a member is removed or changes its meaning.
constexpr int documentVersion = 1;

class Converter {
public:
  Converter(Sources &sources, bool withRanges) : sources_(sources), withRanges_(withRanges) {}

  Json start(const char *kind) const {
    return {{"version", documentVersion},
            {"kind", kind},
            {"toolVersion", install::version()},
            {"root", sources_.root().string()}};
  }

  template <typename T> Json of(const std::vector<T> &items) const {
    Json array = Json::array();
    for (const T &item : items)
      array.push_back(of(item));
    return array;
  }

  Json of(const Place &place) const {
    return {{"file", sources_.relative(place.file).string()},
            {"line", place.line},
            {"column", place.column}};
  }

  Json of(const Note &note) const { return {{"place", of(note.place)}, {"message", note.message}}; }

  Json of(const Diagnostic &finding) const {
    return {{"check", finding.check},
            {"message", finding.message},
            {"place", of(finding.place)},
            {"function", finding.function},
            {"notes", of(finding.notes)},
            {"hint", finding.hint},
            {"fingerprint", finding.fingerprint}};
  }

  Json of(const ListedFunction &function) const {
    return {{"name", function.name},
            {"place", of(function.place)},
            {"always", function.always},
            {"collective", function.collective}};
  }

  Json of(const RankSet::Range &range) const { return Json::array({range.first, range.last}); }

  Json of(const RankSet &ranks) const {
    Json result = {{"text", ranks.text()}, {"count", ranks.size()}};
    if (withRanges_)
      result["ranges"] = of(ranks.ranges());
    return result;
  }

  Json of(const StackFrame &frame) const {
    Json result = {{"function", frame.function},
                   {"file", frame.line ? sources_.relative(frame.file).string() : frame.file},
                   {"line", frame.line}};
    for (const auto &[name, holds] :
         {std::pair("library", frame.inLibrary), std::pair("changed", frame.sourceChanged),
          std::pair("lastCall", frame.isLastCall)})
      if (holds)
        result[name] = true;
    return result;
  }

  Json of(const Party &party) const {
    return {{"ranks", of(party.ranks)}, {"activity", party.activity},
            {"stack", of(party.stack)}, {"place", of(mainFrame(party.stack))},
            {"details", party.details}, {"failed", party.failed}};
  }

  Json of(const Remark &remark) const {
    return {{"text", remark.text},
            {"depth", remark.depth},
            {"place", of(remark.place)},
            {"kind", remark.kind == Remark::Kind::Branch      ? "branch"
                     : remark.kind == Remark::Kind::Candidate ? "candidate"
                                                              : "note"}};
  }

  Json of(const Problem &problem) const {
    return {{"check", checkName(problem.kind)},
            {"severity", problem.severity == Severity::Error ? "error" : "warning"},
            {"message", problem.message},
            {"place", of(placeOf(problem))},
            {"parties", of(problem.parties)},
            {"remarks", of(problem.remarks)},
            {"hint", problem.hint}};
  }

  Json of(const WaitGraph::Vertex &vertex) const {
    return {{"ranks", of(vertex.ranks)},       {"activity", vertex.activity},
            {"place", of(vertex.place)},       {"waiting", vertex.waiting},
            {"deadlocked", vertex.deadlocked}, {"failed", vertex.failed},
            {"details", vertex.details}};
  }

  Json of(const WaitGraph::Edge &edge) const {
    return {{"from", edge.from}, {"to", edge.to}, {"reason", edge.reason}, {"anyOf", edge.anyOf}};
  }

  Json of(const Timeline::Step &step) const {
    return {{"number", step.number}, {"marks", step.marks}};
  }

  Json of(const Timeline &timeline) const {
    return {{"name", timeline.communicator},
            {"steps", of(timeline.steps)},
            {"omitted", timeline.omitted}};
  }

  Json rowsOf(const std::vector<Timeline> &timelines) const {
    Json rows = Json::array();
    for (const Timeline &timeline : timelines) {
      for (const Timeline::Row &row : timeline.rows) {
        Json events = Json::array();
        for (const Timeline::Event &event : row.events)
          events.push_back({{"communicator", timeline.communicator},
                            {"number", event.number},
                            {"call", event.call},
                            {"place", of(event.place)},
                            {"path", of(event.path)},
                            {"differs", event.differs},
                            {"current", event.current}});
        rows.push_back({{"ranks", of(row.ranks)},
                        {"communicator", &timeline - timelines.data()},
                        {"started", row.started},
                        {"events", events}});
      }
    }
    return rows;
  }

  Json of(const StackTree &tree) const {
    return {{"frame", of(tree.frame)}, {"ranks", of(tree.ranks)}, {"children", of(tree.children)}};
  }

  Json of(const AbsentRank &absent) const {
    return {{"rank", absent.rank}, {"host", absent.host}, {"process", absent.process}};
  }
  Json of(const PendingRequests &requests) const {
    return {{"ranks", of(requests.ranks)},         {"count", requests.count},
            {"description", requests.description}, {"startedAt", of(requests.startedAt)},
            {"awaited", requests.awaited},         {"failed", requests.failed}};
  }

  Json of(const Setting::Value &value) const {
    return {{"text", value.text}, {"ranks", of(value.ranks)}};
  }

  Json of(const Setting &setting) const {
    return {{"name", setting.name}, {"values", of(setting.values)}};
  }

  Json of(const JobSummary &job) const {
    return {{"id", job.id},       {"program", job.program}, {"library", job.library},
            {"ranks", job.ranks}, {"nodes", job.nodes},     {"startedAt", job.startedAt},
            {"state", job.state}, {"path", job.path},       {"record", job.record}};
  }

private:
  Sources &sources_;
  bool withRanges_;
};

} // namespace

Json checkDocument(const CheckOutcome &outcome, Sources &sources) {
  Converter convert(sources, false);
  Json document = convert.start("check");
  document["filesChecked"] = outcome.filesChecked;
  document["hiddenByBaseline"] = outcome.hiddenByBaseline;
  document["failures"] = convert.of(outcome.failures);
  document["outsideChanges"] = outcome.outsideChanges;
  document["leftOut"] = convert.of(outcome.leftOut);
  document["findings"] = convert.of(outcome.findings);
  if (outcome.functions)
    document["functions"] = convert.of(*outcome.functions);
  if (outcome.runs)
    document["evidence"] = {{"runs", outcome.runs->runs},
                            {"guards", outcome.runs->guards},
                            {"evenGuards", convert.of(outcome.runs->evenGuards)}};
  return document;
}

Json reportDocument(const Report &report, Sources &sources, bool withRanges) {
  Converter convert(sources, withRanges);
  Json document = convert.start("report");
  document["job"] = convert.of(report.job);
  document["problems"] = convert.of(report.problems);
  document["waits"] = {{"vertices", convert.of(report.waits.vertices)},
                       {"edges", convert.of(report.waits.edges)},
                       {"omitted", report.waits.omitted}};
  document["communicators"] = convert.of(report.timelines);
  document["timeline"] = convert.rowsOf(report.timelines);
  document["stacks"] = convert.of(report.stacks.children);
  document["absent"] = convert.of(report.absent);
  document["requests"] = convert.of(report.requests);
  document["settings"] = convert.of(report.settings);
  document["gaps"] = report.gaps;
  return document;
}

std::string checkJson(const CheckOutcome &outcome, Sources &sources) {
  return jsonText(checkDocument(outcome, sources));
}

std::string reportJson(const Report &report, Sources &sources) {
  return jsonText(reportDocument(report, sources, true));
}

} // namespace mpilint
