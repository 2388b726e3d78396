// Runs the reductions that go by messages, whichever call happens to drive them.
#pragma once

#include "runtime/reduce/Exchange.h"

#include <atomic>
#include <deque>

namespace mpilint {

/// A task that may have to outlive its call, and with it the communicator, the type and the op.
class Job {
public:
  Job(Task task, std::shared_ptr<const Layout> layout)
      : task(std::move(task)), layout(std::move(layout)) {}
  Job(const Job &) = delete;
  ~Job();

  /// Makes the native request that stands for the job. A persistent one is left inactive.
  void makeRequest(Mode mode, MPI_Request *request);
  void complete();
  bool isComplete() const { return complete_.load(std::memory_order_acquire); }

  const Task task;
  const std::shared_ptr<const Layout> layout;

private:
  std::atomic<bool> complete_ = false;
  int requestTag_ = 0;
  MPI_Datatype typeHolder_ = MPI_DATATYPE_NULL;
};

/// Jobs that all members start in one order. They run in that order, so they can share a tag.
struct Channel {
  /// `serial` is 0 for a communicator's own channel, and counts its persistent requests.
  Channel(std::uint64_t communicator, std::uint64_t serial);

  int tag;
  std::deque<std::shared_ptr<Job>> jobs;
  std::unique_ptr<Exchange> exchange; ///< Of the first job.
};

/// Collective over `world`, which has the ranks of MPI_COMM_WORLD.
void startEngine(MPI_Comm world);
void stopEngine();

/// Never waits. The job completes in this call, or in a later `progressReductions`.
void submit(const std::shared_ptr<Channel> &channel, std::shared_ptr<Job> job);

} // namespace mpilint
