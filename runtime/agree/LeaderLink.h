// The slow parts of a round over MPI: patient waiting, and messages between node leaders.
#pragma once

#include "runtime/agree/Rounds.h"
#include "runtime/record/Patience.h"

#include <mpi.h>

namespace mpilint {

/// `world` is the private duplicate, which carries the rounds of all communicators.
void startLeaderLinks(MPI_Comm world);

class LeaderLink final : public RoundLink {
public:
  LeaderLink(CommunicatorId id, Wait wait) : id_(id), wait_(wait) {}

  bool keepWaiting() override;
  bool exchange(int worldRank, std::uint64_t round, const Tally *out, Tally *in) override;

private:
  bool complete(MPI_Request &request, bool mayGiveUp);

  CommunicatorId id_;
  Wait wait_;
  Patience patience_{record::Need::Members};
};

} // namespace mpilint
