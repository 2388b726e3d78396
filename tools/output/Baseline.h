// A file of known findings, which a check then hides.
#pragma once

#include "tools/output/Diagnostic.h"

namespace mpilint {

class Baseline {
public:
  /// Throws a Failure that names the line if the file is malformed.
  explicit Baseline(const std::string &file);

  /// Each entry hides one finding. Gives the number hidden.
  std::size_t hideKnown(std::vector<Diagnostic> &findings) const;

  static void write(const std::string &file, const std::vector<Diagnostic> &findings,
                    const Sources &sources);

private:
  /// From identity to context.
  std::multimap<std::string, std::string> entries_;
};

} // namespace mpilint
