// Links the facts of all functions into one graph, and spreads variation through it.
#include "clang-plugin/analysis/solve/Dependences.h"

#include "clang-plugin/analysis/facts/Policy.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <queue>

namespace mpilint {

VertexId Dependences::cell(PathId path, Part part) {
  const auto [found, isNew] = cells_.try_emplace({path, static_cast<unsigned>(part)}, vertexCount_);
  if (!isNew)
    return found->second;
  const VertexId vertex = addVertex();
  if (part == Part::Read && paths_[path].kind == Path::Kind::Contents) {
    const PathId whole = paths_[path].parent;
    for (const PathId piece :
         {whole, paths_.child(whole, Path::Kind::Item), paths_.child(whole, Path::Kind::Size)})
      edges_.add(Edge{cell(piece),
                      vertex,
                      {.assumes = assumeIf(paths_[piece].kind == Path::Kind::Item,
                                           Assumption::MergedElements)}});
  }
  return vertex;
}

VertexId Dependences::input(SummaryId summary, PathId path, PathId comm) {
  const auto [found, isNew] = inputs_.try_emplace({summary, path, comm}, vertexCount_);
  return isNew ? addVertex() : found->second;
}

void Dependences::addEdges(const Origins &origins, SummaryId summary, VertexId to,
                           VertexId counterpart) {
  for (const Origin &origin : origins) {
    const VertexId from = origin.kind == Origin::Kind::Source ? source
                          : origin.kind == Origin::Kind::Input
                              ? input(summary, origin.path, origin.comm)
                              : cell(origin.path);
    edges_.add(Edge{from, to, origin, counterpart});
  }
}

void Dependences::link(const Summary &summary, Facts facts, bool hasUnseenCallers) {
  const VertexId firstCounterpart = vertexCount_;
  vertexCount_ += facts.counterparts.size();
  const auto counterpart = [&](std::uint32_t at) {
    return at == none ? none : firstCounterpart + at;
  };
  for (const auto [at, origins] : llvm::enumerate(facts.counterparts))
    addEdges(origins, summary.id, counterpart(at), none);
  for (Facts::Requirement &required : facts.requirements) {
    sinks_.push_back({std::move(required.sink), addVertex()});
    addEdges(required.origins, summary.id, sinks_.back().vertex, counterpart(required.counterpart));
  }
  for (const Facts::Passed &passed : facts.passed)
    addEdges(passed.origins, summary.id, input(passed.callee, passed.path, passed.comm),
             counterpart(passed.counterpart));
  for (const Facts::Store &store : facts.stores) {
    addEdges(store.origins, summary.id, cell(store.cell, store.isOwn ? Part::Own : Part::Passed),
             none);
    if (store.isCount)
      counts_.insert(paths_.cell(store.cell));
    if (llvm::any_of(store.origins, [](const Origin &origin) { return origin.isCoordinate; }))
      ofCoordinates_.insert(paths_.cell(store.cell));
  }
  if (hasUnseenCallers)
    for (const Input &read : summary.inputs)
      if (const PathId merged = paths_.ownedCell(read.path); merged != none)
        addEdges({{Origin::Kind::Cell, merged, read.comm, read.ifMerged}}, summary.id,
                 input(summary.id, read.path, read.comm), none);

  for (const Facts::Holder &holder : facts.holders)
    holders_.insert({holder.name, static_cast<unsigned>(holder.kind)});
  agreed_.insert(facts.agreed.begin(), facts.agreed.end());
  mixed_.insert(facts.mixed.begin(), facts.mixed.end());
  gridParts_.insert(facts.gridParts.begin(), facts.gridParts.end());
  coordinates_.insert(facts.coordinates.begin(), facts.coordinates.end());
  extents_.insert(facts.extents.begin(), facts.extents.end());
  ranks_.insert(facts.ranks.begin(), facts.ranks.end());
  ranksIn_.insert(facts.ranksIn.begin(), facts.ranksIn.end());
  for (const SymbolId name : facts.cut)
    if (name != none)
      cut_.insert(name);
}

// A class is shared if one other class holds two of it, as it would two arrays. What happens to one
// such object says little of the next.
void Dependences::connectCells() {
  std::vector<PathId> known;
  for (const auto &entry : cells_)
    known.push_back(entry.first.first);
  llvm::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());

