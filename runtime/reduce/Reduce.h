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
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Request *request = nullptr;
};

/// What a member of a blocking reduction shows the others in its slot of the agreement.
using Offer = Payload;

/// The members of one communicator, and the reductions under way among them.
class Team;

/// Collective over `world`; for `MPI_Init`, when the `reproducible` option is on.
void startReductions(MPI_Comm world, MPI_Comm node);
/// Collective too; for `MPI_Finalize`, after the last agreement.
void stopReductions();

/// Local. `id` is the same on all members of `comm`, in both groups, and on no other communicator.
std::shared_ptr<Team> makeTeam(const Members &members, std::uint64_t id);

/// Whether the options select this call, which must be valid. Members that agree on the call agree
/// on the answer.
bool isSubstituted(const Team &team, const Reduction &call);

/// The first half of a blocking reduction, before the agreement.
Offer offerReduction(Team &team, const Reduction &call);

/// The second half. `offers` has every member's offer in rank order, if all are on this node and
/// the agreement waited for all; otherwise it is empty, on every member.
int finishReduction(Team &team, const Reduction &call, std::span<const Offer *const> offers);

/// Stands in for a nonblocking call or a persistent `*_init`, and never waits. It sets
/// `*call.request` to a native request, which completes during some `progressReductions`.
int beginReduction(Team &team, const Reduction &call);

/// After `PMPI_Start` of any request.
void startPersistentReduction(MPI_Request request);
/// Before `PMPI_Request_free` of any request.
void freePersistentReduction(MPI_Request request);

} // namespace mpilint
