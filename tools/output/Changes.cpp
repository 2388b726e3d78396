#include "tools/output/Changes.h"

#include "tools/support/Failure.h"

#include <algorithm>
#include <sstream>

namespace mpilint {
namespace {

/// Git ends a name that holds a space with a tab, and writes an unusual one as a string of C.
std::string unquote(std::string_view name) {
  if (name.ends_with('\t'))
    name.remove_suffix(1);
  if (!name.starts_with('"'))
    return std::string(name);
  constexpr std::string_view letters = "abtnvfr";
  std::string plain;
  for (std::size_t i = 1; i + 1 < name.size(); ++i) {
    if (name[i] != '\\') {
      plain += name[i];
    } else if (const char next = name[++i]; next >= '0' && next <= '3') {
      plain += static_cast<char>(std::stoi(std::string(name.substr(i, 3)), nullptr, 8));
      i += 2;
    } else {
      const std::size_t letter = letters.find(next);
      plain += letter == letters.npos ? next : static_cast<char>('\a' + letter);
    }
  }
  return plain;
}

} // namespace

Changes::Changes(const std::string &range, const fs::path &folder) {
  auto top = outputOf({"git", "-C", folder, "rev-parse", "--show-toplevel"});
  if (!top || top->empty())
    throw Failure("--changes: git finds no checkout at '{}'; --root names one", folder.string());
  top->pop_back();
  // The options undo whatever the user's configuration does to the output.
  const auto diff =
      outputOf({"git", "-C", *top, "diff", "--unified=0", "--inter-hunk-context=0", "--no-color",
                "--no-ext-diff", "--no-textconv", "--text", "--no-prefix", "--find-renames",
                "--submodule=diff", "--output-indicator-new=>", "--end-of-options", range, "--"});
  if (!diff)
    throw Failure("--changes: 'git diff {}' fails; a shallow clone may lack those commits", range);

  std::vector<Lines> *changed = nullptr;
  std::istringstream lines(*diff);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("+++ ")) {
      changed = &byFile_[*top / fs::path(unquote(std::string_view(line).substr(4)))];
    } else if (line.starts_with("@@ ") && changed != nullptr) {
      std::istringstream added(line.substr(line.find('+') + 1));
      unsigned first = 0;
      unsigned count = 1;
      if (added >> first && added.get() == ',')
        added >> count;
      // Lines that were only removed count for their two neighbours.
      changed->push_back({first, count == 0 ? first + 1 : first + count - 1});
    }
  }
}

bool Changes::touch(const Place &place) const {
  std::error_code ignored;
  const auto file = byFile_.find(fs::weakly_canonical(place.file, ignored));
  return file != byFile_.end() && std::ranges::any_of(file->second, [&](Lines lines) {
           return lines.first <= place.line && place.line <= lines.last;
         });
}

bool Changes::touch(const Diagnostic &finding) const {
  return touch(finding.place) ||
         std::ranges::any_of(finding.notes, [&](const Note &note) { return touch(note.place); });
}

} // namespace mpilint
