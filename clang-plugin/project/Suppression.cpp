// Finds the suppression comments of a source file.
#include "clang-plugin/project/Suppression.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace mpilint {

using llvm::StringRef;

static constexpr StringRef marker = "mpi-lint:";

/// The checks that the line's comment names: none without such a comment, "" for every check.
static std::vector<std::string> namedChecks(StringRef line) {
  const std::size_t start = line.find_insensitive(marker);
  if (start == StringRef::npos)
    return {};
  const StringRef before = line.take_front(start);
  if (!before.contains("//") && !before.contains("/*") && before.trim() != "*")
    return {};
  StringRef rest = line.drop_front(start + marker.size()).ltrim();
  if (!rest.consume_front_insensitive("ignore") ||
      (!rest.empty() && (llvm::isAlnum(rest.front()) || rest.front() == '-')))
    return {};
  rest = rest.ltrim();
  if (!rest.consume_front("["))
    return {""};
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(rest.split(']').first, words, ", \t");
  std::vector<std::string> checks;
  for (const StringRef word : words)
    checks.push_back(word.lower());
  return checks;
}

static bool holdsNoCode(StringRef line) {
  if (line.starts_with("/*"))
    return line.split("*/").second.empty();
  // The inner lines of a block comment start with a star; so does "*p = 0;", but without a space.
  return line.empty() || line.starts_with("//") || line.starts_with("* ") || line == "*" ||
         line == "*/";
}

Suppressions::Suppressions(std::string_view source) {
  StringRef text = source;
  text.consume_front("\xEF\xBB\xBF");
  std::vector<std::string> pending;
  unsigned number = 0;
  for (const StringRef line : llvm::split(text, '\n')) {
    ++number;
    llvm::append_range(pending, namedChecks(line));
    if (!pending.empty() && !holdsNoCode(line.trim()))
      checksByLine_[number] = std::exchange(pending, {});
  }
}

bool Suppressions::covers(unsigned line, std::string_view check) const {
  const auto found = checksByLine_.find(line);
  return found != checksByLine_.end() && llvm::any_of(found->second, [&](const std::string &name) {
           return name.empty() || name == check;
         });
}

} // namespace mpilint
