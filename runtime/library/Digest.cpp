#include "runtime/library/Digest.h"

#include "runtime/base/Hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mpilint::library {

std::uint64_t digestOf(const Footprint &data) {
  std::uint64_t digest = 0;
  for (const ByteRange range : data.ranges())
    digest = mix(digest, XXH3_64bits(reinterpret_cast<const void *>(range.begin),
                                     static_cast<std::size_t>(range.end - range.begin)));
  return digest;
}

} // namespace mpilint::library
