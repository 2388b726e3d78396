// Adds a function's part of the dependence graph: what its sinks, its stores to fields and its
// callees' inputs depend on.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

/// So many calls above its use, a field may have been written where a summary was cut.
constexpr std::uint32_t trustedHeight = 3;

} // namespace

float Interpreter::relevance(const Leaf &leaf, PathId comm) const {
  const bool isMembership = leaf.kind == Leaf::Kind::Membership;
  if (isMembership && !paths_.isSubgroup(leaf.uniformOn))
    return 0;
  // A field keeps no word of the communicator on which its value is uniform.
  if (comm == none)
    return isMembership ? 0 : leaf.uniformOn != none ? confidence::doubtful : 1;
  const PathId members = paths_.members(comm);
  if (leaf.uniformOn != none) {
    const bool isWider = paths_.isWithin(leaf.uniformOn, members);
    return isWider || (!isMembership && paths_.groupOf(members)) ? 1 : confidence::doubtful;
  }
  // The first rank of a subgroup often works alone, on objects that it made for that.
  if (leaf.kind == Leaf::Kind::Source && leaf.path != none && paths_.isSubgroup(leaf.path) &&
      !paths_.groupOf(members) && !paths_.isWithin(leaf.path, members))
    return confidence::doubtful;
  if (!paths_.isSubgroup(members) || leaf.kind == Leaf::Kind::Entry)
    return 1;
  if (leaf.kind == Leaf::Kind::Cell)
    return confidence::doubtful;
  if (leaf.path == none || paths_.isWithin(leaf.path, members))
    return 1;
  // The rank in a wider or a crossing communicator may be what the members have in common.
  return paths_.groupOf(members)->kind == Group::Kind::Split && paths_.isWithin(members, leaf.path)
             ? confidence::mergedField
             : confidence::doubtful;
}

VertexId Interpreter::inputFor(PathId path, PathId comm, std::uint32_t height) {
  constexpr std::size_t maxInputs = 48;
  const bool isMerged = paths_.cell(path) != none;
  if (isMerged && (height > (comm == none ? 1 : 2 * trustedHeight) || paths_[path].fields > 3))
    return none;
  std::size_t count = 0;
  for (Input &input : summary_->inputs) {
    if (input.path == path && input.comm == comm) {
      input.height = std::min(input.height, height);
      return input.vertex;
    }
    count += (input.comm == none) == (comm == none);
  }
  if (count >= (isMerged ? maxInputs : 2 * maxInputs))
    return none;
  const VertexId vertex = solver_.dependences.addVertex(comm == none ? Dependences::Combine::Average
                                                                     : Dependences::Combine::Any);
  summary_->inputs.push_back({path, comm, vertex, height});
  return vertex;
}

SymbolId Interpreter::nameOfCommunicator(PathId comm) const {
  return comm == none ? none : paths_.lastName(paths_.members(comm));
}

llvm::SmallVector<Dependences::Edge, 4> Interpreter::edgesOf(const Demand &demand, PathId ownCell) {
  llvm::SmallVector<Dependences::Edge, 4> edges;
  const PathId comm = demand.use.comm;
  for (const Leaf &leaf : values_.leavesOf(demand.value, demand.use)) {
    Dependences::Edge edge{.weight = demand.weight * leaf.weight * relevance(leaf, comm),
                           .excuse = demand.excuse};
    if (leaf.isImplicit && ownCell != none)
      edge.weight *= solver_.distantBranch;
    if (edge.weight < confidence::negligible)
      continue;
    if (leaf.kind == Leaf::Kind::Source || leaf.kind == Leaf::Kind::Membership) {
      if (comm != none && leaf.path != paths_.members(comm))
        edge.commName = nameOfCommunicator(comm);
      if (comm != none && !paths_.groupOf(paths_.members(comm)) &&
          nameOfCommunicator(leaf.path) != nameOfCommunicator(comm))
        edge.sourceName = nameOfCommunicator(leaf.path);
    } else if (ownCell != none && paths_.cell(leaf.path) == ownCell) {
      edge.from = none;
    } else {
      edge.from = leaf.kind == Leaf::Kind::Entry ? inputFor(leaf.path, comm, demand.height) : none;
      // A row or a column is what the members of a part have in common.
      if (leaf.isCoordinate) {
        edge.commName = nameOfCommunicator(comm);
        edge.valueName = paths_.lastName(leaf.path);
      }
      if (edge.from == none) {
        const PathId cell = paths_.ownedCell(leaf.path);
        if (cell == none)
          continue;
        edge.from = solver_.dependences.cell(cell);
        edge.commName = nameOfCommunicator(comm);
        edge.valueName = paths_.lastName(cell);
        if (comm != none)
          edge.weight *=
              confidence::mergedField * (paths_.isSubgroup(comm) ? confidence::doubtful : 1);
      }
    }
    if (purpose_ != Draft && edge.from != none)
      edge.trail = trails_.join(demand.trail, leaf.trail);
    edges.push_back(edge);
  }
  return edges;
}

