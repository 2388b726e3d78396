// Findings for a terminal, in the format of compilers, which editors can follow.
#include "tools/output/Formats.h"

#include <fmt/format.h>

namespace mpilint {
namespace {

constexpr const char *bold = "1", *magenta = "1;35", *cyan = "1;36", *green = "1;32";

bool continuesCharacter(char c) { return (c & 0xC0) == 0x80; }

/// Expands tabs, and keeps a source file's control characters from the terminal.
std::string printable(std::string_view text, std::size_t &width) {
  std::string result;
  width = 0;
  for (char c : text) {
    std::size_t cells = c == '\t' ? 8 - width % 8 : !continuesCharacter(c);
    if (c == '\t')
      result.append(cells, ' ');
    else
      result += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
    width += cells;
  }
  return result;
}

class Printer {
public:
  Printer(Sources &sources, bool color) : sources_(sources), color_(color) {}

  void finding(const Diagnostic &finding) {
    text += fmt::format("{} {} {}\n", where(finding.place), paint(magenta, "warning:"),
                        paint(bold, fmt::format("{} [{}]", finding.message, finding.check)));
    excerpt(finding.place);
    for (const Note &note : finding.notes) {
      text += fmt::format("{} {} {}\n", where(note.place), paint(cyan, "note:"), note.message);
      excerpt(note.place);
    }
    if (!finding.hint.empty())
      text += fmt::format("{} {}\n", paint(green, "hint:"), finding.hint);
    text += '\n';
  }

  void function(const ListedFunction &function) {
    text += fmt::format("{} '{}' is {} collective ({})\n", where(function.place), function.name,
                        function.always ? "always" : "sometimes", function.collective);
  }

  std::string text;

private:
  std::string paint(const char *style, std::string_view part) const {
    return color_ ? fmt::format("\033[{}m{}\033[0m", style, part) : std::string(part);
  }

  std::string where(const Place &place) const {
    return paint(bold, fmt::format("{}:{}:{}:", displayPath(place.file), place.line, place.column));
  }

  void excerpt(const Place &place) {
    auto line = sources_.line(place.file, place.line);
    if (!line)
      return;
    // Of a generated line, show only the part around the caret.
    constexpr std::size_t reach = 160;
    std::size_t caret = sources_.before(place.file, place.line, place.column).size();
    std::size_t first = caret > reach ? caret - reach / 2 : 0;
    std::size_t last = std::min(line->size(), caret + reach);
    while (first > 0 && continuesCharacter((*line)[first]))
      --first;
    while (last < line->size() && continuesCharacter((*line)[last]))
      ++last;
    std::size_t width = 0;
    text +=
        fmt::format("{:5} | {}\n", place.line, printable(line->substr(first, last - first), width));
    printable(line->substr(first, caret - first), width);
    text += fmt::format("{:{}} | {}{}\n", "", fmt::formatted_size("{:5}", place.line),
                        std::string(width, ' '), paint(green, "^"));
  }

  Sources &sources_;
  bool color_;
};

std::string counted(std::size_t count, const char *noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace

bool useColor(const Invocation &invocation) {
  if (invocation.color != "auto")
    return invocation.color == "always";
  bool toStdout = invocation.output.empty() || invocation.output == "-";
  return toStdout && isTerminal(stdout) && environment("NO_COLOR").empty();
}

std::string checkText(const CheckOutcome &outcome, Sources &sources, bool color) {
  Printer printer(sources, color);
  for (const Diagnostic &finding : outcome.findings)
    printer.finding(finding);
  if (outcome.functions)
    for (const ListedFunction &function : *outcome.functions)
      printer.function(function);
  return std::move(printer.text);
}

std::string evenGuardsText(const CheckOutcome &outcome, bool everything) {
  if (!outcome.runs || outcome.runs->evenGuards.empty())
    return "";
  std::map<std::string, std::vector<unsigned>> linesByFile;
  for (const Note &guard : outcome.runs->evenGuards)
    linesByFile[displayPath(guard.place.file)].push_back(guard.place.line);
  constexpr std::size_t mostFiles = 20;
  std::string text = "No run saw these guards on values that differ between ranks:\n";
  for (std::size_t shown = 0, width = 0; const auto &[file, lines] : linesByFile) {
    if (shown++ == mostFiles && !everything)
      return text + fmt::format("  ... and those of {} (--full lists them)\n",
                                counted(linesByFile.size() - mostFiles, "more file"));
    text += fmt::format("  {}:{}\n", printable(file, width), fmt::join(lines, ", "));
  }
  return text;
}

std::string checkSummary(const CheckOutcome &outcome) {
  std::string text;
  if (!outcome.failures.empty()) {
    text = fmt::format("incomplete after {}", counted(outcome.failures.size(), "error"));
    if (outcome.filesChecked == 0)
      return text + "; no file was checked";
    text += "; ";
  }
  text += outcome.functions ? counted(outcome.functions->size(), "collective function")
                            : counted(outcome.findings.size(),
                                      outcome.hiddenByBaseline ? "new finding" : "finding");
  text += outcome.runs
              ? fmt::format(" among {} seen in {}; {} never on uneven data",
                            counted(outcome.runs->guards, "guard"),
                            counted(outcome.runs->runs, "run"), outcome.runs->evenGuards.size())
              : " in " + counted(outcome.filesChecked, "file");
  if (outcome.hiddenByBaseline)
    text += fmt::format("; {} in the baseline", outcome.hiddenByBaseline);
  if (outcome.outsideChanges)
    text += fmt::format("; {} outside the changes", outcome.outsideChanges);
  if (!outcome.leftOut.empty())
    text += fmt::format("; {} left out", counted(outcome.leftOut.size(), "file"));
  return text;
}

} // namespace mpilint
