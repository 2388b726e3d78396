#include "runtime/reporting/Gathering.h"

#include "runtime/reporting/MpiChannel.h"
#include <utility>

namespace mpilint::reporting {

Gathering::Gathering(Query query, Reach reach, bool mayUseFolder, ImageSink onImage)
    : query_(query), reach_(reach), onImage_(std::move(onImage)), answered_(placement().nodeCount),
      silent_(placement().nodeCount - 1) {
  static constinit std::atomic<std::uint64_t> rounds = 0;
  query_.round = ++rounds << 32 | placement().rank;
  answered_[placement().node] = true;
  if (mayUseFolder)
    folder_.emplace(query_);
  nextFolderLook_ = began_ + (reach == Reach::Mpi ? 150ms : 0ms);
  if (reach != Reach::Mpi)
    return;

  const auto lock = lockChannel();
  mpiChannel().listeners[query_.round] = [this](int rank, const Answer &answer, ByteView image) {
    if (answer.round == query_.round)
      take(answer, image);
    else if (query_.purpose == Query::Search)
      ask(rank);
  };
  for (int rank = 0; rank < placement().size && silent_ != 0; ++rank)
    if (placement().localRankOfRank[rank] == 0)
      ask(rank);
}

void Gathering::stop() {
  if (const auto lock = lockChannel())
    mpiChannel().listeners.erase(query_.round);
  folder_.reset();
}

std::unique_lock<std::recursive_mutex> Gathering::lockChannel() const {
  return reach_ == Reach::Mpi ? std::unique_lock(mpiChannel().mutex)
                              : std::unique_lock<std::recursive_mutex>();
}

void Gathering::ask(int rank) {
  if (!answered_[placement().nodeOfRank[rank]])
    mpiChannel().ask(rank, query_);
}

void Gathering::take(const Answer &answer, ByteView image) {
  if (answer.round != query_.round || static_cast<std::size_t>(answer.node) >= answered_.size() ||
      answered_[answer.node])
    return;
  refused_ |= answer.refused != 0;
  if (!image.empty()) {
    answered_[answer.node] = true;
    --silent_;
    onImage_(image);
  }
  lastNews_ = Clock::now();
}

bool Gathering::awaitsFolder(Clock::time_point now) {
  using enum FolderQuery::State;
  if (!folder_)
    return false;
  if (now >= nextFolderLook_) {
    nextFolderLook_ = now + folderPollInterval() / 10;
    const auto state = folder_->advance(std::bind_front(&Gathering::take, this));
    if (std::exchange(folderState_, state) == Waiting && state == Posted)
      lastNews_ = now;
  }
  // A node takes half a second to notice that it has stalled.
  // Without the barrier that is how most nodes are heard, so a report gives them longer.
  const auto limit =
      (query_.endsJob && !options().barrier ? 5000ms : 700ms) + 2 * folderPollInterval();
  if (folderState_ == Waiting)
    return serveFolder(), now - began_ < 3 * limit;
  return folderState_ == Posted && now - lastNews_ < limit;
}

bool Gathering::advance() {
  const auto lock = lockChannel();
  if (reach_ == Reach::Mpi && silent_ != 0)
    mpiChannel().serve();
  const auto now = Clock::now();
  const bool folderMayAnswer = silent_ != 0 && awaitsFolder(now);
  if (silent_ == 0 || refused_)
    return true;
  if (reach_ != Reach::Mpi)
    return !folderMayAnswer;
  if (now - lastNews_ > 50ms && !std::exchange(askedAll_, true)) {
    for (int rank = 0; rank < placement().size; ++rank)
      if (placement().localRankOfRank[rank] != 0)
        ask(rank);
    lastNews_ = now;
  }
  return !folderMayAnswer && now - lastNews_ > (query_.purpose == Query::Search ? 400ms : 1000ms);
}

void serveOtherNodes(Reach reach) {
  if (reach == Reach::Mpi) {
    driveProgress();
    mpiChannel().serve();
  }
  serveFolder();
}

} // namespace mpilint::reporting