void Interpreter::addSink(Sink sink, ValueId value, Use use) {
  const auto edges = edgesOf({value, use, none});
  if (edges.empty() || purpose_ == Draft)
    return;
  sink.commName = nameOfCommunicator(use.comm);
  sink.vertex = solver_.dependences.addVertex(Dependences::Combine::Any);
  solver_.dependences.addOrigin(sink.vertex, edges);
  solver_.sinks.push_back(std::move(sink));
}

void Interpreter::recordStore(PathId path, ValueId value, std::uint8_t recordedNames) {
  const PathId cell = paths_.cell(path);
  const PathId owned = paths_.ownedCell(path);
  const Value &stored = values_[value];
  if (cell != none && stored.known.constant.value_or(0) > 0)
    solver_.dependences.markSet(cell);
  if (cell == none || recordedNames >= (cell == owned ? 1 : 2) || stored.known.constant)
    return;
  if (purpose_ == General && stored.known.target != none && paths_[cell].length == 1)
    solver_.dependences.noteHandleStore(paths_[cell].index, paths_.isSubgroup(stored.known.target));
  if (stored.known.target != none && paths_.isInter(stored.known.target))
    solver_.dependences.noteIntercommunicator(paths_.lastName(cell));
  if (stored.meaning == Meaning::Rank &&
      (stored.known.entry == none ||
       solver_.rankVariables.ofName(paths_.lastName(cell)) != Meaning::None))
    solver_.dependences.markRank(cell);
  auto edges = edgesOf({value, {flow_.end()}, none}, cell);
  const bool onlyCopiesItself =
      !edges.empty() && llvm::all_of(edges, [](const auto &edge) { return edge.from == none; });
  if (purpose_ != General || onlyCopiesItself)
    return;
  llvm::erase_if(edges, [](const auto &edge) { return edge.from == none; });
  if (recordedNames == 0)
    solver_.dependences.addOrigin(solver_.dependences.cell(cell), edges);
  if (owned != cell)
    solver_.dependences.addOrigin(solver_.dependences.cell(owned), edges);
}

void Interpreter::recordRankStore(const Slot &rank) {
  const SymbolId name = paths_.lastName(rank.path);
  const Meaning meaning = values_[rank.value].meaning;
  if (name == none || (meaning != Meaning::Rank && meaning != Meaning::RankOrNone))
    return;
  for (const Leaf &leaf : values_.leavesOf(rank.value, {flow_.end()})) {
    if (leaf.kind != Leaf::Kind::Source || leaf.path == none)
      continue;
    solver_.dependences.noteRankStore(name, paths_.lastName(leaf.path));
    for (const Slot &handle : trace_.exitState)
      if (const PathId comm = values_[handle.value].known.target;
          comm != none && paths_.members(comm) == leaf.path)
        solver_.dependences.noteRankStore(name, paths_.lastName(handle.path));
  }
}

void Interpreter::recordStores() {
  const State &state = trace_.exitState;
  llvm::DenseMap<PathId, PathId> owners;
  for (const Slot &slot : state)
    if (const PathId target = values_[slot.value].known.target;
        target != none && paths_[target].kind == Path::Kind::Fresh && slot.recordedNames == 0 &&
        paths_.lastName(slot.path) != none)
      owners.try_emplace(target, paths_.child(slot.path, Path::Kind::Deref));
  for (const Slot &slot : state) {
    recordRankStore(slot);
    const PathId owner = owners.lookup(slot.root);
    const PathId path = owners.contains(slot.root) && paths_[slot.path].fields <= 1
                            ? paths_.rebase(slot.path, slot.root, owner)
                            : slot.path;
    const std::uint8_t recordedNames =
        std::max(slot.recordedNames, writers_.lookup(slot.path).recordedNames);
    recordStore(path, slot.value, recordedNames);
    const bool isCopy = slot.like != none && slot.like != slot.path;
    if (paths_.cell(path) == none ||
        (!isCopy && (slot.rest == none || values_[slot.rest].inputs.empty())))
      continue;
    for (const Path::Kind kind : {Path::Kind::Item, Path::Kind::Size})
      if (const PathId part = paths_.child(slot.path, kind); !memory_.find(state, part))
        recordStore(paths_.child(path, kind), memory_.view(state, part).value, recordedNames);
  }
}

