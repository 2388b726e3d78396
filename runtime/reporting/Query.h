// What one node asks of the others, and how a node answers, whichever channel carries it.
#pragma once

#include "runtime/record/Image.h"
#include "runtime/recorder/LiveRecord.h"

namespace mpilint::reporting {

/// How a thread can reach other nodes. One that must not call MPI has only the folder channel.
enum class Reach : std::uint8_t { Mpi, Folder };

struct Query {
  enum Purpose : std::uint8_t { Search, Report, Release };

  Purpose purpose = Search;
  Detail detail = Detail::Full;  ///< Of a search.
  bool endsJob = false;          ///< The node's file is no longer needed.
  std::uint32_t lateReports = 0; ///< Set if it is about late ranks.
  std::uint64_t cause = 0;       ///< Or the communicator to release.
  std::uint64_t round = 0;       ///< A count, above the asker's rank.

  int asker() const { return static_cast<std::int32_t>(round); }
};

/// An image follows, unless it is refused or another rank of the node sends it.
struct Answer {
  std::uint64_t round = 0;
  std::int32_t node = 0;
  std::uint32_t refused = 0;
};

using AnswerSink = std::function<void(const Answer &, ByteView image)>;

void answerQuery(const Query &query, const AnswerSink &send);

/// Gives this node's ranks a moment to come to rest and have their stacks unwound.
void settle(const Query &query);

} // namespace mpilint::reporting
