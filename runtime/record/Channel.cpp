#include "runtime/record/Channel.h"

#include "runtime/record/Recorder.h"
#include "runtime/record/Session.h"

#include <list>
#include <map>
#include <mutex>

namespace mpilint::record {

using namespace std::chrono_literals;

namespace {

enum Tag : int { QueryTag, AnswerTag, UnusedTag };

/// An image follows, unless another rank of the node sends it.
struct Answer {
  std::uint64_t round = 0;
  std::uint64_t refused = 0;
};

struct Transfer {
  int peer = 0;
  Image bytes;
  MPI_Request request = MPI_REQUEST_NULL;

  bool isDone() {
    int done = 0;
    PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }
};

/// Of two nodes that gather for one cause, the lower goes on. False if the asker must give up.
bool concede(Claim &claim, int asker) {
  Claim::State state = claim.state;
  for (;;) {
    const bool isOurs = state.stage != Claim::Open && state.node == placement.node;
    if (isOurs && (state.stage != Claim::Gathering || placement.node < asker))
      return false;
    if (state.stage != Claim::Open && !isOurs)
      return true;
    if (claim.state.compare_exchange_strong(state, {asker, Claim::Gathering}))
      return true;
  }
}

} // namespace

struct Channel {
  MPI_Comm world = MPI_COMM_NULL;
  std::recursive_mutex mutex;
  std::list<Transfer> sends;
  std::list<Transfer> answers;
  std::map<std::uint64_t, Gathering *> gatherings;
  std::map<int, int> sentTo;
  std::map<int, int> unanswered;
  int received = 0;
  std::uint32_t rounds = 0;
  bool closing = false;

  void send(int rank, Tag tag, ByteView head, ByteView body = {}) {
    Transfer &transfer = sends.emplace_back(Transfer{rank, {head.begin(), head.end()}});
    transfer.bytes.insert(transfer.bytes.end(), body.begin(), body.end());
    PMPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, rank, tag,
               world, &transfer.request);
    ++sentTo[rank];
  }

  void answer(const Query &query, int asker) {
    NodeControl &control = *live.control;
    if (query.purpose == Query::Release)
      return control.release(query.cause);
    const int node = placement.nodeOfRank[asker];
    Claim *claim = query.purpose == Query::Report ? control.claimOf(query.cause) : nullptr;
    if (claim != nullptr && !concede(*claim, node))
      return send(asker, AnswerTag, bytesOf(Answer{query.round, 1}));
    if (control.lastAnswered.exchange(query.round) == query.round)
      return send(asker, AnswerTag, bytesOf(Answer{query.round}));
    if (query.purpose == Query::Inspect) {
      control.inspectedAt = Clock::now();
      return send(asker, AnswerTag, bytesOf(Answer{query.round}),
                  packImage(live.file->bytes(), Detail::Brief));
    }

    if (query.lateReports > control.lateReports) {
      control.lateReportedAt = Clock::now();
      control.lateReports = query.lateReports;
    }
    settle(query.endsJob ? 300ms : 100ms);
    const Image image = packImage(live.file->bytes(), Detail::Full);
    if (query.endsJob)
      live.file->remove();
    send(asker, AnswerTag, bytesOf(Answer{query.round}), image);
    // A long message moves only while its sender is in MPI.
    sleepUntil([&] { return sends.back().isDone(); }, 500ms);
    if (Claim::State theirs{node, Claim::Gathering}; claim != nullptr)
      claim->state.compare_exchange_strong(theirs, {node, Claim::Printed});
  }

  void deliver(const Transfer &transfer) {
    --unanswered[transfer.peer];
    const auto head = load<Answer>(transfer.bytes);
    const int node = placement.nodeOfRank[transfer.peer];
    for (const auto &[round, gathering] : gatherings) {
      if (gathering->answered_[node])
        continue;
      if (round != head.round) {
        if (gathering->query_.purpose == Query::Inspect)
          gathering->ask(transfer.peer);
        continue;
      }
      gathering->refused_ |= head.refused != 0;
      if (transfer.bytes.size() > sizeof head) {
        gathering->answered_[node] = true;
        --gathering->silent_;
        gathering->onImage_(slice(transfer.bytes, sizeof head));
      }
      gathering->lastNews_ = Clock::now();
    }
  }

  bool probe(Tag tag, MPI_Status &status) {
    int found = 0;
    PMPI_Iprobe(MPI_ANY_SOURCE, tag, world, &found, &status);
    received += found;
    return found != 0;
  }

