// Collects a function's facts: what its sinks, its stores to fields and its callees' inputs depend
// on.
#include "clang-plugin/analysis/summarize/Demands.h"

#include "clang-plugin/analysis/execute/Communicators.h"

#include "clang-plugin/analysis/facts/Policy.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

// What it takes for a value that differs on one communicator to differ on `comm`.
Assumptions relevance(const Execution &run, const Leaf &leaf, PathId comm) {
  const auto otherIf = [](bool is) { return assumeIf(is, Assumption::OtherCommunicator); };
  // A field keeps no word of the communicator on which its value is uniform.
  if (comm == none)
    return otherIf(leaf.uniformOn != none);
  const PathId members = run.paths.members(comm);
  if (leaf.uniformOn != none)
    return otherIf(!run.paths.isWithin(leaf.uniformOn, members) &&
                   (leaf.kind == Leaf::Kind::Membership || !run.paths.groupOf(members)));
  // The first rank of a subgroup often works alone, on objects that it made for that.
  if (leaf.kind == Leaf::Kind::Source && leaf.path != none && run.paths.isSubgroup(leaf.path) &&
      !run.paths.groupOf(members) && !run.paths.isWithin(leaf.path, members))
    return Assumption::OtherCommunicator;
  if (run.paths.isSubgroup(members) && leaf.assumes.includes(Assumption::Summed))
    return Assumption::OtherCommunicator;
  if (!run.paths.isSubgroup(members) || leaf.kind != Leaf::Kind::Source || leaf.path == none ||
      run.paths.isWithin(leaf.path, members))
    return {};
  // The rank in a wider or a crossing communicator may be what the members have in common. Of a
  // split we know the colour.
  return otherIf(run.paths.groupOf(members)->kind != Group::Kind::Split ||
                 !run.paths.isWithin(members, leaf.path));
}

Assumptions ifMerged(const Execution &run, PathId path, PathId comm) {
  if (comm == none)
    return {};
  const PathId members = run.paths.members(comm);
  return reachOf(run, comm) | assumeIf(run.paths.isSubgroup(comm), Assumption::OtherCommunicator) |
         assumeIf(run.paths.rootKind(members) == Path::Kind::Local &&
                      run.paths[members].root != run.paths[path].root,
                  Assumption::OtherObject);
}

// A field that the callers are not asked for is read from its cell.
bool askCallers(Execution &run, PathId path, PathId comm, std::uint32_t height, bool isInDoubt) {
  constexpr std::size_t maxInputs = 32;
  constexpr std::uint32_t maxHeight = 5;
  constexpr unsigned maxFields = 3;
  const bool hasCell = run.paths.cell(path) != none;
  if (comm == none ||
      (hasCell && (height > maxHeight || run.paths[path].fields > maxFields || run.isDispatcher)))
    return false;
  // Those in doubt have room of their own, so that asking for them changes nothing else.
  std::size_t count = 0;
  for (Input &input : run.summary.inputs) {
    if (input.isInDoubt != isInDoubt)
      continue;
    if (input.path == path && input.comm == comm) {
      input.height = std::min(input.height, height);
      return true;
    }
    ++count;
  }
  if (count >= (hasCell ? maxInputs : 2 * maxInputs))
    return false;
  run.summary.inputs.push_back({path, comm, height, ifMerged(run, path, comm), isInDoubt});
  return true;
}

/// Whether it is the rank in another communicator, or is kept in another object than `members` is.
bool isOfOtherRanks(const Execution &run, const Origin &origin, PathId members) {
  if (origin.kind == Origin::Kind::Source)
    return origin.path != members;
  return origin.assumes.hasAnyOf({Assumption::OtherObject, Assumption::UnknownCommunicator}) ||
         (origin.kind == Origin::Kind::Input && run.paths.cell(origin.path) != none &&
          ifMerged(run, origin.path, members).includes(Assumption::OtherObject));
}

