// Queries and answers as messages on the private communicator. Any rank that is in one of our waits
// answers for its node.
#pragma once

#include "runtime/library/PrivateWorld.h"
#include "runtime/reporting/Query.h"

#include <list>

namespace mpilint::reporting {

/// A hash of a communicator's collectives up to that number, which is equal on all members.
struct Checkpoint {
  CommunicatorId communicator = 0;
  std::uint64_t number = 0;
  std::uint64_t shapes = 0;
};

class MpiChannel : public Part<MpiChannel> {
public:
  /// Gets every answer that comes, with the rank that sent it.
  using Listener = std::function<void(int rank, const Answer &, ByteView image)>;

  /// Collective. Receives all that is under way, since MPI_Finalize must find no message left.
  void close();

  /// Answers the other nodes' queries and takes their answers, unless another thread is at it.
  void serve();

  /// Completes one of the runtime's own requests, serving other nodes meanwhile.
  void complete(MPI_Request &request);

  /// Ends our added waits on a communicator, on every node.
  void releaseEverywhere(CommunicatorId id);

  /// Callers of the rest hold this, so that a listener is never called by two threads.
  std::recursive_mutex mutex;
  void ask(int rank, const Query &query);
  void tell(int rank, const Checkpoint &checkpoint);
  std::vector<Checkpoint> checkpoints;         ///< Those that have come, for the caller to take.
  std::map<std::uint64_t, Listener> listeners; ///< By round.

private:
  struct Transfer {
    int peer = 0;
    Image bytes;
    MPI_Request request = MPI_REQUEST_NULL;

    bool isDone();
  };

  void send(int rank, PrivateTag tag, ByteView head, ByteView body = {});
  bool probe(PrivateTag tag, MPI_Status &status);
  void takeQueries();
  void takeAnswers();
  void takeCheckpoints();

  std::list<Transfer> sends_;
  std::list<Transfer> answers_;
  std::map<int, int> sentTo_;
  std::map<int, int> unanswered_;
  int received_ = 0;
  bool closing_ = false;
};

inline MpiChannel &mpiChannel() { return MpiChannel::get(); }

} // namespace mpilint::reporting