// Where no caller, or none that we trust, tells what a field holds, every store to it does.
void Interpreter::addFallbacks() {
  const bool isEntryPoint = purpose_ == General && solver_.calls.callers(id_).empty();
  const bool isMain = isEntryPoint && solver_.program.nameOf(id_) == "main";
  for (const Input &input : summary_->inputs) {
    const PathId cell = paths_.ownedCell(input.path);
    // The command line is uniform.
    if (isMain && cell == none)
      solver_.dependences.addOrigin(input.vertex, {});
    if (cell == none)
      continue;
    if (input.height == 0 && input.comm != none && !paths_.isSubgroup(input.comm))
      solver_.dependences.readIfRank(input.vertex, paths_.cell(input.path),
                                     nameOfCommunicator(input.comm));
    const bool isLost = (isEntryPoint && !isMain) || input.height >= trustedHeight ||
                        input.comm == none || targetCount_ != 0;
    float weight = isLost              ? confidence::mergedField
                   : input.height == 0 ? confidence::contextLost(solver_.distantBranch)
                                       : 0;
    if (input.comm == none)
      weight = 1;
    else if (paths_.isSubgroup(input.comm))
      weight *= confidence::doubtful;
    if (weight > 0)
      solver_.dependences.addOrigin(
          input.vertex, Dependences::Edge{solver_.dependences.cell(cell), weight, none,
                                          nameOfCommunicator(input.comm), paths_.lastName(cell)});
  }
}

VertexId Interpreter::excuseFor(Use use, const Balance *balance) {
  if (use.comm == none || !balance)
    return none;
  if (flow_[use.block].inLoop && llvm::is_contained(trace_.narrowed, use.comm))
    return Dependences::source;
  const llvm::ArrayRef<BlockId> branches = balance->counterparts(use.block);
  if (branches.empty())
    return none;
  const auto [found, isNew] = excuses_.try_emplace({branches.back(), use.comm});
  if (isNew) {
    found->second = solver_.dependences.addVertex(Dependences::Combine::Any);
    for (const BlockId branch : branches) {
      const ValueId condition = trace_.conditions[branch];
      solver_.dependences.addOrigin(found->second, edgesOf({condition, {branch, use.comm}, none}));
      if (values_[condition].dependsOnRankAlone())
        solver_.dependences.addOrigin(found->second, Dependences::Edge());
    }
  }
  return found->second;
}

void Interpreter::connectDemands(const Balance *balance) {
  for (PendingSink &pending : trace_.sinks) {
    Sink &sink = pending.sink;
    const Block &block = flow_[pending.use.block];
    if (sink.kind == Sink::Kind::InPlace) {
      if (block.guards.empty() && purpose_ != Draft)
        solver_.sinks.push_back(sink);
    } else if (sink.kind == Sink::Kind::Sharing) {
      for (const Side guard : flow_.allGuards(pending.use.block)) {
        sink.deciders.assign({{id_, flow_[guard.branch].end - 1}});
        if (trace_.conditions[guard.branch] != none)
          addSink(sink, trace_.conditions[guard.branch], {guard.branch, pending.use.comm});
      }
    } else {
      // Only another test of the rank can settle a test of the rank.
      const auto testsRank = [&](BlockId at) {
        return values_[trace_.conditions[at]].dependsOnRankAlone();
      };
      if (sink.kind != Sink::Kind::ArmArguments &&
          (!sink.testsRank || llvm::any_of(balance->counterparts(pending.use.block), testsRank) ||
           llvm::is_contained(trace_.narrowed, pending.use.comm)))
        sink.excuse = excuseFor(pending.use, balance);
      addSink(std::move(sink), pending.value, pending.use);
    }
  }
  constexpr std::size_t maxForwarded = 16;
  for (const auto &[block, forwarded] : trace_.forwarded)
    if (excuseFor({block, forwarded.comm}, balance) == none &&
        summary_->forwarded.size() < maxForwarded)
      summary_->forwarded.push_back(forwarded);
  if (solver_.observeBranches && purpose_ == General)
    for (BlockId at = 0; at < flow_.size(); ++at)
      if (flow_[at].isBranch() && trace_.conditions[at] != none) {
        Sink sink;
        sink.kind = Sink::Kind::Observed;
        sink.site = {id_, flow_[at].end - 1};
        addSink(sink, trace_.conditions[at], {at, paths_.world});
      }
  for (Demand &demand : trace_.demands) {
    // Zero is what a size is until it is known.
    if (demand.use.comm == none && values_[demand.value].known.constant == 0)
      continue;
    demand.excuse = excuseFor(demand.use, balance);
    const auto edges = edgesOf(demand);
    if (purpose_ == General || (purpose_ == Special && demand.use.comm != none))
      solver_.dependences.addOrigin(demand.vertex, edges);
  }
  if (purpose_ != Special)
    recordStores();
  if (purpose_ == Draft)
    return;
  recordStatusUses();
  addFallbacks();
}

} // namespace mpilint
