// Runs the reductions that go by messages, whichever call happens to drive them.
#pragma once

#include "runtime/reductions/Buffers.h"
#include "runtime/reductions/Exchange.h"

#include <atomic>
#include <deque>
#include <map>

namespace mpilint::reductions {

/// A task that may have to outlive its call, and with it the communicator, the type and the op.
class ReductionJob {
public:
  ReductionJob(Task task, std::shared_ptr<const Layout> layout)
      : task(std::move(task)), layout(std::move(layout)) {}
  ReductionJob(const ReductionJob &) = delete;
  ~ReductionJob();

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
struct JobQueue {
  /// `serial` is 0 for a communicator's own queue, and counts its persistent requests.
  JobQueue(std::uint64_t communicator, std::uint64_t serial);

  int tag;
  std::deque<std::shared_ptr<ReductionJob>> jobs;
  std::unique_ptr<Exchange> exchange; ///< Of the first job.
};

/// It exists only if the `reproducible` option is on.
class Engine : public Part<Engine> {
public:
  /// Collective, as is `stop`.
  Engine();
  void stop();

  /// Never waits. The job completes in this call, or in a later `progressReductions`.
  void submit(const std::shared_ptr<JobQueue> &queue, std::shared_ptr<ReductionJob> job);

  /// Ranks may start persistent requests in different orders, so each has a queue of its own.
  struct Persistent {
    std::shared_ptr<JobQueue> queue;
    std::shared_ptr<ReductionJob> job;
  };
  void addPersistent(MPI_Request request, Persistent persistent);
  /// After the library's MPI_Start of any request.
  void startPersistent(MPI_Request request);
  /// Before the library's MPI_Request_free of any request.
  void freePersistent(MPI_Request request);

  /// MPI lets a program free an op that a reduction still needs. True if we will free it later.
  bool takesOver(MPI_Op op);

private:
  friend ReductionJob;

  struct OpUses {
    int jobs = 0;
    bool freed = false;
  };

  void startFirstJob(JobQueue &queue) const;
  bool advance(JobQueue &queue);
  static void advanceAll();

  MPI_Comm world_ = MPI_COMM_NULL;
  Buffers buffers_;

  std::mutex queueMutex_;
  std::vector<std::shared_ptr<JobQueue>> active_;
  /// With its memory, for the next queue that becomes active.
  std::unique_ptr<Exchange> spare_;

  std::mutex requestMutex_;
  int tagsMade_ = 0;
  std::vector<int> freeTags_;
  std::map<MPI_Op, OpUses> heldOps_;

  std::mutex persistentMutex_;
  std::map<MPI_Request, Persistent> persistents_;
};

} // namespace mpilint::reductions
