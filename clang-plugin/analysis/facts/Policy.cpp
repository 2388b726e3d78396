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
      {{}, {BranchChain,  PossibleStore,  OtherOwner,         OneTarget,         Marker,
            MaybeSerial,  UnknownFile,    OtherCommunicator,  Intercommunicator, Counterpart,
            TwoRanks,     StaggeredLoops, ImpliedByReduction, InnerBound,        OwnCommunicators,
            LoopsInStep,  Consensus,      FilledCache,        KeptAlive,         NotOnlyRoot,
            AgreedByHand, OutOfMemory,    CalleeFails,        Compared,          Environment,
            Name,         Truncated}},
      {MergedField, {MergedElements, FieldChain, OwnFile, Received}},
      {AlsoAgreed, {PassedIn, Summed, ChosenByBranch, Counted}},
      {{MergedField, ChosenByBranch},
       {StoredUnderBranch, PassedIn, OtherObject, ConditionalCallee}},
      {Summed, {ChosenByBranch, Counted}},
      {ErrorPath, {MergedField, Received, StatusUnseen, Summed}},
      {Thrown, {LocalBranch, Counted, ConditionalCallee}},
      {PickedHandle, {LocalValue, ConditionalCallee}},
      {LocalValue, {FirstUse, InnerObject}},
      {{LocalValue, MergedField}, {Release, UnknownCommunicator}},
      {UntriedCall, {MergedField, StoredUnderBranch, Summed}},
      {Address, {NullTest}},
      {RoutineDifference, {SomeTargets, FirstUse}},
      {{RoutineDifference, MergedField}, {ConditionalCallee}},
      {SomeTargets, {ConditionalCallee, InnerObject, UnknownCommunicator}},
      {ConditionalCallee, {InnerObject, UnknownCommunicator}},
  });
}();

} // namespace

bool isDoubtful(Assumptions assumptions) {
  return std::ranges::any_of(doubtful, [&](const Row &row) {
    return assumptions.includes(row.all) && assumptions.hasAnyOf(row.any);
  });
}

} // namespace mpilint
