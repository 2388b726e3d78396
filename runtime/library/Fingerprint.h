// A hash of a type signature that does not change when the signature is repeated.
//
// Read a signature as a polynomial over the integers modulo 2^61 - 1, with one term for each basic
// type, raised to its byte offset. The fingerprint is the value of the signature repeated for ever,
// a geometric series. So (count, datatype) pairs have equal signatures if they have equal sizes and
// fingerprints, and no call has to flatten a type or loop over its count.
#pragma once

#include "runtime/base/Layers.h"

#include <cstdint>
#include <optional>

namespace mpilint::library {

using Fingerprint = std::uint64_t;

/// Matches any other: the type holds MPI_PACKED, or something that we do not know.
inline constexpr Fingerprint anyFingerprint = 0;

Fingerprint basicFingerprint(unsigned typeCode);

/// Joins runs of whole repetitions of other types, as a struct does.
class FingerprintJoiner {
public:
  void append(Fingerprint part, std::uint64_t bytes);
  Fingerprint result() const;

private:
  std::uint64_t sum_ = 0;
  std::uint64_t offsetPower_ = 1;
  std::optional<Fingerprint> sole_; ///< That of all parts, if they have the same.
  bool matchesAny_ = false;
};

} // namespace mpilint::library
