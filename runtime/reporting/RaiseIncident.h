// How a rank raises an incident. The nodes' records are gathered, and one rank prints one report.
#pragma once

#include "runtime/base/Hash.h"
#include "runtime/reporting/Election.h"
#include "runtime/reporting/SuppressedStacks.h"

namespace mpilint::reporting {

/// Reports an error of the calling thread and ends the job. Any number of ranks and threads may
/// call it at once. It does not ask whether the check is suppressed.
[[noreturn]] void failJob(const Incident &incident);

/// The same on behalf of a thread that has been unwound.
[[noreturn]] void failJob(const Incident &incident, const ThreadRecord &thread, Reach reach);

/// Reports a warning, unless its cause has had one or is suppressed. A repeat costs a look-up.
void warnJob(const Incident &incident, Reach reach = Reach::Mpi);

/// Whether that cause has had its warning, or there is no room for more causes.
bool hasWarned(IncidentKind kind, std::uint64_t cause);

/// The same on all ranks for one place, since address randomisation leaves a page's offsets alone.
constexpr std::uint64_t causeAt(std::uint64_t returnAddress, Call call) {
  return mix(returnAddress & 0xfff, static_cast<std::uint64_t>(call));
}

constexpr Query queryFor(IncidentKind kind, std::uint64_t cause) {
  return {.cause = mix(cause, static_cast<std::uint64_t>(kind)) | 1};
}

/// Keeps the rank's first fatal incident in the record. Async-signal-safe.
void recordIncident(IncidentKind kind, std::string_view text, const ThreadRecord &thread,
                    RankRecord &rank = *live().self);

[[noreturn]] void abortJob(int status);

} // namespace mpilint::reporting
