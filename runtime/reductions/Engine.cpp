#include "runtime/base/Hash.h"
#include "runtime/library/PrivateWorld.h"
#include "runtime/reporting/RaiseIncident.h"
#include "runtime/waiting/PendingReductions.h"

#include "runtime/reductions/Engine.h"

namespace mpilint::reductions {

ReductionJob::~ReductionJob() {
  if (requestTag_ == 0)
    return;
  Engine &engine = Engine::get();
  const std::scoped_lock lock(engine.requestMutex_);
  engine.freeTags_.push_back(requestTag_);
  if (typeHolder_ == MPI_DATATYPE_NULL)
    return;
  PMPI(Type_free)(&typeHolder_);
  MPI_Op op = task.operation.op();
  if (const Engine::OpUses uses = engine.heldOps_[op]; --engine.heldOps_[op].jobs == 0) {
    engine.heldOps_.erase(op);
    if (uses.freed)
      PMPI(Op_free)(&op);
  }
}

void ReductionJob::makeRequest(Mode mode, MPI_Request *request) {
  Engine &engine = Engine::get();
  {
    const std::scoped_lock lock(engine.requestMutex_);
    if (engine.freeTags_.empty())
      engine.freeTags_.push_back(++engine.tagsMade_);
    requestTag_ = engine.freeTags_.back();
    engine.freeTags_.pop_back();
    if (task.problem.count != 0 && task.operation.usesCallback()) {
      // The op must get the program's own handle, so a type made from it keeps it alive.
      PMPI(Type_contiguous)(1, task.operation.type(), &typeHolder_);
      ++engine.heldOps_[task.operation.op()].jobs;
    }
  }
  // Unlike a generalised request, a receive can be persistent.
  (mode == Mode::Persistent ? PMPI(Recv_init) : PMPI(Irecv))(nullptr, 0, MPI_BYTE, 0, requestTag_,
                                                             Buffers::get().self, request);
}

void ReductionJob::complete() {
  if (requestTag_ != 0)
    PMPI(Send)(nullptr, 0, MPI_BYTE, 0, requestTag_, Buffers::get().self);
  complete_.store(true, std::memory_order_release);
}

JobQueue::JobQueue(std::uint64_t communicator, std::uint64_t serial)
    : tag(static_cast<int>((mix(communicator, 0) / 2 + serial) % PrivateWorld::get().highestTag)) {}

Engine::Engine() { PMPI(Comm_dup)(privateWorld(), &world_); }

void Engine::stop() {
  advanceReductions = nullptr;
  // Receives of reductions that the program never completed may still be posted.
  if (!active_.empty())
    return;
  PMPI(Comm_free)(&world_);
  PMPI(Comm_free)(&buffers_.self);
}

void Engine::startFirstJob(JobQueue &queue) const {
  const ReductionJob &job = *queue.jobs.front();
  queue.exchange->start(job.task, *job.layout, world_, queue.tag);
}

/// True if no job is left.
bool Engine::advance(JobQueue &queue) {
  while (queue.exchange->advance()) {
    queue.jobs.front()->complete();
    queue.jobs.pop_front();
    if (queue.jobs.empty()) {
      spare_ = std::move(queue.exchange);
      return true;
    }
    startFirstJob(queue);
  }
  return false;
}

void Engine::advanceAll() {
  Engine &engine = get();
  const std::unique_lock lock(engine.queueMutex_, std::try_to_lock);
  if (!lock)
    return;
  std::erase_if(engine.active_, [&](const auto &queue) { return engine.advance(*queue); });
  if (engine.active_.empty())
    advanceReductions = nullptr;
}

void Engine::submit(const std::shared_ptr<JobQueue> &queue, std::shared_ptr<ReductionJob> job) {
  if (job->task.problem.count == 0)
    return job->complete();
  std::unique_lock lock(queueMutex_);
  queue->jobs.push_back(std::move(job));
  if (queue->jobs.size() > 1)
    return;
  if (std::ranges::any_of(active_, [&](const auto &other) { return other->tag == queue->tag; })) {
    lock.unlock();
    failJob({.kind = IncidentKind::ReductionLimit,
             .text = "reproducible reductions on two communicators drew the same message tag"});
  }
  queue->exchange = spare_ ? std::move(spare_) : std::make_unique<Exchange>();
  startFirstJob(*queue);
  if (advance(*queue))
    return;
  active_.push_back(queue);
  advanceReductions = advanceAll;
}

void Engine::addPersistent(MPI_Request request, Persistent persistent) {
  const std::scoped_lock lock(persistentMutex_);
  persistents_[request] = std::move(persistent);
}

void Engine::startPersistent(MPI_Request request) {
  std::unique_lock lock(persistentMutex_);
  const auto found = persistents_.find(request);
  if (found == persistents_.end())
    return;
  const Persistent persistent = found->second;
  lock.unlock();
  submit(persistent.queue, persistent.job);
}

void Engine::freePersistent(MPI_Request request) {
  const std::scoped_lock lock(persistentMutex_);
  persistents_.erase(request);
}

bool Engine::takesOver(MPI_Op op) {
  const std::scoped_lock lock(requestMutex_);
  const auto held = heldOps_.find(op);
  if (held != heldOps_.end())
    held->second.freed = true;
  return held != heldOps_.end();
}

} // namespace mpilint::reductions
