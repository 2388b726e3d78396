// Keeps each file's lowered form for as long as its flags and everything that it read stay the
// same.
#pragma once

#include "clang-plugin/analysis/store/RecordCache.h"
#include "tools/check/Flags.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MemoryBuffer.h>

#include <map>

namespace mpilint {

/// What one parse saw of the file system.
class Dependencies {
public:
  void addFile(const std::string &path, llvm::StringRef contents);
  /// A header that appears there later would hide the one that was used.
  void addAbsent(llvm::StringRef path);
  /// A cache entry: these dependencies, and the unit that came of them.
  std::string entryFor(std::string_view unit) const;

private:
  std::map<std::string, std::uint64_t> files_;
  std::map<std::string, std::string> absentByFolder_;
};

/// Entries appear by renaming and carry a checksum, so any number of checks can share a folder,
/// and an entry that is cut short or damaged is a miss.
class Cache {
public:
  explicit Cache(const Invocation &invocation);

  std::optional<std::string> findUnit(const ParseJob &job);
  void store(const ParseJob &job, std::string_view entry);
  /// What the solver made of a program when it was last checked, or nothing. `name` tells the
  /// program from others, and holds all else that the records depend on. The view lasts as long as
  /// the cache.
  std::string_view findRecords(std::string_view name);
  void storeRecords(std::string_view name, const RecordCache &records);
  /// Removes the entries that were used longest ago, once the folder is too large.
  void prune() const;

  /// Nothing if the entry is damaged.
  static std::optional<std::string_view> unitOf(std::string_view entry);

private:
  fs::path pathOf(std::string_view key) const;
  fs::path pathOf(const ParseJob &job) const;
  fs::path pathOfRecords(std::string_view name);
  void write(const fs::path &file, std::string_view entry);
  bool stillHolds(llvm::StringRef dependencies);
  std::uint64_t hashOfFile(llvm::StringRef path);
  const llvm::StringSet<> &listing(llvm::StringRef folder);

  fs::path folder_;
  std::string version_;
  bool writable_ = true;
  std::unique_ptr<llvm::MemoryBuffer> records_;
  llvm::StringMap<std::uint64_t> hashes_;
  llvm::StringMap<llvm::StringSet<>> listings_;
};

} // namespace mpilint
