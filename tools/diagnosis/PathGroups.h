// Groups ranks by the call path that they were on at one collective, or instead of it.
#pragma once

#include "tools/diagnosis/PathPair.h"
#include "tools/diagnosis/SymbolizedSnapshot.h"

namespace mpilint::diagnosis {

struct PathGroup {
  struct Sample {
    int rank = 0;
    const Trail *trail = nullptr;
    const ThreadSnapshot *thread = nullptr; ///< Null at a collective of the past.
  };

  RankSet ranks;
  const Stack *stack = nullptr;
  RankPath side;       ///< Of one of the ranks.
  bool arrived = true; ///< At the collective.
  bool inMpi = true;
  std::vector<Sample> samples{}; ///< The first few ranks.
};

/// What the ranks did after a collective that they reached by different unwound paths.
struct Sequel {
  bool cameLate = false; ///< One went straight on to the path that another had there.
  bool followed = false; ///< By a collective that all reached by one path.
  bool rejoined = false; ///< All reached a new path together, so none trails the others.
};

struct Meeting {
  CommunicatorId communicator = 0; ///< 0 if the ranks are compared wherever they are.
  std::uint64_t number = 0;
  bool rooted = false;
  std::vector<PathGroup> groups{}; ///< Those that arrived first, then the smallest first.
  std::optional<Sequel> sequel{};  ///< Only for code built without the plugin.
};

/// The frames at which two stacks part, from the outside in; or nulls.
std::array<const StackFrame *, 2> forkOf(const Stack &a, const Stack &b);
/// As the root of a collective and the other ranks often are.
bool areTwoLinesOfOneFunction(const Stack &a, const Stack &b);

/// Ranks of different parties stay apart, since they may differ in nothing but their arguments.
Meeting meetingAtFault(SymbolizedSnapshot &places, const Incident &incident,
                       const std::vector<Party> &parties);

/// The collectives that the ranks remember reaching by different paths, by communicator and number.
std::vector<Meeting> savedMeetings(SymbolizedSnapshot &places);

} // namespace mpilint::diagnosis