  llvm::DenseMap<std::pair<SymbolId, llvm::StringRef>, SymbolId> owners;
  for (const PathId path : known) {
    const SymbolId name = paths_.lastName(path);
    if (program_.symbols[name].name.starts_with("std::"))
      shared_.insert(name);
    if (paths_.cell(path) == path)
      continue;
    const SymbolId owner = paths_.names(path).back();
    const llvm::StringRef ownerName = program_.symbols[owner].name;
    if (program_.symbols[owner].kind == Symbol::Kind::Field &&
        owners.try_emplace({name, ownerName.rsplit("::").first}, owner).first->second != owner)
      shared_.insert(name);
  }

  // Unless a class is shared, what holds for one owner's object holds for all.
  for (const PathId extent : llvm::to_vector(extents_))
    if (!shared_.contains(paths_.lastName(extent)))
      extents_.insert(paths_.cell(extent));
  const auto connect = [&](VertexId from, VertexId to, Assumptions assumes) {
    edges_.add(Edge{from, to, {.assumes = assumes}});
  };
  for (const PathId path : known) {
    const PathId general = paths_.cell(path);
    const SymbolId name = paths_.lastName(path);
    const Assumptions otherOwner = assumeIf(shared_.contains(name), Assumption::OtherOwner);
    const Assumptions ofLibrary =
        assumeIf(program_.symbols[name].name.starts_with("std::"), Assumption::OtherOwner);
    const bool isOwned = general != path;
    connect(cell(path, Part::Own), cell(path), isOwned ? Assumptions() : ofLibrary);
    connect(cell(path, Part::Passed), cell(path),
            assumeIf(!isOwned, otherOwner) | Assumption::PassedIn);
    if (!isOwned)
      continue;
    connect(cell(general, Part::Own), cell(path), ofLibrary);
    connect(cell(path), cell(general), otherOwner);
    connect(cell(general), cell(path), otherOwner);
  }
}

bool Dependences::isExtent(PathId path) const {
  const PathId owned = paths_.ownedCell(path);
  const PathId general = paths_.cell(path);
  return general != none && !ranks_.contains(general) && !agreed_.contains(general) &&
         (shared_.contains(paths_.lastName(path)) ? owned != general && extents_.contains(owned)
                                                  : extents_.contains(general));
}

void Dependences::findExtents() {
  isExtent_.assign(vertexCount_, false);
  for (const auto &[key, vertex] : cells_)
    isExtent_[vertex] = static_cast<Part>(key.second) == Part::Read && isExtent(key.first);
  for (const auto &[key, vertex] : inputs_)
    isExtent_[vertex] = isExtent(std::get<1>(key));
}

bool Dependences::holds(PathId comm, Group::Kind kind) const {
  return comm != none && llvm::any_of(paths_.names(paths_.members(comm)), [&](SymbolId name) {
           return holders_.contains({name, static_cast<unsigned>(kind)});
         });
}

// A coordinate is equal on every part of the grid that crosses its own. It surely differs only on
// its own part, and on the whole job.
bool Dependences::mayBeSharedCoordinate(const Origin &origin) const {
  if (origin.kind == Origin::Kind::Source || !coordinates_.contains(paths_.lastName(origin.path)))
    return false;
  if (origin.comm == none)
    return true;
  const PathId members = paths_.members(origin.comm);
  return members != paths_.world &&
         !ranksIn_.contains({paths_.lastName(origin.path), paths_.lastName(members)});
}

