// The whole program's graph from the sources of variation to what must be uniform. Its vertices are
// the entry values of functions, the merged fields, and the sinks.
#pragma once

#include "clang-plugin/analysis/Summary.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>

namespace mpilint {

class Dependences {
public:
  /// Stands for every source. The edge's trail tells which.
  static constexpr VertexId source = 0;

  struct Edge {
    VertexId from = source;
    float weight = 1;
    TrailId trail = none;
    /// The field or global that holds the communicator, where it matters if that is a subgroup.
    SymbolId commName = none;
    /// The field or global that is read, if it counts in full where it holds a rank in `commName`.
    SymbolId valueName = none;
    /// The same for the communicator of the source, where the sink's is another and unknown.
    SymbolId sourceName = none;
    /// If this varies, the edge is in doubt.
    VertexId excuse = none;
  };

  enum class Combine : std::uint8_t {
    /// One call that passes a varying value is a fault.
    Any,
    /// A field is as likely to vary as a store to it, and a generic container's size is not.
    Average,
  };

  explicit Dependences(Paths &paths) : paths_(paths) { addVertex(Combine::Any); }

  VertexId addVertex(Combine combine);
  /// For a path that `Paths::cell` or `Paths::ownedCell` gave.
  VertexId cell(PathId cell);
  /// One call or one store. It varies if any of its edges does.
  void addOrigin(VertexId to, llvm::ArrayRef<Edge> edges);

  /// Some function stores a constant in the cell.
  void markSet(PathId path) { vertices_[cell(path)].isSet = true; }
  /// Some function broadcasts or reduces into the cell, so that the stores before do not count.
  void markAgreed(PathId path) { vertices_[cell(path)].agreed = true; }
  /// Some function reduces or gathers from it.
  void markReduced(PathId path, TrailId trail) { vertices_[cell(path)].reducedAt = trail; }
  /// Some function stores the rank itself in it. `input` then varies whatever its callers show.
  void markRank(PathId path) { vertices_[cell(path)].holdsRank = true; }
  void readIfRank(VertexId input, PathId cell, SymbolId commName) {
    rankReaders_.emplace_back(input, cell, commName);
  }
  void noteHandleStore(SymbolId name, bool isSubgroup);
  void noteIntercommunicator(SymbolId name) { intercommunicators_.insert(name); }
  bool holdsIntercommunicator(SymbolId name) const {
    return name != none && intercommunicators_.contains(name);
  }
  /// The first field or global holds the rank in the communicator of the second.
  void noteRankStore(SymbolId rank, SymbolId comm) { rankStores_.insert({rank, comm}); }

  void solve();
  /// From 0 to 1, how likely it is to differ between ranks.
  float likelihood(VertexId vertex) const { return vertices_[vertex].likelihood; }
  /// Whether it depends on something that no code in sight sets, such as a library's argument.
  bool isOpen(VertexId vertex) const;
  /// What is left of a finding that is excused if this vertex varies. It may be `none`.
  float doubtFrom(VertexId excuse) const;
  /// The trails along the likeliest way to a source.
  std::vector<TrailId> explain(VertexId vertex) const;

private:
  struct Vertex {
    Combine combine;
    bool agreed = false;
    bool holdsRank = false;
    bool isSet = false;
    TrailId reducedAt = none;
    std::uint32_t originCount = 0;
    /// For a cell without an owner, how many owners it has.
    std::uint32_t ownerCount = 0;
    std::uint32_t lastOrigin = none;
    float sum = 0;
    float likelihood = 0;
    /// For a cell with an owner, the one without.
    VertexId general = none;
  };
  struct Origin {
    VertexId to;
    std::uint32_t firstEdge;
    std::uint32_t edgeCount;
    std::uint32_t previous;
    float likelihood = 0;
  };

  llvm::ArrayRef<Edge> edgesOf(const Origin &origin) const {
    return llvm::ArrayRef(edges_).slice(origin.firstEdge, origin.edgeCount);
  }
  void propagate();
  float combined(const Vertex &vertex) const;
  bool holdsSubgroup(SymbolId name) const;

  Paths &paths_;
  /// Whether a cell that is only reduced counts as varying yet.
  bool trustsReductions_ = false;
  std::vector<Vertex> vertices_;
  std::vector<Origin> origins_;
  std::vector<Edge> edges_;
  llvm::DenseMap<PathId, VertexId> cells_;
  std::vector<std::tuple<VertexId, PathId, SymbolId>> rankReaders_;
  /// By name: the stores of a subgroup's handle, and all stores of any pointer or handle.
  llvm::DenseMap<SymbolId, std::pair<unsigned, unsigned>> handleStores_;
  llvm::DenseSet<std::pair<SymbolId, SymbolId>> rankStores_;
  llvm::DenseSet<SymbolId> intercommunicators_;
};

} // namespace mpilint
