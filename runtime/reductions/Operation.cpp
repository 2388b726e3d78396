// Chooses the kernel for a type and an op, and moves elements in and out of the program's buffers.
#include "runtime/base/FloatEnvironment.h"
#include "runtime/library/Datatypes.h"
#include "runtime/library/PrivateWorld.h"
#include "runtime/recorder/Job.h"
#include "runtime/reductions/Buffers.h"

#include "runtime/reductions/Operation.h"

#include <cstring>
#include <memory>

namespace mpilint::reductions {
namespace {

/// Integer arithmetic, since the buffer may be MPI_BOTTOM or lie outside any object.
void *advance(const void *buffer, std::int64_t bytes) {
  return reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(buffer) + bytes);
}

struct Numbers {
  Real real;
  Shape shape;
};

/// Types from MPI_Type_create_f90_real and its complex twin are predefined, but have no name.
TypeKind kindOfUnlisted(MPI_Datatype type) {
  int integers = 0, addresses = 0, types = 0, combiner = MPI_COMBINER_NAMED;
  PMPI(Type_get_envelope)(type, &integers, &addresses, &types, &combiner);
  return combiner == MPI_COMBINER_F90_REAL      ? TypeKind::Floating
         : combiner == MPI_COMBINER_F90_COMPLEX ? TypeKind::Complex
         : combiner == MPI_COMBINER_F90_INTEGER ? TypeKind::Integer
                                                : TypeKind::Unlisted;
}

std::optional<Numbers> numbersOf(MPI_Datatype type, TypeKind kind, std::int64_t size) {
  if (kind == TypeKind::Floating || kind == TypeKind::Complex) {
    const Shape shape = kind == TypeKind::Complex ? Shape::Complex : Shape::Scalar;
    const std::int64_t realSize = shape == Shape::Complex ? size / 2 : size;
    if (realSize == sizeof(float) || realSize == sizeof(double))
      return Numbers{realSize == sizeof(float) ? Real::Float : Real::Double, shape};
    // Fortran's wider reals may be another format than C's.
    if (type == MPI_LONG_DOUBLE || type == MPI_C_LONG_DOUBLE_COMPLEX ||
        type == MPI_CXX_LONG_DOUBLE_COMPLEX)
      return Numbers{Real::LongDouble, shape};
  }
  if (type == MPI_FLOAT_INT || type == MPI_DOUBLE_INT)
    return Numbers{type == MPI_FLOAT_INT ? Real::Float : Real::Double, Shape::WithInt};
  if (type == MPI_LONG_DOUBLE_INT)
    return Numbers{Real::LongDouble, Shape::WithInt};
  if ((type == MPI_2REAL || type == MPI_2DOUBLE_PRECISION) && size <= 16)
    return Numbers{size == 2 * sizeof(float) ? Real::Float : Real::Double, Shape::WithReal};
  return std::nullopt;
}

struct KnownOp {
  ReducedOp choice;
  Arithmetic arithmetic;
};

std::optional<KnownOp> knownOp(MPI_Op op) {
  if (op == MPI_SUM)
    return KnownOp{ReducedOp::Sum, options().reproducible == Reproducible::Exact
                                       ? Arithmetic::ExactSum
                                       : Arithmetic::Sum};
  if (op == MPI_MAX)
    return KnownOp{ReducedOp::Max, Arithmetic::Max};
  if (op == MPI_MIN)
    return KnownOp{ReducedOp::Min, Arithmetic::Min};
  if (op == MPI_PROD)
    return KnownOp{ReducedOp::Prod, Arithmetic::Prod};
  if (op == MPI_MAXLOC)
    return KnownOp{ReducedOp::MaxLoc, Arithmetic::MaxLoc};
  if (op == MPI_MINLOC)
    return KnownOp{ReducedOp::MinLoc, Arithmetic::MinLoc};
  return std::nullopt;
}

ReducedType choiceOf(Numbers numbers) {
  return numbers.shape == Shape::Complex ? ReducedType::Complex
         : numbers.real == Real::Float   ? ReducedType::Float
         : numbers.real == Real::Double  ? ReducedType::Double
                                         : ReducedType::LongDouble;
}

} // namespace

bool Operation::isSelected(std::int64_t count) const {
  const auto bytes = static_cast<Bytes>(count * size_);
  return dependsOnOrder_ && bytes != 0 && bytes >= options().reproducibleMinBytes &&
         (options().reproducibleMaxBytes == 0 || bytes <= options().reproducibleMaxBytes) &&
         options().reproducibleTypes.has(typeChoice_) && options().reproducibleOps.has(opChoice_);
}

