// Parses a list of checks.
#include "clang-plugin/project/CheckList.h"

#include "clang-plugin/project/UnknownWord.h"

#include <llvm/ADT/StringExtras.h>

namespace mpilint {

llvm::Expected<CheckSet> parseChecks(std::string_view list) {
  static constexpr const char *names[] = {
      "all",
      "default",
#define MPILINT_CHECK(Id, Name, ...) Name,
#include "clang-plugin/findings/Checks.def"
  };
  const std::string lowerCase = llvm::StringRef(list).lower();
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(lowerCase, words, ", \t");
  if (words.empty() || words.front().starts_with("-"))
    words.insert(words.begin(), "default");

  CheckSet checks;
  for (llvm::StringRef word : words) {
    const bool on = !word.consume_front("-");
    if (!llvm::is_contained(names, word))
      return unknownWord("check", word, names);
    for (const CheckInfo &info : allChecks)
      if (word == "all" || word == llvm::StringRef(info.name) ||
          (word == "default" && info.onByDefault))
        checks.set(info.check, on);
  }
  return checks;
}

} // namespace mpilint