Assumptions Dependences::assumptionsOf(const Origin &origin) const {
  const bool isCell = origin.kind >= Origin::Kind::Cell;
  Assumptions assumes =
      origin.assumes |
      assumeIf(mayBeSharedCoordinate(origin),
               origin.comm == none ? Assumption::Coordinate : Assumption::OtherCommunicator);
  if (isCell) {
    const PathId general = paths_.cell(origin.path);
    const Path::Kind last = paths_[general].kind;
    if (!ranks_.contains(general))
      assumes |= Assumption::MergedField;
    assumes |=
        assumeIf(agreed_.contains(general), Assumption::AlsoAgreed) |
        assumeIf(last == Path::Kind::Item || last == Path::Kind::Deref, Assumption::MergedElements);
  }
  if (origin.comm == none)
    return assumes;
  const PathId members = paths_.members(origin.comm);
  if (origin.kind == Origin::Kind::Source && origin.path == members)
    return assumes;
  // Where no object of a class is ever seen to be serial, it does not matter which one this is.
  if (const SymbolId name = paths_.lastName(members); name != none && !mixed_.contains(name))
    assumes = assumes.without({Assumption::InnerObject, Assumption::UnknownCommunicator});
  assumes |= assumeIf(holds(members, Group::Kind::Self), Assumption::MaybeSerial);
  // A row or a column is what the members of a part have in common.
  if (origin.kind == Origin::Kind::Input && !origin.isCoordinate)
    return assumes;
  if (const PathId general = isCell ? paths_.cell(origin.path) : none;
      isCell &&
      (counts_.contains(general) || (isExtent(origin.path) && !ofCoordinates_.contains(general))))
    return assumes;
  const SymbolId commName = paths_.lastName(members);
  const bool isItsRank = origin.kind != Origin::Kind::Source &&
                         ranksIn_.contains({paths_.lastName(origin.path), commName});
  const bool isRankOfPart = origin.kind == Origin::Kind::Source && !paths_.groupOf(members) &&
                            holds(origin.path, Group::Kind::Subset) &&
                            paths_.lastName(origin.path) != commName;
  return assumes | assumeIf((holds(members, Group::Kind::Subset) && !isItsRank) || isRankOfPart,
                            Assumption::OtherCommunicator);
}

void Dependences::indexEdges() {
  const auto counts = [&](const Edge &edge) {
    if (edge.origin.kind == Origin::Kind::CellIfShare)
      return static_cast<bool>(isExtent_[edge.from]);
    return edge.origin.kind != Origin::Kind::CellIfCut ||
           cut_.contains(paths_.lastName(edge.origin.path));
  };
  std::vector<bool> isKept(edges_.size());
  firstLeaving_.assign(vertexCount_ + 1, 0);
  for (std::uint32_t at = 0; at < edges_.size(); ++at)
    if (Edge &edge = edges_[at]; counts(edge)) {
      edge.origin.assumes = assumptionsOf(edge.origin);
      isKept[at] = true;
      ++firstLeaving_[edge.from];
    }
  std::partial_sum(firstLeaving_.begin(), firstLeaving_.end(), firstLeaving_.begin());
  leaving_.resize(firstLeaving_.back());
  for (std::uint32_t at = edges_.size(); at-- > 0;)
    if (isKept[at])
      leaving_[--firstLeaving_[edges_[at].from]] = at;
}

void Dependences::solve() {
  connectCells();
  for (const auto &[rank, comm] : ranksIn_)
    if (gridParts_.contains(comm))
      coordinates_.insert(rank);
  findExtents();
  indexEdges();
  for (auto &[sink, vertex] : sinks_)
    sink.assumes |= assumeIf(holds(sink.comm, Group::Kind::Inter), Assumption::Intercommunicator);

  propagate();

  const auto varies = [&](VertexId vertex) {
    const std::optional<Witness> found = witness(vertex, {});
    return found && !isDoubtful(found->assumes);
  };
  bool isExcused = false;
  for (const std::uint32_t at : leaving_)
    if (Edge &edge = edges_[at]; edge.counterpart != none && varies(edge.counterpart)) {
      edge.origin.assumes |= Assumption::Counterpart;
      isExcused = true;
    }
  if (isExcused)
    propagate();
}

