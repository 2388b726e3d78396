// Tells whose code a frame is, and whether its source is still the one that ran.
#pragma once

#include "tools/diagnosis/Report.h"

#include <map>
#include <set>

namespace mpilint::diagnosis {

class Origins {
public:
  /// In seconds since 1970, or 0 if it is not known.
  explicit Origins(std::int64_t jobStartedAt) : jobStartedAt_(jobStartedAt) {}

  /// `module` is the program or library that holds the frame's code, or empty.
  void mark(StackFrame &frame, std::string_view module);

  /// A sentence on the changed files among the marked frames, or nothing.
  [[nodiscard]] std::string changedSourcesText() const;

private:
  struct Origin {
    bool inLibrary = false;
    bool changed = false;
  };

  std::int64_t jobStartedAt_;
  std::map<std::pair<std::string, std::string>, Origin> known_; ///< By source and module.
  std::set<std::string> changed_;
};

} // namespace mpilint::diagnosis
