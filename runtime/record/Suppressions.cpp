#include "runtime/record/Suppressions.h"

#include "runtime/base/Options.h"
#include "runtime/base/Spelling.h"

#include <algorithm>
#include <fmt/format.h>
#include <fnmatch.h>

namespace mpilint::record {

Suppressions::Suppressions(std::string_view text, std::string_view source) : text_(text) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  std::vector<std::string_view> names;
  for (const IncidentInfo &info : incidentTable)
    names.push_back(info.name);

  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(end);
    if (line.empty() || line.starts_with('#'))
      continue;
    const std::size_t colon = line.find(':');
    if (colon == line.npos || trim(line.substr(colon + 1)).empty())
      throw OptionError(fmt::format("{}:{}: expected CHECK:PATTERN, as in type-mismatch:solver_*",
                                    source, number));
    const std::string check = lowerCase(trim(line.substr(0, colon)));
    if (check != "*" && std::ranges::find(names, check) == names.end())
      throw OptionError(fmt::format("{}:{}: unknown check '{}'; did you mean '{}'?", source, number,
                                    check, nearestSpelling(check, names)));
    for (const IncidentInfo &info : incidentTable)
      if (check == "*" || check == info.name)
        rules_.push_back({info.kind, std::string(trim(line.substr(colon + 1)))});
  }
}

bool Suppressions::mentions(IncidentKind kind) const {
  return std::ranges::find(rules_, kind, &Rule::kind) != rules_.end();
}

bool Suppressions::matches(IncidentKind kind, const std::string &name) const {
  return std::ranges::any_of(rules_, [&](const Rule &rule) {
    return rule.kind == kind && (fnmatch(rule.pattern.c_str(), name.c_str(), 0) == 0 ||
                                 fnmatch(("*/" + rule.pattern).c_str(), name.c_str(), 0) == 0);
  });
}

} // namespace mpilint::record
