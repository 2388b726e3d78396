// Records the partings on one communicator in code built without the plugin, and what came of them.
#pragma once

#include "runtime/record/CallerAreas.h"

#include <vector>

namespace mpilint::recorder {

/// Its user holds a lock for all communicators, except in `awaits`.
class UnwoundPartings {
public:
  void save(const CollectiveCall &call, PathDigest all);

  /// Whether `follow` has anything to learn from the next collective.
  bool awaits(bool pathIsNew) const { return inRun_ != 0 || (pathIsNew && !open_.empty()); }
  void follow(const CollectiveCall &call, PathDigest all, bool pathIsNew);

private:
  struct Open {
    UnwoundParting *saved; ///< A later parting may have taken its place.
    std::uint64_t number;
    PathDigest all;
    std::int32_t root;
  };

  std::vector<Open> open_; ///< Those after which the ranks are not known to have rejoined.
  std::size_t inRun_ = 0;  ///< How many of the last came since the paths were last equal.
};

} // namespace mpilint::recorder
