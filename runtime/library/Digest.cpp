#include "runtime/library/Digest.h"

#include "runtime/library/Mpi.h"

#include <cfloat>
#include <cstring>
#include <memory>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mpilint::library {
namespace {

constexpr bool padsLongDouble = LDBL_MANT_DIG == 64;

/// Joins short ranges, which would be slow to hash one by one.
class Gatherer {
public:
  Gatherer(DigestRules rules, Digest &digest) : rules_(rules), digest_(digest) {
    XXH3_INITSTATE(&state_);
    XXH3_64bits_reset(&state_);
  }

  void add(const std::byte *from, std::int64_t size) {
    while (size > 0) {
      const int part = static_cast<int>(std::min(size, std::ssize(buffer_) - used_));
      if (int position = 0; rules_.mayRead)
        std::memcpy(&buffer_[used_], from, part);
      else
        PMPI(Pack)(from, part, MPI_BYTE, &buffer_[used_], part, &position, MPI_COMM_SELF);
      from += part;
      size -= part;
      if ((used_ += part) == std::ssize(buffer_))
        flush();
    }
  }

  void finish() {
    flush();
    digest_.hash = XXH3_64bits_digest(&state_);
    if (digest_.bytes <= std::ssize(digest_.data))
      std::memcpy(digest_.data.data(), buffer_.data(), digest_.bytes);
  }

private:
  void flush() {
    constexpr std::int64_t valueBytes = 10;
    for (std::int64_t end = 16; padsLongDouble && rules_.isLongDouble && end <= used_; end += 16)
      std::memset(&buffer_[end - 16 + valueBytes], 0, 16 - valueBytes);
    XXH3_64bits_update(&state_, buffer_.data(), used_);
    digest_.bytes += std::exchange(used_, 0);
  }

  const DigestRules rules_;
  Digest &digest_;
  XXH3_state_t state_;
  std::array<std::byte, 65536> buffer_;
  std::int64_t used_ = 0;
};

} // namespace

Digest digestOf(const Footprint &footprint, DigestRules rules) {
  const auto startOf = [](ByteRange range) {
    return reinterpret_cast<const std::byte *>(range.begin);
  };
  Digest digest;
  const std::vector<ByteRange> &ranges = footprint.ranges();
  if (ranges.size() == 1 && rules.mayRead && !rules.isLongDouble) {
    digest.bytes = std::min(ranges[0].end - ranges[0].begin, rules.mostBytes);
    digest.hash = XXH3_64bits(startOf(ranges[0]), digest.bytes);
    if (digest.bytes <= std::ssize(digest.data))
      std::memcpy(digest.data.data(), startOf(ranges[0]), digest.bytes);
  } else if (!ranges.empty()) {
    // The program's thread may have a small stack.
    const auto gatherer = std::make_unique<Gatherer>(rules, digest);
    for (std::int64_t left = rules.mostBytes; const ByteRange range : ranges) {
      gatherer->add(startOf(range), std::min(range.end - range.begin, left));
      left -= range.end - range.begin;
    }
    gatherer->finish();
  }
  digest.hash = digest.bytes != 0 ? digest.hash : 0;
  return digest;
}

} // namespace mpilint::library
