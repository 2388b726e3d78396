// Reads the logs of digests that one run has left in its folder.
#pragma once

#include "runtime/record/Chunks.h"
#include "runtime/record/DigestFormat.h"
#include "tools/support/System.h"

#include <fstream>
#include <functional>
#include <utility>

namespace mpilint::diff {

using namespace record;

struct Event : DigestEvent {
  std::array<std::byte, mostExtraBytes> extra{};
  std::uint64_t index = 0; ///< How many events came before it, apart from arrivals and labels.

  ByteView data() const { return slice(extra, 0, extraBytes); }
  bool isCollective() const { return kind == EventKind::Input || kind == EventKind::Output; }
  bool isIncoming() const { return kind == EventKind::Output || kind == EventKind::Receive; }
  bool isResultOfReduction() const {
    return kind == EventKind::Output && callInfo(call).isReduction();
  }
};

/// One rank's events, in order and in constant memory.
class Log {
public:
  explicit Log(const fs::path &file);

  /// False at the end. It passes over labels.
  bool next(Event &event);
  /// Goes to just after the next label. False if there is none.
  bool nextLabel();
  /// Makes the next event the first.
  void restartCount() { count_ = 0; }

  const DigestHeader &header() const { return header_; }
  const std::string &label() const { return label_; } ///< The last one passed.
  /// Why it ends before the run did, or empty.
  std::string whyCut() const;

private:
  bool read(Event &event);

  fs::path path_;
  std::ifstream file_;
  DigestHeader header_;
  std::uint64_t left_ = 0;
  std::uint64_t count_ = 0;
  std::string label_;
  bool isShort_ = false;
};

class Run {
public:
  explicit Run(fs::path folder);

  /// From just after `start`, if that is set.
  Log open(int rank) const;
  int ranks() const { return header_.worldSize; }

  const fs::path folder;
  std::optional<std::string> start;
  /// Whether the data of the calls on that path may differ. It may be unset.
  std::function<bool(PathId)> ignores;

private:
  DigestHeader header_;
};

} // namespace mpilint::diff