Assumptions Dependences::across(Assumptions way, const Edge &edge) const {
  Assumptions own = edge.origin.assumes;
  // The code has been seen to use the elements of this array as local sizes.
  if (way.includes(Assumption::Share) && isExtent_[edge.from])
    own = own.without(Assumption::MergedElements);
  if (edge.origin.comm == none || !way.includes(Assumption::Coordinate))
    return way.then(own);
  // What comes from a coordinate is equal along a row of the grid, but differs on the whole.
  const PathId members = paths_.members(edge.origin.comm);
  const bool isWhole = members == paths_.world ||
                       (holds(members, Group::Kind::World) && !holds(members, Group::Kind::Subset));
  return way.without(Assumption::Coordinate).then(own) |
         assumeIf(!isWhole, Assumption::OtherCommunicator);
}

// The least sets are taken first. A doubtful way stays doubtful, and is of use only to a vertex
// that has no other.
void Dependences::propagate() {
  ways_.clear();
  firstWay_.assign(vertexCount_, none);

  struct Step {
    bool isDoubtful = false;
    Assumptions assumes;
    std::uint32_t length = 0;
    std::uint32_t edge = none;
    std::uint32_t previous = none;

    auto operator<=>(const Step &) const = default;
  };
  const auto isNews = [&](VertexId vertex, const Step &step) {
    // A share passes some edges at less cost, so a way that is none cannot stand in for it.
    const bool isShare = step.assumes.includes(Assumption::Share);
    for (std::uint32_t at = firstWay_[vertex]; at != none; at = ways_[at].next)
      if (step.isDoubtful || (step.assumes.includes(ways_[at].assumes) &&
                              isShare == ways_[at].assumes.includes(Assumption::Share)))
        return false;
    return true;
  };
  std::priority_queue<Step, std::vector<Step>, std::greater<>> queue;
  for (queue.emplace(); !queue.empty();) {
    const Step step = queue.top();
    queue.pop();
    const VertexId vertex = step.edge == none ? source : edges_[step.edge].to;
    if (!isNews(vertex, step))
      continue;
    const std::uint32_t way = ways_.size();
    ways_.push_back(
        {step.assumes, step.edge, step.previous, std::exchange(firstWay_[vertex], way)});
    for (std::uint32_t at = firstLeaving_[vertex]; at < firstLeaving_[vertex + 1]; ++at) {
      const std::uint32_t edge = leaving_[at];
      if (edges_[edge].origin.kind == Origin::Kind::CellIfShare &&
          !step.assumes.includes(Assumption::Share))
        continue;
      const auto offer = [&](Assumptions assumes) {
        if (const Step next{isDoubtful(assumes), assumes, step.length + 1, edge, way};
            (wantsDoubtful_ || !next.isDoubtful) && isNews(edges_[edge].to, next))
          queue.push(next);
      };
      const Assumptions assumes = across(step.assumes, edges_[edge]);
      offer(assumes);
      if (isExtent_[edges_[edge].to])
        if (const std::optional<Assumptions> confirmed = confirmAsShare(assumes))
          offer(*confirmed);
    }
  }
}

std::optional<Witness> Dependences::witness(VertexId vertex, Assumptions others) const {
  const auto order = [&](std::uint32_t way) {
    const Assumptions all = ways_[way].assumes | others;
    return std::pair(isDoubtful(all), all);
  };
  std::uint32_t best = firstWay_[vertex];
  if (best == none)
    return std::nullopt;
  for (std::uint32_t at = best; at != none; at = ways_[at].next)
    if (order(at) <= order(best))
      best = at;
  Witness found{ways_[best].assumes | others, {}};
  for (; ways_[best].edge != none; best = ways_[best].previous)
    found.trails.push_back(edges_[ways_[best].edge].origin.trail);
  return found;
}

std::vector<PathId> Dependences::summedCells() const {
  llvm::DenseSet<VertexId> summed;
  for (std::uint32_t at = 0; at < firstLeaving_[source + 1]; ++at)
    if (const Edge &edge = edges_[leaving_[at]]; edge.origin.assumes == Assumption::Summed)
      summed.insert(edge.to);
  std::vector<PathId> found;
  for (const auto &[key, vertex] : cells_)
    if (summed.contains(vertex) && !agreed_.contains(paths_.cell(key.first)))
      found.push_back(key.first);
  return found;
}

} // namespace mpilint
