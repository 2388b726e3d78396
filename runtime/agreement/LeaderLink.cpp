#include "runtime/base/Hash.h"
#include "runtime/library/PrivateWorld.h"

#include "runtime/agreement/LeaderLink.h"

namespace mpilint::agreement {
namespace {

/// The tag is only a hash of the communicator and round, so the message spells them out.
struct Message {
  CommunicatorId id;
  std::uint64_t round;
  Tally tally;
};

} // namespace

bool LeaderLink::keepWaiting() {
  loop_.pause();
  return wait_ == Wait::Needed || !loop_.released();
}

bool LeaderLink::complete(MPI_Request &request, bool mayGiveUp) {
  // A pause costs more than a test, and the answer is usually a few tests away.
  constexpr int testsPerPause = 8;
  for (int done = 0, tests = 1;; ++tests) {
    PMPI(Test)(&request, &done, MPI_STATUS_IGNORE);
    if (done)
      return true;
    if ((placement().oversubscribed || tests % testsPerPause == 0) && !keepWaiting() && mayGiveUp) {
      PMPI(Cancel)(&request);
      return !complete(request, false);
    }
  }
}

bool LeaderLink::exchange(int worldRank, std::uint64_t round, const Tally *out, Tally *in) {
  const int tagCount = PrivateWorld::get().highestTag - FirstRoundTag;
  const int tag = FirstRoundTag + static_cast<int>((mix(id_, 0) / 2 + round) % tagCount);
  const auto send = [&](const Message &message, int to) {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI(Isend)(&message, sizeof message, MPI_BYTE, to, tag, privateWorld(), &request);
    complete(request, false);
  };
  if (out)
    send({id_, round, *out}, worldRank);
  while (in) {
    Message message{};
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI(Irecv)(&message, sizeof message, MPI_BYTE, worldRank, tag, privateWorld(), &request);
    if (!complete(request, true))
      return false;
    if (message.id == id_ && message.round == round) {
      *in = message.tally;
      break;
    }
  }
  return true;
}

} // namespace mpilint::agreement
