// The reason for a report, as the rank that noticed it knows it.
#pragma once

#include "runtime/record/CollectiveCall.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace mpilint::record {

enum class IncidentKind : std::uint8_t {
#define MPILINT_INCIDENT(Number, Kind, Name, Summary) Kind = (Number),
#include "runtime/record/Incidents.def"
};

struct IncidentInfo {
  IncidentKind kind;
  std::string_view name;
  std::string_view summary;
};

inline constexpr IncidentInfo incidentTable[] = {
#define MPILINT_INCIDENT(Number, Kind, Name, Summary) {IncidentKind::Kind, Name, Summary},
#include "runtime/record/Incidents.def"
};

/// Empty for a number that names no check.
constexpr std::string_view checkName(IncidentKind kind) {
  const auto *found = std::ranges::find(incidentTable, kind, &IncidentInfo::kind);
  return found != std::end(incidentTable) ? found->name : "";
}

/// The status of a job that we end after a mismatch, a deadlock or a timeout.
inline constexpr int faultStatus = 66;
/// That of a job which the runtime cannot work in.
inline constexpr int setupStatus = 2;

/// Begins the text of an uncaught exception. The mangled name of its type follows.
inline constexpr std::string_view uncaughtTypePrefix = "did not catch an exception of type ";

struct Incident {
  IncidentKind kind{};
  CommunicatorId communicator = 0; ///< 0 if it concerns none.
  std::uint64_t number = 0;        ///< Of the collective on that communicator, or 0.
  std::string text{};              ///< The headline, unless the record yields a better one.

  /// Warnings of one kind and cause are given once per job. With 0, the cause is the communicator
  /// and number if `byAllMembers`, else the place of the current call.
  std::uint64_t cause = 0;
  /// Whether every member of the communicator raises it, at the same collective.
  bool byAllMembers = false;
};

} // namespace mpilint::record
