// The file in shared memory that holds one node's record.
#pragma once

#include "runtime/record/Layout.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace mpilint::record {

class NodeFile {
public:
  /// Each is null if it cannot be had.
  static std::unique_ptr<NodeFile> create(const std::string &path, int rankCount);
  static std::unique_ptr<NodeFile> join(const std::string &path);
  /// For reading. A rank must not open its own file: closing it would drop the rank's lock.
  static std::unique_ptr<NodeFile> read(const std::string &path);
  /// Memory for one rank, which no other process can see.
  static std::unique_ptr<NodeFile> createPrivate();

  ~NodeFile();
  NodeFile(const NodeFile &) = delete;
  NodeFile &operator=(const NodeFile &) = delete;

  std::span<std::byte> bytes() const { return bytes_; }
  NodeHeader &header() const { return *reinterpret_cast<NodeHeader *>(bytes_.data()); }
  std::byte *rankArea(int localRank) const { return bytes_.data() + rankAreaOffset(localRank); }
  const std::string &path() const { return path_; }

  /// Backs that part with memory, since touching a hole in a full file system raises SIGBUS.
  bool commit(const void *start, std::size_t size) const;

  /// Takes a lock that lasts exactly as long as this process, and that no child inherits.
  void markAlive(int localRank) const;
  /// Whether another process holds such a lock; for any rank if `localRank` is negative.
  bool isAlive(int localRank = -1) const;

  /// Async-signal-safe.
  void remove() const;

private:
  NodeFile(std::string path, int descriptor, std::span<std::byte> bytes);
  static std::unique_ptr<NodeFile> map(const std::string &path, int descriptor, int protection);

  std::string path_;
  int descriptor_;
  std::span<std::byte> bytes_;
};

std::string nodeFilePath(const std::string &folder, std::uint64_t token);

/// This user's node files in that folder, the newest first.
std::vector<std::string> listNodeFiles(const std::string &folder);

/// Of the files that dead jobs left there, removes all but the newest `keptNodeFiles`.
void pruneNodeFiles(const std::string &folder);
inline constexpr std::size_t keptNodeFiles = 16;

/// As reports and run folders spell it.
std::string jobName(std::uint64_t job);
inline constexpr std::string_view recordSuffix = ".rec";

} // namespace mpilint::record
