// The error for a word that is none of those allowed.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

#include <algorithm>

namespace mpilint {

inline llvm::Error failure(const llvm::Twine &message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), message);
}

inline llvm::Error unknownWord(llvm::StringRef what, llvm::StringRef word,
                               llvm::ArrayRef<const char *> known) {
  const auto distance = [&](llvm::StringRef name) { return word.edit_distance_insensitive(name); };
  const llvm::StringRef nearest = *std::ranges::min_element(known, {}, distance);
  const std::string help =
      distance(nearest) <= nearest.size() / 3
          ? "did you mean '" + nearest.str() + "'?"
          : "expected one of: " +
                llvm::join(llvm::SmallVector<llvm::StringRef>(known.begin(), known.end()), ", ");
  return failure("unknown " + what + " '" + word + "'; " + help);
}

} // namespace mpilint