void addSink(Execution &run, Sink sink, ValueId value, Use use, std::uint32_t counterpart) {
  sink.assumes |= assumeIf(!run.values[value].dependsOnRankAlone(), Assumption::LocalValue);
  Origins origins =
      originsOf(run, {value, use}, isDoubtful(sink.assumes) || sink.kind == Sink::Kind::Observed);
  // A range of ranks, or those with one coordinate, may be just who holds another communicator.
  const PathId members = run.paths.members(use.comm);
  if (sink.kind == Sink::Kind::Branch && !run.paths.groupOf(members) &&
      members != run.paths.unnamed &&
      (run.values.picksRangeOfRanks(value) || run.values.isCoordinate(run.values.subjectOf(value))))
    for (Origin &origin : origins)
      origin.assumes |=
          assumeIf(isOfOtherRanks(run, origin, members), Assumption::OtherCommunicator);
  if (origins.empty() || run.purpose == Purpose::Draft)
    return;
  sink.comm = use.comm;
  run.facts.requirements.push_back({std::move(sink), std::move(origins), counterpart});
}

std::uint32_t counterpartOf(Execution &run, Use use, const Balance *balance) {
  if (!balance)
    return none;
  const bool isNarrowed =
      run.flow[use.block].inLoop && llvm::is_contained(run.trace.narrowed, use.comm);
  const llvm::ArrayRef<BlockId> branches = balance->counterparts(use.block);
  if (branches.empty() && !isNarrowed)
    return none;
  const auto [found, isNew] = run.counterparts.try_emplace(
      {isNarrowed ? run.flow.end() : branches.back(), use.comm}, run.facts.counterparts.size());
  if (!isNew)
    return found->second;
  Origins origins(isNarrowed);
  for (const BlockId branch : branches) {
    const ValueId condition = run.trace.conditions[branch];
    if (run.values[condition].dependsOnRankAlone())
      origins.emplace_back();
    else
      llvm::append_range(origins, originsOf(run, {condition, {branch, use.comm}}));
  }
  run.facts.counterparts.push_back(std::move(origins));
  return found->second;
}

void collectSinks(Execution &run, const Balance *balance) {
  const auto testsRank = [&](BlockId at) {
    return run.values[run.trace.conditions[at]].dependsOnRankAlone();
  };
  for (auto &[sink, value, use] : run.trace.sinks) {
    if (sink.kind == Sink::Kind::InPlace) {
      if (run.flow[use.block].guards.empty())
        run.facts.requirements.push_back({sink, Origins(1)});
    } else if (sink.kind == Sink::Kind::Sharing) {
      for (const Side guard : run.flow.allGuards(use.block)) {
        sink.deciders.assign({{run.id, run.flow[guard.branch].end - 1}});
        if (run.trace.conditions[guard.branch] != none)
          addSink(run, sink, run.trace.conditions[guard.branch], {guard.branch, use.comm}, none);
      }
    } else {
      // Only another test of the rank can settle a test of the rank.
      const bool hasExcuse = sink.kind != Sink::Kind::ArmArguments &&
                             (sink.kind != Sink::Kind::Branch || !testsRank(use.block) ||
                              llvm::any_of(balance->counterparts(use.block), testsRank) ||
                              llvm::is_contained(run.trace.narrowed, use.comm));
      addSink(run, std::move(sink), value, use,
              hasExcuse ? counterpartOf(run, use, balance) : none);
    }
  }
  for (BlockId at = 0; at < run.flow.size() && run.observeBranches; ++at)
    if (run.flow[at].isBranch() && run.trace.conditions[at] != none)
      addSink(run, {.kind = Sink::Kind::Observed, .site = {run.id, run.flow[at].end - 1}},
              run.trace.conditions[at], {at, run.paths.world}, none);
}

} // namespace

