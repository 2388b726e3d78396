#include "runtime/agree/LeaderLink.h"

#include "runtime/agree/Hash.h"
#include "runtime/record/Session.h"

namespace mpilint {
namespace {

MPI_Comm privateWorld = MPI_COMM_NULL;
int tagCount = 0;

/// The tag is only a hash of the communicator and round, so the message spells them out.
struct Message {
  CommunicatorId id;
  std::uint64_t round;
  Tally tally;
};

} // namespace

void startLeaderLinks(MPI_Comm world) {
  privateWorld = world;
  int *highestTag = nullptr;
  int found = 0;
  PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &highestTag, &found);
  tagCount = *highestTag - firstFreeTag;
}

bool LeaderLink::keepWaiting() {
  patience_.pause();
  return wait_ == Wait::Needed || !patience_.released();
}

bool LeaderLink::complete(MPI_Request &request, bool mayGiveUp) {
  // The patient path costs more than a test, and the answer is usually a few tests away.
  constexpr int testsPerPause = 8;
  for (int done = 0, tests = 1;; ++tests) {
    PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done)
      return true;
    if ((placement.oversubscribed || tests % testsPerPause == 0) && !keepWaiting() && mayGiveUp) {
      PMPI_Cancel(&request);
      return !complete(request, false);
    }
  }
}

bool LeaderLink::exchange(int worldRank, std::uint64_t round, const Tally *out, Tally *in) {
  const int tag = firstFreeTag + static_cast<int>((mix(id_, 0) / 2 + round) % tagCount);
  const auto send = [&](const Message &message, int to) {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Isend(&message, sizeof message, MPI_BYTE, to, tag, privateWorld, &request);
    complete(request, false);
  };
  if (out)
    send({id_, round, *out}, worldRank);
  while (in) {
    Message message{};
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(&message, sizeof message, MPI_BYTE, worldRank, tag, privateWorld, &request);
    if (!complete(request, true))
      return false;
    if (message.id == id_ && message.round == round) {
      *in = message.tally;
      break;
    }
  }
  return true;
}

} // namespace mpilint
