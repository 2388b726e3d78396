// SARIF 2.1.0, as code scanning services and editors read it.
#include "tools/output/Json.h"
#include "tools/support/Install.h"

#include <fmt/format.h>

#include <cstring>

namespace mpilint {
namespace {

using namespace diagnosis;

constexpr const char *rootId = "SRCROOT";

std::string uriOf(const fs::path &path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (unsigned char c : path.string())
    uri += std::isalnum(c) || std::strchr("/-._~", c) ? std::string(1, static_cast<char>(c))
                                                      : fmt::format("%{:02X}", c);
  return uri;
}

/// Braces would start a placeholder (section 3.11.5), and "[text](target)" a link (3.11.6).
Json message(std::string_view text) {
  bool linkLike = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (char c : text) {
    if (c == '{' || c == '}')
      escaped += c;
    else if (linkLike && (c == '[' || c == ']'))
      escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

Place placeOf(const StackFrame &frame) {
  return {frame.line ? frame.file : "", static_cast<unsigned>(frame.line), 0};
}

class Log {
public:
  explicit Log(Sources &sources) : sources_(sources) {}

  void addRule(std::string_view name, std::string_view summary) {
    rules_.push_back({{"id", name},
                      {"shortDescription", message(summary)},
                      {"fullDescription", message(summary)},
                      {"help", message(fmt::format("Run 'mpi-lint explain {}'.", name))}});
  }

  void notify(const char *level, const Note &note) {
    Json notification = {{"level", level}, {"message", message(note.message)}};
    if (!note.place.file.empty())
      notification["locations"] = Json::array({location(note.place)});
    notifications_.push_back(notification);
  }

  Json location(const Place &place, std::string_view text = {}, const std::string &function = {}) {
    Json result = Json::object();
    if (!place.file.empty()) {
      fs::path path = sources_.relative(place.file);
      Json &physical = result["physicalLocation"];
      physical["artifactLocation"]["uri"] = uriOf(path);
      if (path.is_relative())
        physical["artifactLocation"]["uriBaseId"] = rootId;
      if (place.line)
        physical["region"]["startLine"] = place.line;
      if (place.line && place.column)
        physical["region"]["startColumn"] =
            1 + std::ranges::count_if(sources_.before(place.file, place.line, place.column),
                                      [](char c) { return (c & 0xC0) != 0x80; });
    }
    if (!function.empty())
      result["logicalLocations"][0] = {{"fullyQualifiedName", function}, {"kind", "function"}};
    if (!text.empty())
      result["message"] = message(text);
    return result;
  }

  Json &addResult(const Diagnostic &diagnostic) {
    std::string text = diagnostic.message;
    if (!diagnostic.hint.empty())
      text += "\nHint: " + diagnostic.hint;
    Json result = {{"ruleId", diagnostic.check},
                   {"level", diagnostic.severity},
                   {"message", message(text)},
                   {"partialFingerprints", {{"mpiLint/v1", diagnostic.fingerprint}}}};
    if (!diagnostic.place.file.empty())
      result["locations"][0] = location(diagnostic.place, {}, diagnostic.function);
    for (std::size_t id = 0; const Note &note : diagnostic.notes) {
      Json related = location(note.place, note.message);
      related["id"] = id++;
      result["relatedLocations"].push_back(related);
    }
    return results_.emplace_back(std::move(result));
  }

  std::string finish(bool successful) const {
    std::string root = uriOf(sources_.root() / "");
    Json run = {{"originalUriBaseIds", {{rootId, {{"uri", root}}}}},
                {"columnKind", "unicodeCodePoints"}};
    run["tool"]["driver"] = {
        {"name", "mpi-lint"}, {"semanticVersion", install::version()}, {"rules", rules_}};
    run["invocations"][0] = {{"executionSuccessful", successful},
                             {"toolExecutionNotifications", notifications_}};
    run["results"] = results_;
    return jsonText({{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/"
                                 "schemas/sarif-schema-2.1.0.json"},
                     {"version", "2.1.0"},
                     {"runs", Json::array({run})}});
  }

private:
  Sources &sources_;
  Json rules_ = Json::array(), results_ = Json::array(), notifications_ = Json::array();
};

/// From the cause to the call: the notes backwards.
Json threadFlow(const Diagnostic &finding, Log &log) {
  Json steps = Json::array();
  for (auto note = finding.notes.rbegin(); note != finding.notes.rend(); ++note)
    steps.push_back({{"location", log.location(note->place, note->message)}});
  steps.push_back({{"location", log.location(finding.place, finding.message)}});
  return {{"locations", steps}};
}

/// From `main` to what the ranks are doing.
Json threadFlow(const Party &party, Log &log) {
  std::string doing = fmt::format("{}: {}", party.ranks.text(), party.activity);
  for (const std::string &detail : party.details)
    doing += "\n" + detail;
  Json steps = Json::array();
  for (auto frame = party.stack.rbegin(); frame != party.stack.rend(); ++frame)
    steps.push_back({{"location", log.location(placeOf(*frame), frame->function, frame->function)},
                     {"nestingLevel", steps.size()}});
  if (steps.empty())
    steps.push_back({{"location", Json::object()}});
  steps.back()["location"]["message"] = message(doing);
  return {{"message", message(doing)}, {"locations", steps}};
}

} // namespace

Diagnostic diagnosticOf(const Problem &problem) {
  Diagnostic diagnostic;
  diagnostic.check = checkName(problem.kind);
  diagnostic.severity = problem.severity == Severity::Error ? "error" : "warning";
  diagnostic.message = problem.message;
  diagnostic.hint = problem.hint;
  const StackFrame place = diagnosis::placeOf(problem);
  diagnostic.place = placeOf(place);
  diagnostic.function = place.function;
  for (const Remark &remark : problem.remarks) {
    diagnostic.message += "\n" + remark.text;
    if (remark.place.line)
      diagnostic.notes.push_back({placeOf(remark.place), remark.text});
  }
  return diagnostic;
}

std::string checkSarif(const CheckOutcome &outcome, Sources &sources) {
  Log log(sources);
  for (const CheckInfo &check : allChecks)
    log.addRule(check.name, check.summary);
  const IncidentInfo &latent =
      *std::ranges::find(incidentTable, IncidentKind::LatentDivergence, &IncidentInfo::kind);
  if (outcome.runs || std::ranges::count(outcome.findings, latent.name, &Diagnostic::check) != 0)
    log.addRule(latent.name, latent.summary);
  if (outcome.runs)
    for (const Note &guard : outcome.runs->evenGuards)
      log.notify("note", guard);
  for (const Note &failure : outcome.failures)
    log.notify("error", failure);
  for (const Note &entry : outcome.leftOut)
    log.notify("note", entry);
  for (const Diagnostic &finding : outcome.findings) {
    Json flow = threadFlow(finding, log);
    log.addResult(finding)["codeFlows"][0]["threadFlows"][0] = flow;
  }
  return log.finish(outcome.failures.empty());
}

std::string reportSarif(const Report &report, Sources &sources) {
  Log log(sources);
  for (const IncidentInfo &check : incidentTable)
    log.addRule(check.name, check.summary);
  for (const std::string &gap : report.gaps)
    log.notify("warning", {{}, gap});
  std::vector<Diagnostic> diagnostics;
  for (const Problem &problem : report.problems)
    diagnostics.push_back(diagnosticOf(problem));
  identify(diagnostics, sources);
  // Viewers give up on a result with thousands of flows; the most telling come first.
  constexpr std::size_t maxFlows = 20;
  for (std::size_t i = 0; i < diagnostics.size(); ++i) {
    Json &result = log.addResult(diagnostics[i]);
    // Code scanning services reject a result without a file and a line.
    if (diagnostics[i].place.file.empty()) {
      const StackFrame place = diagnosis::placeOf(report.problems[i]);
      const std::string &program = report.job.path.empty() ? report.job.program : report.job.path;
      result["locations"][0] =
          log.location({place.module.empty() ? program : place.module, 1, 0},
                       "The line is not known: build with -g.", place.function);
    }
    const std::vector<Party> &parties = report.problems[i].parties;
    for (std::size_t k = 0; k < std::min(parties.size(), maxFlows); ++k)
      result["codeFlows"][0]["threadFlows"].push_back(threadFlow(parties[k], log));
  }
  return log.finish(true);
}

} // namespace mpilint
