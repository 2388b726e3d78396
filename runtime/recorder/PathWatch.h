// Follows the call paths of one communicator's collectives: where they part, and whether they slip.
#pragma once

#include "runtime/record/CollectiveCall.h"
#include "runtime/recorder/FrameArray.h"

#include <memory>

namespace mpilint::recorder {

class PathWatch {
public:
  PathWatch();
  ~PathWatch();
  PathWatch(PathWatch &&other) noexcept;
  PathWatch &operator=(PathWatch &&other) noexcept;
  PathWatch(const PathWatch &) = delete;
  PathWatch &operator=(const PathWatch &) = delete;

  /// To be called after each successful agreement, with all members' digests merged. Returns true,
  /// on at least one member and at most once, if this call shows that collectives have slipped.
  [[nodiscard]] bool agreed(const CollectiveCall &call, PathDigest all) {
    if (history_ || all.differs()) [[unlikely]]
      return follow(call, all);
    noteSamePath();
    return false;
  }

private:
  struct History;

  static void noteSamePath() {
    if (ThreadFrames *frames = frameThread.frames)
      frames->trail.tickAtCollective = frames->trail.tick;
  }
  bool follow(const CollectiveCall &call, PathDigest all);
  bool parted(const CollectiveCall &call, PathDigest all);

  std::unique_ptr<History> history_; ///< Null until paths first differ.
};

} // namespace mpilint::recorder
