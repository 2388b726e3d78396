// Collects the other nodes' images: through MPI if it can, and through the folder for the rest.
#pragma once

#include "runtime/reporting/FolderChannel.h"

#include <optional>

namespace mpilint::reporting {

class Gathering {
public:
  Gathering(Query query, Reach reach, bool mayUseFolder, ImageSink onImage);
  ~Gathering() { stop(); }
  Gathering(const Gathering &) = delete;
  Gathering &operator=(const Gathering &) = delete;

  /// Never waits. True once all nodes have answered, or the rest have been silent for too long.
  bool advance();
  /// Whether another node reports this cause.
  bool isRefused() const { return refused_; }
  /// No image comes after this.
  void stop();

private:
  std::unique_lock<std::recursive_mutex> lockChannel() const;
  void ask(int rank);
  void take(const Answer &answer, ByteView image);
  bool awaitsFolder(Clock::time_point now);

  Query query_;
  Reach reach_;
  ImageSink onImage_;
  std::optional<FolderQuery> folder_;
  FolderQuery::State folderState_ = FolderQuery::State::Waiting;
  std::vector<bool> answered_;
  int silent_;
  bool askedAll_ = false;
  bool refused_ = false;
  Clock::time_point began_ = Clock::now();
  Clock::time_point lastNews_ = began_;
  Clock::time_point nextFolderLook_;
};

/// Answers other nodes as far as that reach allows, while the caller waits for something else.
void serveOtherNodes(Reach reach);

} // namespace mpilint::reporting
