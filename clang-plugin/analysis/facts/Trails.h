// The evidence behind a finding: instructions in order from effect to cause. Trails share their
// parts, so that joining two costs the same however long they are.
#pragma once

#include "clang-plugin/analysis/facts/Pool.h"
#include "clang-plugin/ir/Program.h"

namespace mpilint {

using TrailId = std::uint32_t;

struct Site {
  FunctionId function = none;
  std::uint32_t position = none;

  auto operator<=>(const Site &) const = default;
};

struct Step {
  enum class Kind : std::uint8_t {
    Assigned,
    Chosen,   ///< By a branch.
    Counted,  ///< As often as a branch or a loop decides.
    Passed,   ///< As an argument.
    Returned, ///< Or written, by the call.
    Called,   ///< On the way to a collective.
    // Sources.
    Rank,
    Received,
    Membership, ///< Of a communicator that holds only some of the ranks.
    MayVary,
    Declared, ///< `symbol`, or else the callee's result, by an annotation or a model.
    Named,    ///< Function `symbol` has no body, and its name says that its result is local.
    Reduced,  ///< The code reduces or gathers it, so its authors take it to be local.
  };

  Kind kind = Kind::Assigned;
  Site site;
  SymbolId symbol = none;

  bool isBranch() const { return kind == Kind::Chosen || kind == Kind::Counted; }
};

class Trails {
public:
  TrailId single(Step step) {
    links_.add(Link{step, false});
    return links_.size() - 1;
  }

  TrailId join(TrailId first, TrailId second) {
    if (first == none || second == none)
      return first == none ? second : first;
    links_.add(Link{{.site = {first, second}, .symbol = lastOf(second)}, true});
    return links_.size() - 1;
  }

  void appendSteps(TrailId trail, std::vector<Step> &steps) const {
    for (std::vector<TrailId> stack{trail}; trail != none && !stack.empty();) {
      const Link &link = links_[stack.back()];
      stack.pop_back();
      if (link.isJoin)
        stack.insert(stack.end(), {link.step.site.position, link.step.site.function});
      else
        steps.push_back(link.step);
    }
  }

  const Step &last(TrailId trail) const { return links_[lastOf(trail)].step; }

private:
  TrailId lastOf(TrailId trail) const {
    return links_[trail].isJoin ? links_[trail].step.symbol : trail;
  }

  /// A join keeps its two halves in the site, and its last step in the symbol.
  struct Link {
    Step step;
    bool isJoin;
  };

  Pool<Link> links_;
};

} // namespace mpilint
