// The bytes of memory that a buffer's data lies in, without the gaps of its datatype.
#pragma once

#include "runtime/library/Mpi.h"

#include <vector>

namespace mpilint::library {

struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

class Footprint {
public:
  /// Of one element of a valid type, at address 0.
  static Footprint ofType(MPI_Datatype type);

  void add(ByteRange range);
  /// Adds `count` copies of `part`, the first at `start` and the others `stride` bytes apart.
  void repeat(const Footprint &part, std::int64_t start, std::int64_t count, std::int64_t stride);

  /// Sorts and joins the ranges. True if some byte was there twice.
  bool normalize();
  /// For two that are normalized.
  bool overlaps(const Footprint &other) const;

  /// In the order in which they were added, and empty if they are not known.
  const std::vector<ByteRange> &ranges() const { return ranges_; }
  /// False for a distributed array, and for a million separate ranges.
  bool isKnown() const { return isKnown_; }

  std::int64_t extent = 0; ///< Of the type, if it is of one.

private:
  void giveUp();

  std::vector<ByteRange> ranges_;
  bool isKnown_ = true;
};

} // namespace mpilint::library
