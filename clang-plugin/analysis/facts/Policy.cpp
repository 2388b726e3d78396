// The one table that turns assumptions into tiers. docs/analysis.md gives the reasons.
#include "clang-plugin/analysis/facts/Policy.h"

#include <algorithm>
#include <array>
#include <span>

namespace mpilint {
namespace {

/// The ways on which a size can come from the rank: by counting, or from a table. No role, such as
/// the root's, has a part in them.
constexpr auto sizeWays = [] {
  using enum Assumption;
  const Assumptions stored{OnePath, SeveralPaths, MergedField, PassedIn, Coordinate, OtherObject};
  return std::to_array<Assumptions>({
      stored | Share | Counted | UnknownChange | StoredUnderBranch,
      stored | PickedElement | MergedElements,
  });
}();

bool isInRow(std::span<const Assumptions> rows, Assumptions assumptions) {
  return std::ranges::any_of(rows, [&](Assumptions row) { return row.includes(assumptions); });
}

/// A finding is on by default if one row holds all that it assumes. A row is weak in one place: the
/// way of the value, or the way to the collective.
constexpr auto trusted = [] {
  using enum Assumption;
  const Assumptions zeroTest{LocalValue, NullTest};
  const Assumptions sizeTest = zeroTest | Threshold;
  const Assumptions anyTest = sizeTest | Assumptions{Equality, RoutineDifference};
  const Assumptions counted{OnePath, Counted};
  const Assumptions field{MergedField, PassedIn};
  const Assumptions flag{ChosenByBranch, LocalBranch, StoredUnderBranch};
  const Assumptions rank{OnePath, OtherObject, Release};
  const Assumptions argument{LocalValue, UntriedCall};
  return std::to_array<Assumptions>({
      // A test of the rank. However the value has come there, it is a rank.
      sizeWays[0],
      sizeWays[1],
      rank | field | AlsoAgreed | ConditionalCallee | FirstUse,
      rank | ErrorPath | ConditionalCallee | FirstUse,
      rank | ErrorPath | Thrown | PickedHandle,
      rank | SomeTargets | InnerObject,
      rank | UnknownCommunicator | InnerObject,

      // A value that is followed all the way from the rank.
      anyTest | Counted | ConditionalCallee,
      sizeTest | counted | RoutineDifference | PickedElement,
      sizeTest | counted | Release,
      zeroTest | RoutineDifference | Received | WholeObject,
      zeroTest | RoutineDifference | OwnFile,

      // A value that a branch sets.
      anyTest | ChosenByBranch | StoredUnderBranch | Counted,
      sizeTest | ChosenByBranch | ErrorPath | Thrown,
      zeroTest | ChosenByBranch | ConditionalCallee,
      zeroTest | flag | UnknownChange,
      zeroTest | ChosenByBranch | StoredUnderBranch | UnknownChange | RoutineDifference,
      zeroTest | flag | OnePath | Share,
      {LocalValue, ChosenByBranch, UnknownChange, SomeTargets},

      // A local size in a field.
      sizeTest | field | counted | Share | RoutineDifference | OtherObject,
      sizeTest | field | counted | ConditionalCallee,
      zeroTest | field | counted | Share | ConditionalCallee,
      zeroTest | field | counted | Share | SeveralPaths,
      sizeTest | MergedField | OnePath | AlsoAgreed | RoutineDifference,
      sizeTest | field | Summed | RoutineDifference,
      zeroTest | field | Summed | ConditionalCallee,

      // An argument.
      field | UntriedCall | OnePath | OtherObject,
      argument | OnePath,
      argument | Received,
      argument | ChosenByBranch | LocalBranch,
      argument | ChosenByBranch | UnknownChange,
  });
}();

} // namespace

std::optional<Assumptions> confirmAsShare(Assumptions way) {
  // Coordinates come in an array, but any other array may hold anything.
  if (!isInRow(sizeWays, way) ||
      (way.includes(Assumption::MergedElements) && !way.includes(Assumption::Coordinate)))
    return std::nullopt;
  return assumeIf(way.includes(Assumption::Coordinate), Assumption::Coordinate) |
         assumeIf(way.includes(Assumption::OtherObject), Assumption::OtherObject) |
         Assumption::Share;
}

bool isDoubtful(Assumptions assumptions) { return !isInRow(trusted, assumptions); }

} // namespace mpilint
