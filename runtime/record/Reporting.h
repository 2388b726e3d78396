// The steps of a report, for the parts of the recorder that cannot simply call `failJob`.
#pragma once

#include "runtime/diagnose/SnapshotBuilder.h"
#include "runtime/record/Channel.h"

namespace mpilint::record {

/// How the reporting thread can reach other nodes. One that must not call MPI meets them in the
/// run folder, if they share it.
enum class Reach : std::uint8_t { Mpi, Folder };

/// Keeps the rank's first fatal incident in the record. Async-signal-safe.
void recordIncident(IncidentKind kind, std::string_view text, const ThreadRecord &thread,
                    CommunicatorId communicator = 0, std::uint64_t number = 0,
                    RankRecord &rank = *live.self);

/// Unwinds the calling thread into its record, once for each MPI call.
void unwindHere();

/// False if a rank of this node or another has begun on that cause. Async-signal-safe.
bool stake(Claim &claim);

/// Gathers the other nodes' images. False if another node turned out to report this cause.
bool gatherFor(Claim &claim, const Query &query, const std::function<void(ByteView)> &onImage);

/// Prints the recorded incidents, unless another rank does. Returns when the job may be ended.
void reportFatal(Reach reach);

/// False if it is left to another rank, or suppressed.
bool reportWarning(const RaisedIncident &raised, Query query, Reach reach);

/// Diagnoses and prints, and waits until the launcher has read it.
bool publish(const Snapshot &snapshot, bool saved);

[[noreturn]] void abortJob(int status);

bool hasSuppressions(IncidentKind kind);

/// How long a rank waits for another to finish a report.
Clock::duration reportLimit();

} // namespace mpilint::record
