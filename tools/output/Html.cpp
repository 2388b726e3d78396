// One self-contained page: the JSON document, the source lines that it names, and a script that
// draws them. The script sets only text, never markup, so nothing of the user's is interpreted.
#include "tools/output/Json.h"
#include "tools/support/Install.h"

#include <fmt/format.h>

namespace mpilint {
namespace {

using namespace diagnosis;

void collectSources(const Json &value, Sources &sources, nlohmann::json &files) {
  if (value.is_structured())
    for (const Json &child : value)
      collectSources(child, sources, files);
  if (!value.is_object() || !value.contains("file") || value["line"] == 0 ||
      value.contains("changed"))
    return;
  constexpr int context = 4;
  constexpr std::size_t longestLine = 400;
  std::string file = value["file"];
  int center = value["line"];
  for (int number = std::max(1, center - context); number <= center + context; ++number)
    if (auto line = sources.line(sources.root() / file, number))
      files[file][std::to_string(number)] = line->substr(0, longestLine);
}

std::string page(Json document, Sources &sources, const std::string &script) {
  nlohmann::json files = nlohmann::json::object();
  collectSources(document, sources, files);
  document["sources"] = files;
  // In JSON, '<' occurs only within strings, where this spelling cannot end the element.
  std::string data;
  for (char c : jsonText(document, -1))
    data += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>mpi-lint</title>
<style>
{}</style>
<main><noscript>This page needs JavaScript.</noscript></main>
<script id="data" type="application/json">{}</script>
<script>
{}{}</script>
</html>
)",
                     install::resource("html/page.css"), data, install::resource("html/page.js"),
                     script);
}

} // namespace

std::string checkHtml(const CheckOutcome &outcome, Sources &sources) {
  return page(checkDocument(outcome, sources), sources, install::resource("html/check.js"));
}

std::string reportHtml(const Report &report, Sources &sources) {
  return page(reportDocument(report, sources, false), sources,
              install::resource("html/graph.js") + install::resource("html/report.js"));
}

} // namespace mpilint
