// The one table that turns assumptions into tiers. docs/analysis.md gives the reasons.
#include "clang-plugin/analysis/facts/Policy.h"

#include <algorithm>
#include <array>

namespace mpilint {
namespace {

/// A finding is doubtful if it needs all of `all`, and one of `any`.
struct Row {
  Assumptions all;
  Assumptions any;
};

constexpr auto doubtful = [] {
  using enum Assumption;
  return std::to_array<Row>({
      {{}, {BranchChain,      PossibleStore, OtherOwner,     OneTarget,          OtherMode,
            Marker,           MaybeSerial,   UnknownFile,    OtherCommunicator,  Intercommunicator,
            Counterpart,      TwoRanks,      StaggeredLoops, ImpliedByReduction, InnerBound,
            OwnCommunicators, LoopsInStep,   Consensus,      FilledCache,        KeptAlive,
            NotOnlyRoot,      AgreedByHand,  OutOfMemory,    CalleeFails,        Compared,
            Environment,      Name,          Truncated}},
      {MergedField,
       {MergedElements, FieldChain, OwnFile, Received, ChosenByBranch, Equality, WholeObject}},
      {AlsoAgreed, {PassedIn, Summed, ChosenByBranch, Counted}},
      {SeveralPaths, {ChosenByBranch, ConditionalCallee, PickedElement, WholeObject}},
      {UnknownChange, {OnePath, ConditionalCallee}},
      {ChosenByBranch, {PickedElement, WholeObject}},

      {Summed, {ChosenByBranch, Counted, PassedIn, OtherObject}},
      {ErrorPath, {MergedField, Received, StatusUnseen, Summed}},
      {Thrown, {LocalBranch, Counted, ConditionalCallee}},
      {PickedHandle, {LocalValue, ConditionalCallee}},
      {LocalValue, {FirstUse, InnerObject, UnknownCommunicator}},
      {{LocalValue, MergedField}, {Release}},
      {UntriedCall, {MergedField, StoredUnderBranch, Summed, OnePath, Counted, PickedElement}},
      {Address, {NullTest}},
      {RoutineDifference, {SomeTargets, FirstUse}},
      {{RoutineDifference, ConditionalCallee}, {MergedField, OnePath, Summed}},
      {SomeTargets, {ConditionalCallee, InnerObject, UnknownCommunicator}},
      {ConditionalCallee, {InnerObject, UnknownCommunicator, OtherObject, LocalBranch, Received}},
  });
}();

} // namespace

bool isDoubtful(Assumptions assumptions) {
  return std::ranges::any_of(doubtful, [&](const Row &row) {
    return assumptions.includes(row.all) && assumptions.hasAnyOf(row.any);
  });
}

} // namespace mpilint
