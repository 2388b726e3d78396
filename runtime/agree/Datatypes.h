// What the checks need to know of a datatype or an op.
#pragma once

#include "runtime/agree/CollectiveCall.h"
#include "runtime/agree/Fingerprint.h"
#include "runtime/agree/HandleMap.h"

#include <mpi.h>

namespace mpilint {

enum class TypeKind : std::uint8_t {
  Integer,
  Floating,
  Complex,
  Logical,
  Byte,
  Packed,
  Text,
  Pair,
  Derived,
  Unlisted, ///< Predefined in this MPI, and not in Predefined.def.
};

struct TypeFacts {
  std::int64_t size = 0;
  Fingerprint fingerprint = anyFingerprint;
  TypeCode code = TypeCode::None;
  TypeKind kind = TypeKind::Unlisted;

  /// Whether `count` elements fill exactly `count * size` bytes from the buffer's address.
  bool isDense() const { return kind < TypeKind::Pair; }
};

struct OpFacts {
  OpCode code = OpCode::None;
  std::uint16_t kinds = UINT16_MAX; ///< A bit for each `TypeKind` that the op is defined on.

  bool fits(TypeKind kind) const { return (kinds >> static_cast<unsigned>(kind) & 1) != 0; }
};

void startDatatypes();

namespace detail {
inline constinit HandleMap<const TypeFacts, 8> predefinedTypes;
inline constinit HandleMap<const OpFacts, 6> predefinedOps;
const TypeFacts *otherTypeFacts(MPI_Datatype type);
OpFacts otherOpFacts(MPI_Op op);
} // namespace detail

/// A null handle gives the code `Null`, and raises no MPI error.
inline TypeFacts typeFacts(MPI_Datatype type) {
  const TypeFacts *facts = detail::predefinedTypes.find(type);
  return *(facts ? facts : detail::otherTypeFacts(type));
}

inline OpFacts opFacts(MPI_Op op) {
  const OpFacts *facts = detail::predefinedOps.find(op);
  return facts ? *facts : detail::otherOpFacts(op);
}

} // namespace mpilint
