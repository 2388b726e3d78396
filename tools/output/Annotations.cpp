// The formats that put findings on a pull request: GitHub's workflow commands, and GitLab's Code
// Quality report.
#include "tools/output/Json.h"

#include <fmt/format.h>

namespace mpilint {
namespace {

/// A failure, a file that is left out or a gap in a record, in the form of a finding.
Diagnostic noticeOf(std::string_view name, std::string_view severity, const Note &note) {
  Diagnostic notice;
  notice.check = name;
  notice.severity = severity;
  notice.place = note.place;
  notice.message = note.message;
  return notice;
}

/// Neither service has a place for notes, so they follow the message.
std::string describe(const Diagnostic &finding, const Sources &sources) {
  std::string text = finding.message;
  for (const Note &note : finding.notes)
    if (finding.message.find(note.message) == std::string::npos)
      text += fmt::format("\n{}:{}: {}", sources.relative(note.place.file).string(),
                          note.place.line, note.message);
  return finding.hint.empty() ? text : text + "\nHint: " + finding.hint;
}

std::string percentEncoded(std::string_view text, std::string_view special) {
  std::string encoded;
  for (const char c : text)
    encoded += special.find(c) == special.npos ? std::string(1, c) : fmt::format("%{:02X}", +c);
  return encoded;
}

std::string gitHubCommands(const std::vector<Diagnostic> &findings, Sources &sources) {
  std::string text;
  for (const Diagnostic &finding : findings) {
    const Place &place = finding.place;
    text += fmt::format("::{} ", finding.severity);
    if (!place.file.empty())
      text += "file=" + percentEncoded(sources.relative(place.file).string(), "%\r\n:,") + ",";
    if (place.line != 0)
      text += fmt::format("line={},", place.line);
    if (place.column != 0)
      text += fmt::format("col={},", place.column);
    text += fmt::format("title=mpi-lint {}::{}\n", finding.check,
                        percentEncoded(describe(finding, sources), "%\r\n"));
  }
  return text;
}

std::string gitLabReport(const std::vector<Diagnostic> &findings, Sources &sources) {
  Json issues = Json::array();
  for (const Diagnostic &finding : findings) {
    // GitLab drops an issue that has no path or no line.
    const std::string path =
        finding.place.file.empty() ? "." : sources.relative(finding.place.file).string();
    issues.push_back(
        {{"description", describe(finding, sources)},
         {"check_name", finding.check},
         {"fingerprint", finding.fingerprint},
         {"severity", finding.severity == "error"     ? "critical"
                      : finding.severity == "warning" ? "major"
                                                      : "info"},
         {"location", {{"path", path}, {"lines", {{"begin", std::max(finding.place.line, 1U)}}}}}});
  }
  return jsonText(issues);
}

std::string annotate(const std::vector<Diagnostic> &findings, Sources &sources, Format format) {
  return format == Format::GitHub ? gitHubCommands(findings, sources)
                                  : gitLabReport(findings, sources);
}

} // namespace

std::string checkAnnotations(const CheckOutcome &outcome, Sources &sources, Format format) {
  std::vector<Diagnostic> all;
  for (const Note &failure : outcome.failures)
    all.push_back(noticeOf("not-checked", "error", failure));
  for (const Note &entry : outcome.leftOut)
    all.push_back(noticeOf("left-out", "notice", entry));
  identify(all, sources);
  all.insert(all.begin(), outcome.findings.begin(), outcome.findings.end());
  return annotate(all, sources, format);
}

std::string reportAnnotations(const Report &report, Sources &sources, Format format) {
  std::vector<Diagnostic> all;
  for (const diagnosis::Problem &problem : report.problems)
    all.push_back(diagnosticOf(problem));
  for (const std::string &gap : report.gaps)
    all.push_back(noticeOf("incomplete-record", "notice", {{}, gap}));
  identify(all, sources);
  return annotate(all, sources, format);
}

} // namespace mpilint
