#include "tools/diagnosis/Text.h"

#include "runtime/base/Spelling.h"
#include "tools/diagnosis/ShortStack.h"
#include "tools/diagnosis/SourceLine.h"

#include <algorithm>
#include <fmt/chrono.h>
#include <fmt/color.h>
#include <fmt/format.h>
#include <map>
#include <ranges>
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
    origin(report.job);
  }

  void status(const Report &report) {
    const JobSummary &job = report.job;
    line(0,
         fmt::format("job {}: {}, {} rank{} on {} node{}, {}", job.id, job.program, job.ranks,
                     job.ranks == 1 ? "" : "s", job.nodes, job.nodes == 1 ? "" : "s", job.library));
    line(0, job.state);
    tree(report.stacks, 0);
    absent(0, report.absent);
    requests(report.requests);
    if (style_.everything)
      settings(report.settings);
    gaps(report);
    if (report.problems.empty())
      origin(job);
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

  std::string frameText(const StackFrame &frame, std::size_t width, std::size_t count) const {
    return std::string(trim(fmt::format("{:{}}  {}{}", nameOf(frame), width, placeText(frame),
                                        count > 1 ? fmt::format(" ({} times)", count) : "")));
  }

  void stack(const Stack &frames, const Stack &other) {
    const std::vector<FrameRun> runs = shortenStack(frames, other, brevity_.frames);
    std::size_t width = 0;
    for (const FrameRun &run : runs)
      width = std::max(width, run.frame != nullptr ? nameOf(*run.frame).size() : 0);
    for (const auto [frame, count] : runs) {
      if (frame == nullptr) {
        more(6, count, 0, "frames");
        continue;
      }
      line(6, frameText(*frame, width, count));
      if (*frame == mainFrame(frames))
        source(6, *frame);
    }
  }

  void origin(const JobSummary &job) {
    if (job.record.empty())
      return;
    // Stacks that were taken from outside do not tell.
    const std::string start =
        job.startedAt == 0
            ? ""
            : fmt::format(", started {:%F %T}",
                          fmt::localtime(std::clamp<std::time_t>(job.startedAt, 0, UINT32_MAX)));
    line(2, fmt::format("This is job {}: {}, {} rank{}{}, read from {}", job.id,
                        job.path.empty() ? job.program : job.path, job.ranks,
                        job.ranks == 1 ? "" : "s", start, job.record));
  }

  /// Each place gets its first line before any gets a second.
  void requests(const std::vector<PendingRequests> &all) {
    if (!all.empty())
      line(0, "Pending requests:");
    std::map<StackFrame, std::size_t> seenAtPlace;
    std::vector<std::pair<std::size_t, const PendingRequests *>> shown;
    for (const PendingRequests &requests : all)
      shown.emplace_back(seenAtPlace[requests.startedAt]++, &requests);
    std::ranges::sort(shown);
    shown.resize(std::min(shown.size(), brevity_.items));
    std::ranges::sort(shown, {}, [](const auto &entry) { return entry.second; });
    for (const auto &[turn, requests] : shown)
      line(2, fmt::format("{}  {}{}{}{}", requests->ranks.text(), requests->description,
                          requests->count > 1 ? fmt::format(" ({} in all)", requests->count) : "",
                          requests->startedAt.file.empty()
                              ? ""
                              : ", started at " + placeText(requests->startedAt),
                          requests->failed ? ", failed" : ""));
    more(2, all.size(), shown.size(), "kinds");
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
      const auto other = std::ranges::find_if(
          parties, [&](const Party *each) { return each->stack != party->stack; });
      stack(party->stack, other != parties.end() ? (*other)->stack : Stack());
      for (const std::string &detail : party->details)
        line(4, detail);
    }
    more(2, problem.parties.size(), parties.size(), "groups of ranks");

    for (std::size_t shown = 0; const Remark &remark : problem.remarks) {
      if (++shown > brevity_.remarks && remark.kind != Remark::Kind::Branch &&
          remark.kind != Remark::Kind::Candidate)
        continue;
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
      const StackTree *last = &child;
      Stack frames;
      for (; !last->children.empty(); last = last->children.data()) {
        frames.insert(frames.begin(), last->frame);
        if (last->children.size() > 1)
          break;
      }
      const std::vector<FrameRun> runs = shortenStack(frames, {}, brevity_.frames);
      for (const auto [frame, count] : runs | std::views::reverse) {
        if (frame == nullptr)
          more(indent + 2, count, 0, "frames");
        else
          line(indent + 2, frameText(*frame, 0, count));
      }
      if (last->children.empty())
        line(indent + 2, "> " + last->frame.function);
      tree(*last, indent + 2);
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
