// Reproducible reductions: what the wrappers call in place of the native ones.
#pragma once

#include "runtime/agree/Members.h"
#include "runtime/agree/Slots.h"
#include "runtime/reduce/Progress.h"

#include <mpilint/Calls.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mpi.h>
#include <span>

namespace mpilint {

/// The arguments of any form of any reduction, as the program passed them.
struct Reduction {
  Family family = Family::Allreduce;
  Mode mode = Mode::Blocking;
  const void *sendBuffer = nullptr;
  void *recvBuffer = nullptr;
  MPI_Count count = 0;                    ///< Of one block, for `MPI_Reduce_scatter_block`.
  const int *counts = nullptr;            ///< `MPI_Reduce_scatter` only.
  const MPI_Count *largeCounts = nullptr; ///< `MPI_Reduce_scatter_c` only.
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
  int root = 0;
  MPI_Request *request = nullptr;
};

/// What a member of a blocking reduction shows the others in its slot of the agreement.
using Offer = Payload;

/// The members of one communicator, and the reductions under way among them.
class Team;

/// Collective; for `MPI_Init`, after `startRecord`, when the `reproducible` option is on.
void startReductions(MPI_Comm world);
/// Collective too; for `MPI_Finalize`, after the last agreement.
void stopReductions();

/// Local. `members` must outlive the team.
std::shared_ptr<Team> makeTeam(const Members &members, CommunicatorId id);

/// Whether the options select this call, which must be valid. Members that agree on the call agree
/// on the answer. If so, either of the following carries it out.
bool prepareReduction(Team &team, const Reduction &call);

/// The first half of a blocking reduction, before the agreement.
Offer offerReduction(Team &team);
/// The second half. `offers` has every member's offer in rank order, if all are on this node and
/// the agreement waited for all; otherwise it is empty, on every member.
void finishReduction(Team &team, std::span<const Offer *const> offers);

/// Stands in for a nonblocking call or a persistent `*_init`, and never waits. It sets
/// `*call.request` to a native request, which completes during some `progressReductions`.
void beginReduction(Team &team, const Reduction &call);

/// After `PMPI_Start` of any request.
void startPersistentReduction(MPI_Request request);
/// Before `PMPI_Request_free` of any request.
void freePersistentReduction(MPI_Request request);

} // namespace mpilint
