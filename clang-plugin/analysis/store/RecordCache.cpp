// The records of an earlier check, and those of this one. Each is stored after its size.
#include "clang-plugin/analysis/store/RecordCache.h"

#include "clang-plugin/analysis/store/Record.h"

#include <algorithm>
#include <cstring>

namespace mpilint {

RecordCache::RecordCache(std::string_view earlier) {
  for (std::uint32_t size = 0; !earlier.empty(); earlier.remove_prefix(sizeof size + size)) {
    std::memcpy(&size, earlier.data(), sizeof size);
    const Record record(earlier.substr(sizeof size, size));
    earlier_.emplace_back(record.key(), record.bytes());
  }
  std::ranges::stable_sort(earlier_, {}, &Entry::first);
}

llvm::ArrayRef<RecordCache::Entry> RecordCache::find(std::uint64_t key) const {
  const auto found = std::ranges::equal_range(earlier_, key, {}, &Entry::first);
  return llvm::ArrayRef(earlier_).slice(found.begin() - earlier_.begin(), found.size());
}

std::string_view RecordCache::add(std::string record) {
  return used_.emplace_back(made_.emplace_back(std::move(record)));
}

void RecordCache::appendTo(std::string &bytes) const {
  std::size_t total = bytes.size();
  for (const std::string_view record : used_)
    total += sizeof(std::uint32_t) + record.size();
  bytes.reserve(total);
  for (const std::string_view record : used_) {
    const std::uint32_t size = record.size();
    bytes.append(reinterpret_cast<const char *>(&size), sizeof size).append(record);
  }
}

} // namespace mpilint
