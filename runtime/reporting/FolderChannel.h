// Queries and answers as files, for nodes whose ranks are all blocked inside the MPI library.
//
// The asker makes a hidden folder beside the run folder, which only one can do at a time, and puts
// its query there. Each node that has a stalled thread looks for that folder now and then, and adds
// its answer. The asker then removes it all. Without a shared file system nobody answers.
#pragma once

#include "runtime/reporting/Query.h"

namespace mpilint::reporting {

/// It grows with the job, so that all nodes together make at most 500 look-ups a second.
inline Clock::duration folderPollInterval() { return 100ms + placement().nodeCount * 2ms; }

class FolderQuery {
public:
  explicit FolderQuery(const Query &query) : query_(query) {}
  ~FolderQuery();
  FolderQuery(const FolderQuery &) = delete;
  FolderQuery &operator=(const FolderQuery &) = delete;

  enum class State : std::uint8_t { Waiting, Posted, Impossible };

  /// Posts the query if no other is there, and takes the answers that have come.
  State advance(const AnswerSink &onAnswer);

private:
  Query query_;
  State state_ = State::Waiting;
};

/// Answers another node's query, if there is one and it is time to look.
void serveFolder();

} // namespace mpilint::reporting