Origins originsOf(Execution &run, const Demand &demand, bool isInDoubt) {
  if (isInDoubt && !run.wantsDoubtful)
    return {};
  Origins origins;
  const PathId comm = demand.use.comm;
  const Assumptions always =
      demand.assumes | assumeIf(run.prepared.isSerial(run.id), Assumption::MaybeSerial);
  for (const Leaf &leaf : run.values.leavesOf(demand.value, demand.use)) {
    if (leaf.kind == Leaf::Kind::Membership &&
        (comm == none || !run.paths.isSubgroup(leaf.uniformOn)))
      continue;
    Origin origin{.path = leaf.path,
                  .comm = comm,
                  .assumes = always | leaf.assumes | relevance(run, leaf, comm),
                  .isCoordinate = leaf.isCoordinate};

    const bool isLeafInDoubt = isInDoubt || isDoubtful(origin.assumes);
    if (isLeafInDoubt && !run.wantsDoubtful)
      continue;
    if (leaf.kind == Leaf::Kind::Source || leaf.kind == Leaf::Kind::Membership) {
      if (comm != none && leaf.path != run.paths.members(comm))
        origin.assumes |= reachOf(run, comm);
    } else if (leaf.kind == Leaf::Kind::Entry &&
               askCallers(run, leaf.path, comm, demand.height, isLeafInDoubt)) {
      origin.kind = Origin::Kind::Input;
      // A rank is the same field in every object, and so is a global that nobody passes.
      if (run.prepared.rankVariables.ofName(run.paths.lastName(leaf.path)) == Meaning::Rank ||
          run.prepared.program.isMain(run.id))
        if (const PathId cell = run.paths.ownedCell(leaf.path); cell != none && demand.height == 0)
          origins.push_back(
              {run.prepared.program.isMain(run.id) ? Origin::Kind::CellIfCut : Origin::Kind::Cell,
               cell, comm, origin.assumes | ifMerged(run, leaf.path, comm),
               run.trails.join(demand.trail, leaf.trail), leaf.isCoordinate});
      if (const PathId cell = run.paths.ownedCell(leaf.path); cell != none && demand.callee == none)
        origins.push_back({Origin::Kind::CellIfShare, cell, comm,
                           origin.assumes | ifMerged(run, leaf.path, comm),
                           run.trails.join(demand.trail, leaf.trail), leaf.isCoordinate});
    } else if (const PathId cell = run.paths.ownedCell(leaf.path); cell != none) {
      origin.kind = Origin::Kind::Cell;
      origin.path = cell;
      origin.assumes |= ifMerged(run, leaf.path, comm);
    } else if (comm != none && leaf.kind == Leaf::Kind::Entry) {
      origin.path = none;
      origin.assumes |= Assumption::Truncated;
    } else {
      continue;
    }
    if (run.purpose != Purpose::Draft)
      origin.trail = run.trails.join(demand.trail, leaf.trail);
    origins.push_back(origin);
  }
  return origins;
}

void collectDemands(Execution &run, const Balance *balance) {
  collectSinks(run, balance);
  for (const auto &[block, forwarded] : run.trace.forwarded)
    if (counterpartOf(run, {block, forwarded.comm}, balance) == none &&
        llvm::none_of(run.summary.forwarded, [&](const Forwarded &known) {
          return std::tie(known.entry, known.comm, known.role) ==
                     std::tie(forwarded.entry, forwarded.comm, forwarded.role) &&
                 known.assumes <= forwarded.assumes;
        }))
      run.summary.forwarded.push_back(forwarded);
  for (const Demand &demand : run.trace.demands) {
    Origins origins = originsOf(run, demand, demand.input.isInDoubt);
    // What we have seen stored there may not be the last that was.
    const Value &value = run.values[demand.value];
    const bool goesUp = value.known.entry != none && !run.prepared.program.isMain(run.id);
    if (const PathId cell = run.paths.ownedCell(demand.place);
        cell != none && !goesUp && value.agreement == Agreement::None)
      origins.push_back({Origin::Kind::CellIfCut, cell, demand.use.comm,
                         demand.assumes | ifMerged(run, demand.place, demand.use.comm)});
    if (!origins.empty() && run.purpose != Purpose::Draft)
      run.facts.passed.push_back({demand.callee, demand.input.path, demand.input.comm,
                                  std::move(origins), counterpartOf(run, demand.use, balance)});
  }
}

} // namespace mpilint::execution
