// What a rank and the program that diagnoses for it say to each other.
//
// The rank writes pieces to the program's standard input, the request last. The program answers
// with one `Verdict`, which the text of a report follows.
#pragma once

#include "runtime/record/Layout.h"

namespace mpilint::record {

struct PieceHeader {
  enum Kind : std::uint32_t { PartOfImage, EndOfImage, Suppressions, Request, Observations };

  Kind kind = PartOfImage;
  std::uint32_t size = 0;
};

struct DiagnosisRequest {
  enum Task : std::uint8_t {
    RecordedError, ///< Explain the incident that the images hold.
    Warning,       ///< Explain `incident`.
    ExitAsError,   ///< Ranks that have begun to exit will not come back.
    ExitAsWarning,
    MatchStack, ///< Only tell whether the incident is suppressed for its thread's stack.
    Predict, ///< Judge the observations. `runFolder` is for evidence; the text names the program.
  };

  Task task = RecordedError;
  bool colour = false;
  bool saved = false;        ///< In `runFolder`.
  bool leavesRecord = false; ///< In shared memory, if it was not saved.
  std::int32_t rank = 0;     ///< Whose incident it is.
  IncidentRecord incident{};
  FixedText<1024> runFolder{};
};

enum class Verdict : char { Failed, Suppressed, Reported };

} // namespace mpilint::record
