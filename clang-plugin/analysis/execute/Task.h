// All that the analysis of one function may read.
#pragma once

#include "clang-plugin/analysis/facts/Facts.h"
#include "clang-plugin/analysis/program/PreparedProgram.h"

namespace mpilint {

class SummarySource {
public:
  /// Null while a recursive function has none yet.
  const Summary *summary(FunctionId function) { return summary(function, {}); }
  /// One that takes the context as given. Null if that is past a limit.
  virtual const Summary *summary(FunctionId function, const Context &context) = 0;

protected:
  ~SummarySource() = default;
};

enum class Purpose : std::uint8_t {
  Draft,   ///< Only the summary is wanted.
  General, ///< For any caller.
  Special, ///< For callers with the given context.
};

/// What is asked for beyond the findings that are on by default. It changes none of those.
struct Wanted {
  bool doubtful = false;
  /// Every branch as a sink.
  bool branches = false;
};

struct Task {
  const PreparedProgram &prepared;
  SummarySource &callees;
  Paths &paths;
  Trails &trails;
  FunctionId function = none;
  Context context;
  Purpose purpose = Purpose::General;
  Wanted wanted;
};

} // namespace mpilint
