// How a reduction's elements are laid out and combined. All data in flight is packed.
#pragma once

#include "runtime/base/Options.h"
#include "runtime/reductions/Fold.h"
#include "runtime/reductions/Range.h"

#include "runtime/library/Mpi.h"
#include <cstring>
#include <optional>

namespace mpilint::reductions {

class Operation {
public:
  Operation() = default;
  Operation(MPI_Datatype type, MPI_Op op);

  /// False if no order can change the result, or if the options leave it to MPI.
  bool isSelected(std::int64_t count) const;

  /// Only predefined handles have kernels, so no other type or op can since have taken their place.
  bool isStill(MPI_Datatype type, MPI_Op op) const {
    return type == type_ && op == op_ && kernel_ != nullptr;
  }

  MPI_Datatype type() const { return type_; }
  MPI_Op op() const { return op_; }
  std::int64_t elementSize() const { return size_; }
  /// Programs test their own ops on short messages, which MPI libraries do not split. Nor do we.
  std::int64_t grain() const;
  bool usesCallback() const { return kernel_ == nullptr; }

  /// Whether a buffer of the program is packed already, and safe to touch.
  bool isDirect() const { return dense_ && onHost_; }
  void pack(const void *buffer, Range elements, std::byte *packed) const {
    // One double is by far the commonest, and a call would take longer than the copy.
    if (isDirect() && elements == Range{0, 1} && size_ == sizeof(double))
      std::memcpy(packed, buffer, sizeof(double));
    else
      packFrom(buffer, elements, packed, onHost_);
  }
  void unpack(const std::byte *packed, void *buffer, Range elements) const {
    unpackTo(packed, buffer, elements, onHost_);
  }

  /// `result` may be one of the rows.
  void fold(Rows rows, std::int64_t count, std::byte *result) const;
  /// Writes the fold of rows 0 to i to `results[i]`, which overlaps no row. An exclusive scan
  /// leaves out row i, and does not write the first result.
  void scan(Rows rows, std::int64_t count, OutputRows results, bool exclusive) const;

private:
  /// Some elements of a buffer, as MPI takes them.
  struct Piece {
    void *first;
    int count;
    int packedBytes;
  };

  Piece pieceOf(const void *buffer, Range elements) const;
  void foldByCallback(Rows rows, std::int64_t count, std::byte *result) const;
  void packFrom(const void *buffer, Range elements, std::byte *packed, bool onHost) const;
  void unpackTo(const std::byte *packed, void *buffer, Range elements, bool onHost) const;

  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  MPI_Op op_ = MPI_OP_NULL;
  FoldKernel kernel_ = nullptr;
  std::int64_t size_ = 0;
  MPI_Count extent_ = 0;
  std::optional<Real> exactReal_;
  ReducedType typeChoice_ = ReducedType::Other;
  ReducedOp opChoice_ = ReducedOp::User;
  bool dependsOnOrder_ = false;
  bool dense_ = false;
  bool onHost_ = false;
};

} // namespace mpilint::reductions
