#include "runtime/reporting/MpiChannel.h"

namespace mpilint::reporting {

bool MpiChannel::Transfer::isDone() {
  int done = 0;
  PMPI(Test)(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

void MpiChannel::send(int rank, PrivateTag tag, ByteView head, ByteView body) {
  Transfer &transfer = sends_.emplace_back(Transfer{rank, {head.begin(), head.end()}});
  transfer.bytes.insert(transfer.bytes.end(), body.begin(), body.end());
  PMPI(Isend)(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, rank, tag,
              privateWorld(), &transfer.request);
  ++sentTo_[rank];
}

void MpiChannel::ask(int rank, const Query &query) {
  // A rank that never waits would otherwise pile up queries for the whole run.
  if (closing_ || (query.purpose == Query::Search && unanswered_[rank] != 0))
    return;
  ++unanswered_[rank];
  send(rank, QueryTag, bytesOf(query));
}

void MpiChannel::tell(int rank, const Checkpoint &checkpoint) {
  send(rank, CheckpointTag, bytesOf(checkpoint));
}

bool MpiChannel::probe(PrivateTag tag, MPI_Status &status) {
  int found = 0;
  PMPI(Iprobe)(MPI_ANY_SOURCE, tag, privateWorld(), &found, &status);
  received_ += found;
  return found != 0;
}

void MpiChannel::takeQueries() {
  for (MPI_Status status; probe(QueryTag, status);) {
    Query query;
    PMPI(Recv)(&query, sizeof query, MPI_BYTE, status.MPI_SOURCE, QueryTag, privateWorld(),
               MPI_STATUS_IGNORE);
    if (closing_)
      continue;
    if (query.purpose == Query::Search)
      live().control->searchedAt = Clock::now();
    answerQuery(query, [&](const Answer &answer, ByteView image) {
      send(query.asker(), AnswerTag, bytesOf(answer), image);
      // A long message moves only while its sender is in MPI.
      if (query.purpose == Query::Report)
        sleepUntil([&] { return sends_.back().isDone(); }, 500ms);
    });
  }
}

void MpiChannel::takeAnswers() {
  constexpr std::size_t mostAtOnce = 64;
  for (MPI_Status status; answers_.size() < mostAtOnce && probe(AnswerTag, status);) {
    int size = 0;
    PMPI(Get_count)(&status, MPI_BYTE, &size);
    Transfer &transfer = answers_.emplace_back(Transfer{status.MPI_SOURCE, Image(size)});
    PMPI(Irecv)(transfer.bytes.data(), size, MPI_BYTE, transfer.peer, AnswerTag, privateWorld(),
                &transfer.request);
  }
  answers_.remove_if([&](Transfer &transfer) {
    if (!transfer.isDone())
      return false;
    --unanswered_[transfer.peer];
    for (const auto &[round, listener] : listeners)
      listener(transfer.peer, load<Answer>(transfer.bytes), slice(transfer.bytes, sizeof(Answer)));
    return true;
  });
}

void MpiChannel::takeCheckpoints() {
  for (MPI_Status status; !options().barrier && probe(CheckpointTag, status);)
    PMPI(Recv)(&checkpoints.emplace_back(), sizeof(Checkpoint), MPI_BYTE, status.MPI_SOURCE,
               CheckpointTag, privateWorld(), MPI_STATUS_IGNORE);
}

void MpiChannel::serve() {
  if (placement().nodeCount == 1)
    return;
  if (const std::unique_lock lock(mutex, std::try_to_lock); lock) {
    driveProgress();
    takeQueries();
    takeAnswers();
    takeCheckpoints();
    sends_.remove_if([](Transfer &transfer) { return transfer.isDone(); });
  }
}

void MpiChannel::complete(MPI_Request &request) {
  completeYielding(request, [&] { serve(); });
}

void MpiChannel::releaseEverywhere(CommunicatorId id) {
  const std::lock_guard lock(mutex);
  const Query query{.purpose = Query::Release, .cause = id};
  for (int rank = 0; rank < placement().size; ++rank)
    if (placement().nodeOfRank[rank] != placement().node)
      send(rank, QueryTag, bytesOf(query));
  sleepUntil([&] { return serve(), sends_.empty(); }, 500ms);
  live().control->release(id);
}

void MpiChannel::close() {
  if (placement().nodeCount == 1)
    return;
  closing_ = true;
  int used = sentTo_.empty() ? 0 : 1;
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Iallreduce)(MPI_IN_PLACE, &used, 1, MPI_INT, MPI_MAX, privateWorld(), &request);
  complete(request);
  if (used == 0)
    return;
  std::vector<int> sent(placement().size);
  for (const auto &[rank, count] : sentTo_)
    sent[rank] = count;
  int expected = 0;
  PMPI(Ireduce_scatter_block)(sent.data(), &expected, 1, MPI_INT, MPI_SUM, privateWorld(),
                              &request);
  complete(request);
  while (received_ < expected || !answers_.empty() || !sends_.empty()) {
    serve();
    std::this_thread::yield();
  }
}

} // namespace mpilint::reporting
