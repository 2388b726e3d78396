// `mpi-lint explain`: a check's section of the manual.
#include "clang-plugin/findings/Finding.h"
#include "runtime/base/Options.h"
#include "runtime/base/Spelling.h"
#include "runtime/record/Incident.h"
#include "tools/mpi-lint/Commands.h"
#include "tools/support/Failure.h"
#include "tools/support/Install.h"

#include <algorithm>
#include <sstream>

namespace mpilint {

using namespace record;

namespace {

std::string listChecks() {
  std::string text = "Static checks (* = on by default):\n";
  for (const CheckInfo &check : allChecks)
    text += fmt::format("{} {:<23} {}\n", check.onByDefault ? '*' : ' ', check.name, check.summary);
  text += "\nRun-time checks:\n";
  for (const IncidentInfo &check : incidentTable)
    text += fmt::format("  {:<23} {}\n", check.name, check.summary);
  return text;
}

std::string listOptions() {
  std::string text = fmt::format("Set as {}=name=value:name=value.\n", optionsVariable);
  for (const OptionDescription &option : describeOptions())
    text += fmt::format("\n{}={} (default: {})\n  {}\n", option.name, option.values,
                        option.defaultValue.empty() ? "none" : option.defaultValue, option.help);
  return text;
}

/// From the heading `name` to the next one of its level or above.
std::string sectionOf(const std::string &page, std::string_view name) {
  std::istringstream lines(install::resource("docs/" + page));
  std::string section;
  std::size_t sectionLevel = 0;
  bool inCode = false;
  for (std::string line; std::getline(lines, line);) {
    inCode ^= line.starts_with("```");
    std::size_t level = inCode || !line.starts_with('#') ? 0 : line.find(' ');
    if (level && sectionLevel && level <= sectionLevel)
      break;
    if (level && splitWords(line, "#` ") == std::vector{name})
      sectionLevel = level;
    if (sectionLevel)
      section += line + '\n';
  }
  return section;
}

std::string explain(std::string_view name) {
  std::vector<std::string_view> names = {"options"};
  for (const CheckInfo &check : allChecks)
    names.push_back(check.name);
  for (const IncidentInfo &check : incidentTable)
    names.push_back(check.name);
  if (std::ranges::count(names, name) == 0)
    throw Failure("there is no check named '{}'; did you mean '{}'?", name,
                  nearestSpelling(name, names));
  if (name == "options")
    return listOptions();
  for (const auto &entry : fs::directory_iterator(install::prefix() / "share/mpi-lint/docs"))
    if (entry.path().extension() == ".md")
      if (std::string section = sectionOf(entry.path().filename(), name); !section.empty())
        return fmt::format("{}\n", trim(section));
  throw Failure("the installed manual has no section on '{}'", name);
}

} // namespace

int explainCommand(const Invocation &invocation) {
  std::string typed = lowerCase(invocation.operands.empty() ? "" : invocation.operands.front());
  std::vector<std::string_view> words = splitWords(typed, "[]");
  writeOutput("", words.empty() ? listChecks() : explain(words.front()));
  return Clean;
}

} // namespace mpilint
