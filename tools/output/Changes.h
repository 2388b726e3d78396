// The lines that a range of git revisions changes.
#pragma once

#include "tools/output/Diagnostic.h"

namespace mpilint {

class Changes {
public:
  /// `range` is what `git diff` takes, in the checkout that holds `folder`. Throws Failure.
  Changes(const std::string &range, const fs::path &folder);

  /// Whether its own line has changed, or that of any note: a change to a branch or to what it
  /// tests can cause a finding far away.
  bool touch(const Diagnostic &finding) const;

private:
  struct Lines {
    unsigned first;
    unsigned last;
  };

  bool touch(const Place &place) const;

  std::map<fs::path, std::vector<Lines>> byFile_;
};

} // namespace mpilint
