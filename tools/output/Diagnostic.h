// What `check` hands to the output formats.
#pragma once

#include "clang-plugin/findings/Finding.h"
#include "tools/output/Sources.h"

namespace mpilint {

struct Diagnostic {
  std::string_view check;
  std::string_view severity = "warning";
  Place place;
  std::string message;
  /// From the effect back to the cause.
  std::vector<Note> notes;
  std::string function;
  std::string hint;
  /// What runs have shown of its branch. It becomes the last note once the finding is identified.
  std::optional<Note> seenInRuns{};

  /// Stays the same when lines move, files move or the checkout does. Twins share it.
  std::string identity{};
  /// Tells twins apart, by their paths and the lines of their notes.
  std::string context{};
  /// The identity, numbered among its twins.
  std::string fingerprint{};
};

/// Sets the identity, context and fingerprint of each.
void identify(std::vector<Diagnostic> &diagnostics, Sources &sources);

struct ListedFunction {
  Place place;
  std::string name;
  bool always = false;
  std::string collective;
};

/// What a folder of evidence covers.
struct RunCoverage {
  std::size_t runs = 0;
  std::size_t guards = 0;
  /// Those that no run saw on uneven data.
  std::vector<Note> evenGuards;
};

struct CheckOutcome {
  std::vector<Diagnostic> findings;
  /// Only with --list-collective, which shows them instead of the findings.
  std::optional<std::vector<ListedFunction>> functions;
  /// Files and functions that could not be analysed. A line of 0 means the whole file.
  std::vector<Note> failures;
  /// Entries of the database in other languages.
  std::vector<Note> leftOut;
  std::size_t filesChecked = 0;
  std::size_t hiddenByBaseline = 0;
  std::size_t outsideChanges = 0;
  /// Only for `report`.
  std::optional<RunCoverage> runs;
};

} // namespace mpilint
