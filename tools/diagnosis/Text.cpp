#include "tools/diagnosis/Text.h"

#include "runtime/base/Spelling.h"
#include "tools/diagnosis/SourceLine.h"

#include <algorithm>
#include <fmt/color.h>
#include <fmt/format.h>
#include <set>
#include <span>

namespace mpilint::diagnosis {
namespace {

/// How much of each list is shown. The first that lets the text fit a screen is used.
struct Brevity {
  std::size_t items;
  std::size_t frames;
  std::size_t remarks;
};
constexpr Brevity complete{SIZE_MAX, SIZE_MAX, SIZE_MAX};
constexpr Brevity brevities[] = {{8, 12, 30}, {6, 6, 24}, {5, 4, 18},
                                 {4, 3, 14},  {3, 2, 8},  {2, 1, 4}};
constexpr std::ptrdiff_t screenLines = 56;

/// Names and labels come from the program, and must not drive the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return text;
}

std::string shortened(const std::string &text, std::size_t longest) {
  if (text.size() <= longest)
    return text;
  // Not in the middle of a character.
  while (longest > 0 && (text[longest] & 0xc0) == 0x80)
    --longest;
  return text.substr(0, longest) + "...";
}

template <class Item>
std::span<const Item> first(const std::vector<Item> &items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

class Writer {
public:
  Writer(TextStyle style, Brevity brevity) : style_(style), brevity_(brevity) {}

  const std::string &text() const { return text_; }

  void problems(const Report &report) {
    for (const Problem &problem : report.problems)
      this->problem(problem);
    if (std::ranges::count(report.problems, IncidentKind::LateRank, &Problem::kind) != 0)
      absent(2, report.absent);
    gaps(report);
    if (!report.savedAt.empty())
      line(2, "Full record: mpi-lint report " + report.savedAt);
  }

  void status(const Report &report) {
    const JobSummary &job = report.job;
    line(0,
         fmt::format("job {}: {}, {} rank{} on {} node{}, {}", job.id, job.program, job.ranks,
                     job.ranks == 1 ? "" : "s", job.nodes, job.nodes == 1 ? "" : "s", job.library));
    line(0, job.state);
    tree(report.stacks, 0);
    absent(0, report.absent);
    if (!report.requests.empty())
      line(0, "Pending requests:");
    for (const PendingRequests &requests : first(report.requests, brevity_.items))
      line(2,
           fmt::format("{}  {}{}{}", requests.ranks.text(), requests.description,
                       requests.count > 1 ? fmt::format(" and {} like it", requests.count - 1) : "",
                       requests.startedAt.file.empty()
                           ? ""
                           : ", started at " + placeText(requests.startedAt)));
    more(2, report.requests.size(), brevity_.items, "kinds");
    if (style_.everything)
      settings(report.settings);
    gaps(report);
  }

private:
  void line(std::size_t indent, const std::string &text) {
    text_ += std::string(indent, ' ') + printable(text) + '\n';
  }

  void more(std::size_t indent, std::size_t count, std::size_t shown, std::string_view what) {
    if (count > shown)
      line(indent, fmt::format("... and {} more {}", count - shown, what));
  }

  void source(std::size_t indent, const StackFrame &place) {
    if (!quoted_.emplace(place.file, place.line).second)
      return;
    if (const std::string text = shortened(sourceLine(place), 100); !text.empty())
      line(indent, fmt::format("{:>5} | {}", place.line, text));
  }

  std::string nameOf(const StackFrame &frame) const {
    return frame.function.empty() ? "?" : shortened(frame.function, style_.everything ? 999 : 60);
  }

  void stack(const Stack &frames) {
    std::size_t width = 0;
    for (const StackFrame &frame : first(frames, brevity_.frames))
      width = std::max(width, nameOf(frame).size());
    std::size_t next = 0;
    for (std::size_t shown = 0; next < frames.size() && shown < brevity_.frames; ++shown) {
      const StackFrame &frame = frames[next];
      std::size_t repeats = 0;
      for (; next < frames.size() && frames[next] == frame; ++next)
        ++repeats;
      line(6,
           std::string(trim(fmt::format("{:{}}  {}{}", nameOf(frame), width, placeText(frame),
                                        repeats > 1 ? fmt::format(" ({} times)", repeats) : ""))));
      if (frame == mainFrame(frames))
        source(6, frame);
    }
    more(6, frames.size(), next, "frames");
  }

  void problem(const Problem &problem) {
    const bool isError = problem.severity == Severity::Error;
    const fmt::text_style bold = style_.colour ? fmt::emphasis::bold : fmt::text_style();
    const auto colour = isError ? fmt::terminal_color::red : fmt::terminal_color::magenta;
    text_ += fmt::format(style_.colour ? bold | fmt::fg(colour) : bold,
                         "mpi-lint: {}:", isError ? "error" : "warning");
    text_ += fmt::format(bold, " {} [{}]", printable(problem.message), checkName(problem.kind));
    text_ += '\n';

    // The last is often the crowd, without which the odd ones out make no sense.
    std::vector<const Party *> parties;
    for (const Party &party : first(problem.parties, brevity_.items))
      parties.push_back(&party);
    if (parties.size() < problem.parties.size())
      parties.back() = &*std::ranges::max_element(
          problem.parties.begin() + std::ssize(parties) - 1, problem.parties.end(), {},
          [](const Party &party) { return party.ranks.size(); });
    std::size_t width = 0;
    for (const Party *party : parties)
      width = std::max(width, party->ranks.text().size());
    for (const Party *party : parties) {
      line(2, fmt::format("{:{}}  {}", party->ranks.text(), width, party->activity));
      stack(party->stack);
      for (const std::string &detail : party->details)
        line(4, detail);
    }
    more(2, problem.parties.size(), parties.size(), "groups of ranks");

    for (const Remark &remark : first(problem.remarks, brevity_.remarks)) {
      line(2 + 2 * remark.depth, remark.text);
      source(6, remark.place);
    }
    if (!problem.hint.empty())
      line(2, "Hint: " + problem.hint);
  }

  /// Ranks are named only where they part.
  void tree(const StackTree &node, std::size_t indent) {
    const bool parts = node.children.size() > 1 || indent == 0;
    for (const StackTree &child : node.children) {
      const std::size_t position = &child - node.children.data();
      if (position + 1 >= brevity_.items && &child != &node.children.back()) {
        if (position + 1 == brevity_.items)
          more(indent, node.children.size(), brevity_.items, "places");
        continue;
      }
      if (parts)
        line(indent, child.ranks.text());
      std::vector<const StackTree *> run{&child};
      while (run.back()->children.size() == 1)
        run.push_back(run.back()->children.data());
      const std::size_t skipped = run.size() - 1 - std::min(run.size() - 1, brevity_.frames);
      more(indent + 2, skipped, 0, "outer frames");
      for (const StackTree *step : std::span(run).subspan(skipped))
        line(indent + 2, step->children.empty()
                             ? "> " + step->frame.function
                             : fmt::format("{}  {}", nameOf(step->frame), placeText(step->frame)));
      tree(*run.back(), indent + 2);
    }
  }

  void absent(std::size_t indent, const std::vector<AbsentRank> &ranks) {
    for (const auto &[rank, host, process] : first(ranks, brevity_.items))
      line(indent, fmt::format("Absent: rank {} is process {} on {}.", rank, process, host));
    more(indent, ranks.size(), brevity_.items, "absent ranks, which --full lists");
  }

  void settings(const std::vector<Setting> &settings) {
    if (!settings.empty())
      line(0, "Settings:");
    for (const Setting &setting : settings)
      for (const auto &[value, ranks] : setting.values)
        line(2, fmt::format("{}={}{}", setting.name, value,
                            setting.values.size() > 1 ? "  (differs: " + ranks.text() + ")" : ""));
  }

  void gaps(const Report &report) {
    for (const std::string &gap : first(report.gaps, brevity_.items))
      line(2, gap);
    more(2, report.gaps.size(), brevity_.items, "gaps in the record");
  }

  TextStyle style_;
  Brevity brevity_;
  std::string text_;
  std::set<std::pair<std::string, int>> quoted_;
};

std::string render(const Report &report, TextStyle style, void (Writer::*part)(const Report &)) {
  std::string text;
  for (const Brevity brevity : brevities) {
    Writer writer(style, style.everything ? complete : brevity);
    (writer.*part)(report);
    text = writer.text();
    if (style.everything || std::ranges::count(text, '\n') <= screenLines)
      break;
  }
  return text;
}

} // namespace

std::string problemsText(const Report &report, TextStyle style) {
  return render(report, style, &Writer::problems);
}

std::string statusText(const Report &report, TextStyle style) {
  return render(report, style, &Writer::status);
}

} // namespace mpilint::diagnosis
