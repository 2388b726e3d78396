// The user's run-time suppressions: lines of CHECK:PATTERN.
#pragma once

#include "runtime/record/Incident.h"

#include <vector>

namespace mpilint::record {

class Suppressions {
public:
  Suppressions() = default;
  /// Throws an OptionError that names the line at fault. `source` is the name for that message.
  Suppressions(std::string_view text, std::string_view source);

  bool mentions(IncidentKind kind) const;

  /// `name` is a function, or the path of a source file or a library.
  bool matches(IncidentKind kind, const std::string &name) const;

  /// As it was read.
  const std::string &text() const { return text_; }

private:
  struct Rule {
    IncidentKind kind;
    std::string pattern;
  };

  std::string text_;
  std::vector<Rule> rules_;
};

} // namespace mpilint::record
