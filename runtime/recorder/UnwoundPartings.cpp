// After a rank has skipped a collective, the others go straight on to the path that it took
// instead, and they trail it from then on. So it reaches each new path alone. After the two arms of
// a branch, all ranks reach the next new path together.
#include "runtime/recorder/UnwoundPartings.h"

#include "runtime/recorder/Capture.h"

#include <span>

namespace mpilint::recorder {

void UnwoundPartings::save(const CollectiveCall &call, PathDigest all) {
  RankCallers *area = callerArea();
  if (area == nullptr)
    return;
  constexpr unsigned half = RankCallers::partingsKept / 2;
  const unsigned count = area->partingCount;
  UnwoundParting &saved = area->partings[count < half ? count : half + (count % half)];
  if (!commitInPathArea(&saved, sizeof saved))
    return;
  shared(saved.number).store(0);
  saved = {.communicator = call.communicator,
           .path = call.path,
           .rooted = callInfo(call.call).has(Role::Root)};
  shared(saved.number).store(call.number);
  ++area->partingCount;
  if (open_.size() < RankCallers::partingsKept) {
    open_.push_back({&saved, call.number, all, call.root});
    ++inRun_;
  }
}

void UnwoundPartings::follow(const CollectiveCall &call, PathDigest all, bool pathIsNew) {
  const bool rejoined = pathIsNew && !all.differs();
  for (const Open &open : std::span(open_).last(rejoined ? open_.size() : inRun_)) {
    UnwoundParting &saved = *open.saved;
    if (saved.communicator != call.communicator || saved.number != open.number)
      continue;
    // With another root, the ranks rightly change sides.
    if (saved.followed == 0 && call.path != saved.path && call.root == open.root &&
        (call.path == open.all.lowest || call.path == open.all.highest))
      saved.cameLate = 1;
    saved.followed |= all.differs() ? 0 : 1;
    saved.rejoinedAt = rejoined ? call.number : 0;
  }
  if (!all.differs())
    inRun_ = 0;
  if (rejoined)
    open_.clear();
}

} // namespace mpilint::recorder
