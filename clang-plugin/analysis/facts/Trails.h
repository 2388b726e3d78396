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

/// Those of the one function that is being analysed.
class Trails {
public:
  struct Link {
    enum class Kind : std::uint8_t {
      Step,
      Join,     ///< Trail `first`, and then trail `second`.
      Borrowed, ///< Of the trails that summary `first` holds, the one with number `second`.
    };

    Kind kind = Kind::Step;
    Step step;
    std::uint32_t first = none;
    std::uint32_t second = none;
  };

  const Link &operator[](TrailId trail) const { return links_[trail]; }
  std::size_t size() const { return links_.size(); }

  TrailId single(Step step) { return add({Link::Kind::Step, step}); }
  TrailId borrow(std::uint32_t summary, std::uint32_t number) {
    return add({Link::Kind::Borrowed, {}, summary, number});
  }
  TrailId join(TrailId first, TrailId second) {
    if (first == none || second == none)
      return first == none ? second : first;
    return add({Link::Kind::Join, {}, first, second});
  }

private:
  TrailId add(const Link &link) {
    links_.add(link);
    return links_.size() - 1;
  }

  Pool<Link> links_;
};

} // namespace mpilint
