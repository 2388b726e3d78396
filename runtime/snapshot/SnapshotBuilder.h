// Reads nodes' images into a snapshot. It trusts none of their bytes.
#pragma once

#include "runtime/record/Chunks.h"
#include "runtime/snapshot/Snapshot.h"

namespace mpilint::snapshot {

class SnapshotBuilder {
public:
  /// Takes an image or a live file. What cannot be used becomes a gap that names `source`.
  void add(ByteView bytes, std::string_view source = "A node's record");

  /// A snapshot without hosts means that nothing could be read.
  Snapshot finish() &&;

private:
  struct LoadedModule {
    std::uint64_t bias = 0;
    std::uint64_t end = 0;
    std::size_t index = 0;
  };

  bool acceptHeader(const NodeHeader &header, std::string_view source);
  void addRank(std::span<const Chunk> chunks, int node);
  void addChunk(const Chunk &chunk, RankSnapshot &rank);
  void addFrames(ByteView bytes, ThreadSnapshot &thread) const;
  void addParting(ByteView bytes, RankSnapshot &rank);
  void addModules(ByteView bytes);
  void addThread(const ThreadRecord &source, RankSnapshot &rank);
  void addHistory(ByteView bytes, ThreadSnapshot &thread);
  void addGroup(ByteView bytes);
  void addCommunicator(const CommunicatorRecord &source, RankSnapshot &rank);
  void addRequest(RequestRecord request, RankSnapshot &rank);
  void addPaths(ByteView bytes);
  void addCallers(ByteView nodes);
  void addScriptStack(const Chunk &chunk, RankSnapshot &rank);
  std::size_t indexOf(Module module);
  std::shared_ptr<const Trail> keepTrail(ByteView bytes, std::uint64_t place);

  std::string_view text(TextRef reference) const;
  Address translate(std::uint64_t address);
  void translate(Site &site) { site.returnAddress = translate(site.returnAddress); }
  bool isRank(int rank) const { return rank >= 0 && rank < snapshot_.worldSize; }

  Snapshot snapshot_;
  ByteView text_;                                               ///< Of the node being read.
  std::unordered_map<std::uint64_t, std::size_t> moduleOfText_; ///< For the same node.
  std::vector<LoadedModule> loaded_; ///< Of the rank being read, by ascending end.
  std::vector<FrameSlot> sleeping_;  ///< Of the thread being read.
  std::map<Module, std::size_t> moduleIndex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const History>> histories_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const std::vector<int>>> groups_;
  std::unordered_map<std::string_view, std::shared_ptr<const std::string>> settings_;
  std::unordered_map<std::uint64_t, unsigned> trailsAtPlace_;
  std::shared_ptr<const History> noHistory_ = std::make_shared<History>();
  std::shared_ptr<const std::vector<int>> noMembers_ = std::make_shared<std::vector<int>>();
  std::size_t groupMembers_ = 0;
  std::size_t trailCount_ = 0;
};

} // namespace mpilint::snapshot
