// Links the facts of all functions into one graph, from the sources of variation to what must be
// uniform, and finds for each sink the way that assumes least.
#pragma once

#include "clang-plugin/analysis/facts/Facts.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>

namespace mpilint {

using VertexId = std::uint32_t;

struct Witness {
  Assumptions assumes;
  /// From the sink back to the source.
  std::vector<TrailId> trails;
};

class Dependences {
public:
  struct LinkedSink {
    Sink sink;
    VertexId vertex = none;
  };

  Dependences(const Program &program, Paths &paths, bool wantsDoubtful)
      : program_(program), paths_(paths), wantsDoubtful_(wantsDoubtful) {}

  /// `hasUnseenCallers`: objects may come with any history.
  void link(const Summary &summary, Facts facts, bool hasUnseenCallers);
  void solve();

  const std::vector<LinkedSink> &sinks() const { return sinks_; }
  /// Empty if it is uniform. Else one that is not doubtful together with `others`, if there is any.
  std::optional<Witness> witness(VertexId vertex, Assumptions others) const;
  /// The cells that a function sums or gathers.
  std::vector<PathId> summedCells() const;

private:
  static constexpr VertexId source = 0;

  struct Edge {
    VertexId from = source;
    VertexId to = none;
    Origin origin;
    VertexId counterpart = none;
  };
  /// One minimal set of assumptions under which a vertex varies.
  struct Way {
    Assumptions assumes;
    std::uint32_t edge = none;
    std::uint32_t previous = none;
    /// The next for the same vertex.
    std::uint32_t next = none;
  };
  /// Own: stores that hold whoever owns the object. Passed: those made for a caller's object.
  enum class Part : std::uint8_t { Read, Own, Passed };

  VertexId addVertex() { return vertexCount_++; }
  VertexId cell(PathId path, Part part = Part::Read);
  VertexId input(SummaryId summary, PathId path, PathId comm);
  void addEdges(const Origins &origins, SummaryId summary, VertexId to, VertexId counterpart);
  void connectCells();
  /// Whether the code treats what is at this path as each rank's own size.
  bool isExtent(PathId path) const;
  void findExtents();
  bool holds(PathId comm, Group::Kind kind) const;
  bool mayBeSharedCoordinate(const Origin &origin) const;
  Assumptions assumptionsOf(const Origin &origin) const;
  void indexEdges();
  Assumptions across(Assumptions way, const Edge &edge) const;
  void propagate();

  const Program &program_;
  Paths &paths_;
  bool wantsDoubtful_;
  VertexId vertexCount_ = 1;
  Pool<Edge> edges_;
  /// The edges that count, by the vertex that they leave, and where those of each vertex start.
  std::vector<std::uint32_t> leaving_;
  std::vector<std::uint32_t> firstLeaving_;
  std::vector<LinkedSink> sinks_;
  llvm::DenseMap<std::pair<PathId, unsigned>, VertexId> cells_;
  llvm::DenseMap<std::tuple<SummaryId, PathId, PathId>, VertexId> inputs_;
  llvm::DenseSet<std::pair<SymbolId, unsigned>> holders_;
  llvm::DenseSet<PathId> agreed_;
  llvm::DenseSet<PathId> ranks_;
  llvm::DenseSet<PathId> extents_;
  /// By vertex.
  std::vector<bool> isExtent_;
  /// The fields of classes that are shared. See `connectCells`.
  llvm::DenseSet<SymbolId> shared_;
  /// Cells that hold a count of local items, which no communicator's members have in common.
  llvm::DenseSet<PathId> counts_;
  /// Cells that are computed from a coordinate, which the members of a row do have in common.
  llvm::DenseSet<PathId> ofCoordinates_;
  llvm::DenseSet<std::pair<SymbolId, SymbolId>> ranksIn_;
  llvm::DenseSet<SymbolId> gridParts_;
  /// Fields and globals that hold the rank in one of those, or a coordinate.
  llvm::DenseSet<SymbolId> coordinates_;
  llvm::DenseSet<SymbolId> cut_;
  llvm::DenseSet<SymbolId> mixed_;
  std::vector<Way> ways_;
  std::vector<std::uint32_t> firstWay_;
};

} // namespace mpilint
