// Groups ranks by the call path that they were on at one collective, or instead of it.
#pragma once

#include "runtime/diagnose/Scene.h"
#include "runtime/frames/Suspects.h"

namespace mpilint {

struct Camp {
  RankSet ranks;
  const Stack *stack = nullptr;
  Side side;           ///< Of one of the ranks.
  bool arrived = true; ///< At the collective.
  bool inMpi = true;
};

struct Meeting {
  CommunicatorId communicator = 0; ///< 0 if the ranks are compared wherever they are.
  std::uint64_t number = 0;
  bool rooted = false;
  std::vector<Camp> camps{}; ///< Those that arrived first, then the smallest first.
};

/// Ranks of different parties stay apart, since they may differ in nothing but their arguments.
Meeting meetingAtFault(Scene &scene, const Incident &incident, const std::vector<Party> &parties);

/// The collectives that the ranks remember reaching by different paths, by communicator and number.
std::vector<Meeting> savedMeetings(Scene &scene);

} // namespace mpilint