Operation::Operation(MPI_Datatype type, MPI_Op op) : type_(type), op_(op) {
  const TypeFacts facts = typeFacts(type);
  const TypeKind kind = facts.kind == TypeKind::Unlisted ? kindOfUnlisted(type) : facts.kind;
  extent_ = size_ = facts.size;
  dense_ = facts.isDense() || facts.kind == TypeKind::Unlisted;
  if (!facts.isDense()) {
    MPI_Count lowerBound = 0;
    PMPI(Type_get_extent_x)(type, &lowerBound, &extent_);
    dense_ = dense_ && extent_ == size_;
  }
  onHost_ = Buffers::get().areOnHost;

  const std::optional<Numbers> numbers = numbersOf(type, kind, size_);
  if (numbers)
    typeChoice_ = choiceOf(*numbers);
  const std::optional<KnownOp> known = knownOp(op);
  if (!known) {
    // The logical and bitwise ops give one result in any order.
    dependsOnOrder_ = opFacts(op).code >= OpCode::UserCommutative;
    return;
  }
  opChoice_ = known->choice;
  dependsOnOrder_ = numbers || (kind != TypeKind::Integer && kind != TypeKind::Pair);
  // A pair that the library rejects is left to it, for its error.
  dependsOnOrder_ = dependsOnOrder_ && PrivateWorld::get().acceptsOp(op, type);
  if (!numbers)
    return;
  kernel_ = findFoldKernel(known->arithmetic, numbers->real, numbers->shape);
  if (known->arithmetic == Arithmetic::ExactSum && numbers->real != Real::LongDouble)
    exactReal_ = numbers->real;
}

std::int64_t Operation::grain() const {
  constexpr std::int64_t shortMessage = 2048;
  return usesCallback() ? (shortMessage + size_ - 1) / size_ : 1;
}

Operation::Piece Operation::pieceOf(const void *buffer, Range elements) const {
  return {advance(buffer, elements.begin * extent_), static_cast<int>(elements.size()),
          static_cast<int>(elements.size() * size_)};
}

void Operation::packFrom(const void *buffer, Range elements, std::byte *packed, bool onHost) const {
  const auto [first, count, bytes] = pieceOf(buffer, elements);
  if (count == 0)
    return;
  if (dense_ && onHost)
    std::memcpy(packed, first, bytes);
  else if (int position = 0; onHost && first != MPI_BOTTOM)
    PMPI(Pack)(first, count, type_, packed, bytes, &position, Buffers::get().self);
  else
    Buffers::get().copyByMessage(first, count, type_, packed, bytes, MPI_PACKED);
}

void Operation::unpackTo(const std::byte *packed, void *buffer, Range elements, bool onHost) const {
  const auto [first, count, bytes] = pieceOf(buffer, elements);
  if (count == 0)
    return;
  if (dense_ && onHost)
    std::memcpy(first, packed, bytes);
  else if (int position = 0; onHost && first != MPI_BOTTOM)
    PMPI(Unpack)(packed, bytes, &position, first, count, type_, Buffers::get().self);
  else
    Buffers::get().copyByMessage(packed, bytes, MPI_PACKED, first, count, type_);
}

void Operation::fold(Rows rows, std::int64_t count, std::byte *result) const {
  if (usesCallback())
    return foldByCallback(rows, count, result);
  const DefaultFloatEnvironment environment;
  kernel_(rows, count * size_, result);
}

void Operation::scan(Rows rows, std::int64_t count, OutputRows results, bool exclusive) const {
  if (exclusive)
    return scan(rows.first(rows.size() - 1), count, results.subspan(1), false);
  if (rows.empty())
    return;
  if (exactReal_) {
    const DefaultFloatEnvironment environment;
    return scanExactly(*exactReal_, rows, count * size_, results);
  }
  fold(rows.first(1), count, results[0]);
  for (std::size_t row = 1; row < rows.size(); ++row)
    fold(std::array<const std::byte *, 2>{results[row - 1], rows[row]}, count, results[row]);
}

void Operation::foldByCallback(Rows rows, std::int64_t count, std::byte *result) const {
  // The op expects elements as the datatype lays them out, which may be backwards or far apart.
  constexpr std::int64_t tileBytes = 32 * 1024;
  constexpr std::int64_t alignment = 64;
  MPI_Count lowerBound = 0, trueExtent = 0;
  PMPI(Type_get_true_extent_x)(type_, &lowerBound, &trueExtent);
  const std::int64_t stride = std::max<std::int64_t>(std::abs(extent_), size_);
  const std::int64_t tile = std::min(count, std::max(grain(), tileBytes / stride));
  const std::int64_t lowest = lowerBound + std::min<std::int64_t>(0, (tile - 1) * extent_);
  const std::int64_t span =
      std::max<std::int64_t>(trueExtent, stride) + (tile - 1) * stride + alignment;
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(2 * span);
  const auto origin = [&](const std::byte *storage) {
    const auto address = reinterpret_cast<std::uintptr_t>(storage) - lowest;
    return reinterpret_cast<void *>((address + alignment - 1) & -alignment);
  };
  void *total = origin(memory.get());
  void *next = origin(memory.get() + span);

  for (std::int64_t done = 0; done < count; done += tile) {
    const Range elements{0, std::min(tile, count - done)};
    unpackTo(rows[0] + done * size_, total, elements, true);
    for (const std::byte *row : rows.subspan(1)) {
      unpackTo(row + done * size_, next, elements, true);
      PMPI(Reduce_local)(total, next, static_cast<int>(elements.size()), type_, op_);
      std::swap(total, next);
    }
    packFrom(total, elements, result + done * size_, true);
  }
}

} // namespace mpilint::reductions
