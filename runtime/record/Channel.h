// Control messages between nodes, on the private communicator. Any waiting rank answers for its
// node; a node that has none stays silent.
#pragma once

#include "runtime/record/Image.h"
#include "runtime/record/Node.h"

#include <functional>
#include <mpi.h>

namespace mpilint::record {

struct Query {
  enum Purpose : std::uint8_t { Inspect, Report, Release };

  Purpose purpose = Inspect;
  bool endsJob = false;          ///< The node's file is no longer needed.
  std::uint32_t lateReports = 0; ///< Set if it is about late ranks.
  std::uint64_t cause = 0;       ///< Or the communicator to release.
  std::uint64_t round = 0;
};

void openChannel(MPI_Comm world);
/// Collective. Receives all that is under way, since MPI_Finalize must find no message left.
void closeChannel();

void driveProgress();

/// Answers the other nodes' queries. It does nothing while another thread is at it.
void serveOtherNodes();

/// Completes one of the runtime's own requests, serving other nodes meanwhile.
void complete(MPI_Request &request);

/// On every node.
void releaseEverywhere(CommunicatorId id);

/// Gives this node's ranks a moment to come to rest and unwind their stacks.
void settle(Clock::duration limit);

/// Collects the other nodes' images.
class Gathering {
public:
  Gathering(Query query, std::function<void(ByteView)> onImage);
  ~Gathering();
  Gathering(const Gathering &) = delete;
  Gathering &operator=(const Gathering &) = delete;

  /// Never waits. True once all nodes have answered, or the rest have been silent for too long.
  bool advance();
  /// Whether another node reports this cause.
  bool isRefused() const { return refused_; }

private:
  friend struct Channel;
  void ask(int rank);

  Query query_;
  std::function<void(ByteView)> onImage_;
  std::vector<bool> answered_;
  int silent_;
  bool askedAll_ = false;
  bool refused_ = false;
  Clock::time_point lastNews_ = Clock::now();
};

} // namespace mpilint::record
