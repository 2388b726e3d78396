// The whole program's graph from the sources of variation to what must be uniform.
#include "clang-plugin/analysis/Dependences.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <cmath>
#include <queue>

namespace mpilint {
namespace {

/// A local size never averages 1, since many of its stores come from callers that we cannot see.
/// But a global one averages next to nothing, so the middle belongs to the local ones.
float sharpened(float likelihood) {
  constexpr float knee = 0.2F;
  return likelihood <= knee ? likelihood : std::min(1.0F, 2 * likelihood - knee);
}

} // namespace

VertexId Dependences::addVertex(Combine combine) {
  vertices_.push_back({combine});
  return vertices_.size() - 1;
}

VertexId Dependences::cell(PathId path) {
  if (const auto found = cells_.find(path); found != cells_.end())
    return found->second;
  const PathId general = paths_.cell(path);
  const VertexId parent = general == path ? none : cell(general);
  const VertexId vertex = addVertex(Combine::Average);
  vertices_[vertex].general = parent;
  if (parent != none)
    ++vertices_[parent].ownerCount;
  cells_[path] = vertex;
  if (paths_[path].kind == Path::Kind::Contents) {
    const PathId whole = paths_[path].parent;
    addOrigin(vertex, {{cell(whole)},
                       {cell(paths_.child(whole, Path::Kind::Item))},
                       {cell(paths_.child(whole, Path::Kind::Size))}});
  }
  return vertex;
}

void Dependences::addOrigin(VertexId to, llvm::ArrayRef<Edge> edges) {
  const std::uint32_t first = edges_.size();
  for (const Edge &edge : edges)
    if (edge.from != to && edge.from != vertices_[to].general)
      edges_.push_back(edge);
  const std::uint32_t count = edges_.size() - first;
  // `n = n + 1` says nothing of `n`.
  if (count == 0 && !edges.empty())
    return;
  Vertex &vertex = vertices_[to];
  ++vertex.originCount;
  vertex.isSet = true;
  if (count > 0)
    origins_.push_back({to, first, count, std::exchange(vertex.lastOrigin, origins_.size())});
}

void Dependences::noteHandleStore(SymbolId name, bool isSubgroup) {
  auto &[subgroups, all] = handleStores_[name];
  subgroups += isSubgroup;
  ++all;
}

bool Dependences::holdsSubgroup(SymbolId name) const {
  if (name == none)
    return false;
  const auto [subgroups, all] = handleStores_.lookup(name);
  return subgroups > 0 && 4 * subgroups >= all;
}

float Dependences::combined(const Vertex &vertex) const {
  if (vertex.combine == Combine::Any)
    return vertex.sum;
  const Vertex *general = vertex.general == none ? nullptr : &vertices_[vertex.general];
  // What holds for all owners weighs as one more store.
  float likelihood = (vertex.sum + (general ? general->likelihood : 0)) /
                     std::max(1.0F, static_cast<float>(vertex.originCount + (general != nullptr)));
  if (vertex.agreed || (general && general->agreed))
    return likelihood * confidence::negligible;
  // The size of a container that the whole program uses says little of any one of them.
  constexpr std::uint32_t manyOwners = 48;
  if (vertex.ownerCount >= manyOwners && likelihood < confidence::mergedField)
    return likelihood * confidence::certain;
  if (vertex.reducedAt == none || (likelihood == 0 && !trustsReductions_))
    return likelihood;
  return trustsReductions_ ? std::max({likelihood, vertex.likelihood, confidence::doubtful})
                           : std::min(1.0F, confidence::doubtful + 2 * likelihood);
}

bool Dependences::isOpen(VertexId start) const {
  constexpr std::size_t maxVisits = 256;
  llvm::SmallSetVector<VertexId, 16> found;
  found.insert(start);
  for (std::size_t i = 0; i < found.size() && i < maxVisits; ++i) {
    const Vertex &vertex = vertices_[found[i]];
    if (vertex.agreed)
      continue;
    if (vertex.general != none)
      found.insert(vertex.general);
    else if (found[i] != source && !vertex.isSet)
      return true;
    for (std::uint32_t at = vertex.lastOrigin; at != none; at = origins_[at].previous)
      for (const Edge &edge : edgesOf(origins_[at]))
        found.insert(edge.from);
  }
  return false;
}

float Dependences::doubtFrom(VertexId excuse) const {
  return excuse != none && likelihood(excuse) >= confidence::possible ? confidence::doubtful : 1;
}

void Dependences::solve() {
  for (Edge &edge : edges_)
    if (edge.excuse != none)
      edge.weight *= confidence::doubtful;
  for (Edge &edge : edges_)
    if (holdsSubgroup(edge.sourceName) ||
        (holdsSubgroup(edge.commName) && !rankStores_.contains({edge.valueName, edge.commName})))
      edge.weight *= confidence::doubtful;
  for (const auto &[input, name, commName] : rankReaders_)
    if (const VertexId from = cell(name);
        !vertices_[from].agreed && ((vertices_[from].holdsRank && !holdsSubgroup(commName)) ||
                                    rankStores_.contains({paths_.lastName(name), commName})))
      addOrigin(input, Edge{from, confidence::mergedField});
  // What comes straight from a library's unseen callers says nothing either way.
  for (const Origin &origin : llvm::reverse(origins_)) {
    const auto isUnknown = [&](const Edge &edge) {
      const Vertex &from = vertices_[edge.from];
      return edge.from != source && from.originCount == 0 && from.general == none &&
             from.reducedAt == none;
    };
    if (llvm::all_of(edgesOf(origin), isUnknown))
      --vertices_[origin.to].originCount;
  }
  vertices_[source].sum = 1;
  // A reduction strengthens other evidence, but must not strengthen itself round a cycle.
  propagate();
  for (Edge &edge : edges_)
    if (edge.excuse != none)
      edge.weight *= doubtFrom(edge.excuse) / confidence::doubtful;
  trustsReductions_ = true;
  propagate();
}

void Dependences::propagate() {
  // A round follows every chain of calls to its end, and every chain of fields by one link or more.
  constexpr unsigned maxRounds = 64;
  constexpr float settled = 0.01F;
  for (unsigned round = 0; round < maxRounds; ++round) {
    float change = 0;
    const auto update = [&](Vertex &vertex) {
      const float likelihood = combined(vertex);
      change = std::max(change, likelihood - std::exchange(vertex.likelihood, likelihood));
    };
    llvm::for_each(vertices_, update);
    for (Origin &origin : llvm::reverse(origins_)) {
      float best = 0;
      const bool feedsSink = vertices_[origin.to].combine == Combine::Any;
      for (std::uint32_t i = origin.firstEdge; i < origin.firstEdge + origin.edgeCount; ++i) {
        const Vertex &from = vertices_[edges_[i].from];
        const bool isField = feedsSink && from.combine == Combine::Average;
        best = std::max(best, edges_[i].weight *
                                  (isField ? sharpened(from.likelihood) : from.likelihood));
      }
      if (best <= origin.likelihood)
        continue;
      Vertex &vertex = vertices_[origin.to];
      vertex.sum = vertex.combine == Combine::Any ? std::max(vertex.sum, best)
                                                  : vertex.sum + best - origin.likelihood;
      origin.likelihood = best;
      update(vertex);
    }
    if (change < settled)
      break;
  }
}

std::vector<TrailId> Dependences::explain(VertexId start) const {
  struct Visit {
    VertexId vertex;
    TrailId trail;
    std::uint32_t from;
    float weight;
  };
  // Among equally likely ways, the shorter.
  constexpr float perStep = 0.95F;
  std::vector<Visit> visits{{start, none, none, 1}};
  std::priority_queue<std::pair<float, std::uint32_t>> queue;
  queue.emplace(1, 0);
  llvm::DenseMap<VertexId, bool> seen;
  while (!queue.empty()) {
    const std::uint32_t index = queue.top().second;
    queue.pop();
    const Visit visit = visits[index];
    if (visit.vertex == source) {
      std::vector<TrailId> trails;
      for (std::uint32_t at = index; at != none; at = visits[at].from)
        trails.push_back(visits[at].trail);
      std::reverse(trails.begin(), trails.end());
      return trails;
    }
    if (!seen.try_emplace(visit.vertex).second)
      continue;
    const auto follow = [&](VertexId next, float weight, TrailId trail) {
      if (likelihood(next) * weight <= 0)
        return;
      visits.push_back({next, trail, index, visit.weight * weight * perStep});
      queue.emplace(visits.back().weight * likelihood(next), visits.size() - 1);
    };
    const Vertex &vertex = vertices_[visit.vertex];
    if (vertex.reducedAt != none)
      follow(source, confidence::doubtful, vertex.reducedAt);
    if (vertex.general != none)
      follow(vertex.general, confidence::mergedField, none);
    for (std::uint32_t at = vertex.lastOrigin; at != none; at = origins_[at].previous)
      for (const Edge &edge : edgesOf(origins_[at]))
        follow(edge.from, edge.weight, edge.trail);
  }
  return {};
}

} // namespace mpilint
