// The slow parts of a round over MPI: waiting, and messages between node leaders.
#pragma once

#include "runtime/agreement/Rounds.h"
#include "runtime/waiting/WaitLoop.h"

namespace mpilint::agreement {

class LeaderLink final : public RoundLink {
public:
  LeaderLink(CommunicatorId id, Wait wait) : id_(id), wait_(wait) {}

  bool keepWaiting() override;
  bool exchange(int worldRank, std::uint64_t round, const Tally *out, Tally *in) override;

private:
  CommunicatorId id_;
  Wait wait_;
  WaitLoop loop_{Need::Members};
};

} // namespace mpilint::agreement
