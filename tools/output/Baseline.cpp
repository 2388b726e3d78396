// A baseline has one finding a line, sorted and without line numbers, so that it merges and diffs
// well. Only the first word of a line counts; the rest is for people.
#include "tools/output/Baseline.h"

#include "runtime/base/Spelling.h"
#include "tools/support/Failure.h"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <utility>

namespace mpilint {
namespace {

constexpr std::string_view header = "mpi-lint baseline 1";
constexpr std::size_t identitySize = 16, contextSize = 8;

bool isKey(const std::string &word) {
  return word.size() == identitySize + 1 + contextSize && word[identitySize] == '-' &&
         std::ranges::count_if(word, [](unsigned char c) { return !std::isxdigit(c); }) == 1;
}

} // namespace

Baseline::Baseline(const std::string &file) {
  auto text = readText(file);
  if (!text)
    throw Failure("cannot read the baseline '{}': {}; --write-baseline makes one", file,
                  std::strerror(errno));
  std::istringstream lines(*text);
  bool sawHeader = false;
  unsigned number = 0;
  for (std::string raw; std::getline(lines, raw);) {
    ++number;
    std::string line = base::lowerCase(base::trim(raw));
    if (line.empty() || line.starts_with('#'))
      continue;
    if (!std::exchange(sawHeader, true)) {
      if (line != header)
        throw Failure("{}:{}: expected '{}'; write the file again with --write-baseline", file,
                      number, header);
    } else if (std::string key = line.substr(0, line.find_first_of(" \t")); isKey(key)) {
      entries_.emplace(key.substr(0, identitySize), key.substr(identitySize + 1));
    } else {
      throw Failure("{}:{}: this line does not start with a fingerprint", file, number);
    }
  }
  if (!sawHeader)
    throw Failure("{}:1: expected '{}'; write the file with --write-baseline", file, header);
}

std::size_t Baseline::hideKnown(std::vector<Diagnostic> &findings) const {
  auto unused = entries_;
  std::size_t hidden = 0;
  // Exact matches go first, so that of two twins it is the new one that shows.
  for (bool exact : {true, false})
    hidden += std::erase_if(findings, [&](const Diagnostic &finding) {
      auto [first, last] = unused.equal_range(finding.identity);
      auto match = std::find_if(first, last, [&](const auto &entry) {
        return !exact || entry.second == finding.context;
      });
      if (match == last)
        return false;
      unused.erase(match);
      return true;
    });
  return hidden;
}

void Baseline::write(const std::string &file, const std::vector<Diagnostic> &findings,
                     const Sources &sources) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Diagnostic &finding : findings) {
    std::string about = fmt::format("{} {} {}", sources.relative(finding.place.file).string(),
                                    finding.function, finding.check);
    std::ranges::replace(about, '\n', ' ');
    rows.emplace_back(about, finding.identity + "-" + finding.context);
  }
  std::ranges::sort(rows);
  std::string text = fmt::format("{}\n# Known findings. Delete a line to see one again.\n", header);
  for (const auto &[about, key] : rows)
    text += fmt::format("{} {}\n", key, about);
  replaceFile(file, text);
}

} // namespace mpilint
