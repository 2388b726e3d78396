// Queues jobs, advances them, and completes their requests.
#include "runtime/reduce/Engine.h"

#include "runtime/agree/Hash.h"
#include "runtime/intercept/Wrap.h"
#include "runtime/record/Control.h"
#include "runtime/reduce/Progress.h"

#include <mutex>
#include <unordered_map>

namespace mpilint {
namespace {

struct OpUses {
  int jobs = 0;
  bool freed = false;
};

struct Engine {
  MPI_Comm world = MPI_COMM_NULL;
  MPI_Comm self = MPI_COMM_NULL;
  unsigned largestTag = 0;

  std::mutex channelMutex;
  std::vector<std::shared_ptr<Channel>> active;
  /// With its memory, for the next channel that becomes active.
  std::unique_ptr<Exchange> spare;

  std::mutex requestMutex;
  int tagsMade = 0;
  std::vector<int> freeTags;
  std::unordered_map<MPI_Op, OpUses> heldOps;
};

/// Never destroyed: jobs that a program abandons must not call MPI at exit.
Engine *engine = nullptr;

void startFirstJob(Channel &channel) {
  const Job &job = *channel.jobs.front();
  channel.exchange->start(job.task, *job.layout, engine->world, channel.tag);
}

/// True if no job is left.
bool advance(Channel &channel) {
  while (channel.exchange->advance()) {
    channel.jobs.front()->complete();
    channel.jobs.pop_front();
    if (channel.jobs.empty()) {
      engine->spare = std::move(channel.exchange);
      return true;
    }
    startFirstJob(channel);
  }
  return false;
}

void advanceAll() {
  const std::unique_lock lock(engine->channelMutex, std::try_to_lock);
  if (!lock)
    return;
  std::erase_if(engine->active, [](const auto &channel) { return advance(*channel); });
  detail::reductionsUnderWay.store(static_cast<int>(engine->active.size()),
                                   std::memory_order_release);
}

} // namespace

Job::~Job() {
  if (requestTag_ == 0)
    return;
  const std::scoped_lock lock(engine->requestMutex);
  engine->freeTags.push_back(requestTag_);
  if (typeHolder_ == MPI_DATATYPE_NULL)
    return;
  PMPI_Type_free(&typeHolder_);
  MPI_Op op = task.operation.op();
  if (const OpUses uses = engine->heldOps[op]; --engine->heldOps[op].jobs == 0) {
    engine->heldOps.erase(op);
    if (uses.freed)
      PMPI_Op_free(&op);
  }
}

void Job::makeRequest(Mode mode, MPI_Request *request) {
  {
    const std::scoped_lock lock(engine->requestMutex);
    if (engine->freeTags.empty())
      engine->freeTags.push_back(++engine->tagsMade);
    requestTag_ = engine->freeTags.back();
    engine->freeTags.pop_back();
    if (task.problem.count != 0 && task.operation.usesCallback()) {
      // The op must get the program's own handle, so a type made from it keeps it alive.
      PMPI_Type_contiguous(1, task.operation.type(), &typeHolder_);
      ++engine->heldOps[task.operation.op()].jobs;
    }
  }
  // Unlike a generalised request, a receive can be persistent.
  (mode == Mode::Persistent ? PMPI_Recv_init : PMPI_Irecv)(nullptr, 0, MPI_BYTE, 0, requestTag_,
                                                           engine->self, request);
}

void Job::complete() {
  if (requestTag_ != 0)
    PMPI_Send(nullptr, 0, MPI_BYTE, 0, requestTag_, engine->self);
  complete_.store(true, std::memory_order_release);
}

Channel::Channel(std::uint64_t communicator, std::uint64_t serial)
    : tag(static_cast<int>((mix(communicator, 0) / 2 + serial) % engine->largestTag)) {}

void startEngine(MPI_Comm world) {
  engine = new Engine;
  int *largestTag = nullptr;
  int found = 0;
  PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largestTag, &found);
  engine->largestTag = *largestTag;
  PMPI_Comm_dup(world, &engine->world);
  PMPI_Comm_dup(MPI_COMM_SELF, &engine->self);
  for (const MPI_Comm comm : {engine->world, engine->self})
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  startOperations(engine->self);
  detail::advanceReductions = advanceAll;
}

void stopEngine() {
  // Receives of reductions that the program never completed may still be posted.
  if (!engine->active.empty())
    return detail::reductionsUnderWay.store(0);
  PMPI_Comm_free(&engine->world);
  PMPI_Comm_free(&engine->self);
}

void submit(const std::shared_ptr<Channel> &channel, std::shared_ptr<Job> job) {
  if (job->task.problem.count == 0)
    return job->complete();
  std::unique_lock lock(engine->channelMutex);
  channel->jobs.push_back(std::move(job));
  if (channel->jobs.size() > 1)
    return;
  if (std::ranges::any_of(engine->active,
                          [&](const auto &other) { return other->tag == channel->tag; })) {
    lock.unlock();
    failJob({.kind = IncidentKind::ReductionLimit,
             .text = "reproducible reductions on two communicators drew the same message tag"});
  }
  channel->exchange = engine->spare ? std::move(engine->spare) : std::make_unique<Exchange>();
  startFirstJob(*channel);
  if (advance(*channel))
    return;
  engine->active.push_back(channel);
  detail::reductionsUnderWay.store(static_cast<int>(engine->active.size()),
                                   std::memory_order_release);
}

} // namespace mpilint

/// MPI lets a program free an op that a reduction under way still needs.
MPILINT_EXPORT int MPI_Op_free(MPI_Op *op) {
  using mpilint::engine;
  if (engine != nullptr && op != nullptr) {
    const std::scoped_lock lock(engine->requestMutex);
    if (const auto held = engine->heldOps.find(*op); held != engine->heldOps.end()) {
      held->second.freed = true;
      *op = MPI_OP_NULL;
      return MPI_SUCCESS;
    }
  }
  return PMPI_Op_free(op);
}