  void serve() {
    constexpr std::size_t mostAtOnce = 64;
    MPI_Status status;
    while (probe(QueryTag, status)) {
      Query query;
      PMPI_Recv(&query, sizeof query, MPI_BYTE, status.MPI_SOURCE, QueryTag, world,
                MPI_STATUS_IGNORE);
      if (!closing)
        answer(query, status.MPI_SOURCE);
    }
    while (answers.size() < mostAtOnce && probe(AnswerTag, status)) {
      int size = 0;
      PMPI_Get_count(&status, MPI_BYTE, &size);
      Transfer &transfer = answers.emplace_back(Transfer{status.MPI_SOURCE, Image(size)});
      PMPI_Irecv(transfer.bytes.data(), size, MPI_BYTE, transfer.peer, AnswerTag, world,
                 &transfer.request);
    }
    for (auto transfer = answers.begin(); transfer != answers.end();) {
      if (transfer->isDone()) {
        deliver(*transfer);
        transfer = answers.erase(transfer);
      } else {
        ++transfer;
      }
    }
    sends.remove_if([](Transfer &transfer) { return transfer.isDone(); });
  }
};

static Channel *channel = nullptr;

void openChannel(MPI_Comm world) {
  channel = new Channel;
  channel->world = world;
}

void closeChannel() {
  if (placement.nodeCount == 1)
    return;
  channel->closing = true;
  int used = channel->sentTo.empty() ? 0 : 1;
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Iallreduce(MPI_IN_PLACE, &used, 1, MPI_INT, MPI_MAX, channel->world, &request);
  complete(request);
  if (used == 0)
    return;
  std::vector<int> sent(placement.size);
  for (const auto &[rank, count] : channel->sentTo)
    sent[rank] = count;
  int expected = 0;
  PMPI_Ireduce_scatter_block(sent.data(), &expected, 1, MPI_INT, MPI_SUM, channel->world, &request);
  complete(request);
  while (channel->received < expected || !channel->answers.empty() || !channel->sends.empty()) {
    channel->serve();
    std::this_thread::yield();
  }
}

void driveProgress() {
  // A probe drives progress only if it finds nothing, and one for any source visits every rank.
  int found = 0;
  PMPI_Iprobe(placement.rank, UnusedTag, channel->world, &found, MPI_STATUS_IGNORE);
}

void serveOtherNodes() {
  if (placement.nodeCount > 1)
    if (const std::unique_lock lock(channel->mutex, std::try_to_lock); lock)
      channel->serve();
}

void complete(MPI_Request &request) {
  completeYielding(request, [] {
    if (live.watching || channel->closing)
      serveOtherNodes();
  });
}

void releaseEverywhere(CommunicatorId id) {
  const std::lock_guard lock(channel->mutex);
  const Query query{.purpose = Query::Release, .cause = id};
  for (int rank = 0; rank < placement.size; ++rank)
    if (placement.nodeOfRank[rank] != placement.node)
      channel->send(rank, QueryTag, bytesOf(query));
  sleepUntil([] { return channel->serve(), channel->sends.empty(); }, 500ms);
  live.control->release(id);
}

void settle(Clock::duration limit) {
  const auto isAtRest = [](int localRank) {
    bool atRest = live.rank(localRank).state != RankState::Running ||
                  live.rank(localRank).exiting != 0 || localRank == placement.localRank;
    live.forEach<ThreadRecord>(localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
      atRest |= thread.stackCalls == thread.calls &&
                (thread.current.phase != Phase::Outside || thread.need == Need::Polling);
    });
    return atRest;
  };
  int next = 0;
  sleepUntil(
      [&] {
        while (next < std::ssize(placement.localRanks) && isAtRest(next))
          ++next;
        return next == std::ssize(placement.localRanks);
      },
      limit);
}

Gathering::Gathering(Query query, std::function<void(ByteView)> onImage)
    : query_(query), onImage_(std::move(onImage)), answered_(placement.nodeCount),
      silent_(placement.nodeCount - 1) {
  const std::lock_guard lock(channel->mutex);
  query_.round = std::uint64_t{++channel->rounds} << 32 | placement.rank;
  channel->gatherings[query_.round] = this;
  answered_[placement.node] = true;
  for (int rank = 0; rank < placement.size && silent_ != 0; ++rank)
    if (placement.localRankOfRank[rank] == 0)
      ask(rank);
}

Gathering::~Gathering() {
  const std::lock_guard lock(channel->mutex);
  channel->gatherings.erase(query_.round);
}

void Gathering::ask(int rank) {
  // A rank that never waits would otherwise pile up queries for the whole run.
  if (answered_[placement.nodeOfRank[rank]] || channel->closing ||
      (query_.purpose == Query::Inspect && channel->unanswered[rank] != 0))
    return;
  ++channel->unanswered[rank];
  channel->send(rank, QueryTag, bytesOf(query_));
}

bool Gathering::advance() {
  const std::lock_guard lock(channel->mutex);
  if (silent_ != 0)
    channel->serve();
  if (silent_ == 0 || refused_)
    return true;
  const auto quiet = Clock::now() - lastNews_;
  if (quiet > 50ms && !std::exchange(askedAll_, true)) {
    for (int rank = 0; rank < placement.size; ++rank)
      if (placement.localRankOfRank[rank] != 0)
        ask(rank);
    lastNews_ = Clock::now();
    return false;
  }
  return quiet > (query_.purpose == Query::Inspect ? 400ms : 1000ms);
}

} // namespace mpilint::record
