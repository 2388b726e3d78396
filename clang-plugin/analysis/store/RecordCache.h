// The records of an earlier check, and those of this one.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint {

class RecordCache {
public:
  /// `earlier` is empty, or what `appendTo` gave in this very program. It must outlive the cache.
  explicit RecordCache(std::string_view earlier = {});

  using Entry = std::pair<std::uint64_t, std::string_view>;
  /// The earlier records with this key.
  llvm::ArrayRef<Entry> find(std::uint64_t key) const;
  void keep(std::string_view earlier) { used_.push_back(earlier); }
  std::string_view add(std::string record);

  /// How many records this check has made, and how many it has used in all.
  std::size_t made() const { return made_.size(); }
  std::size_t used() const { return used_.size(); }
  /// Appends those that it has used.
  void appendTo(std::string &bytes) const;

private:
  std::vector<Entry> earlier_;
  std::deque<std::string> made_;
  std::vector<std::string_view> used_;
};

} // namespace mpilint
