// What the checks need to know of a datatype or an op.
#pragma once

#include "runtime/base/HandleMap.h"
#include "runtime/base/Part.h"
#include "runtime/library/Fingerprint.h"
#include "runtime/library/Mpi.h"
#include "runtime/record/CollectiveCall.h"

namespace mpilint::library {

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

class Datatypes : public Part<Datatypes> {
public:
  Datatypes();

  /// Null for any other type.
  const TypeFacts *predefined(MPI_Datatype type) const { return types_.find(type); }

  /// A null or invalid handle gives the code `Null`, and raises no MPI error.
  TypeFacts factsOf(MPI_Datatype type) {
    const TypeFacts *facts = predefined(type);
    return *(facts ? facts : otherFactsOf(type));
  }
  OpFacts opFactsOf(MPI_Op op) const {
    const OpFacts *facts = ops_.find(op);
    return facts ? *facts : otherOpFactsOf(op);
  }

  /// Quicker than `factsOf` for a derived type that is used only once. 0 if it is invalid.
  int sizeOf(MPI_Datatype type) const {
    const TypeFacts *facts = predefined(type);
    return facts ? static_cast<int>(facts->size) : otherSizeOf(type);
  }

private:
  void addType(MPI_Datatype type, std::uint8_t code, TypeKind kind, Fingerprint fingerprint);
  void addOp(MPI_Op op, std::uint8_t code, std::initializer_list<TypeKind> kinds);
  TypeFacts query(MPI_Datatype type);
  const TypeFacts *otherFactsOf(MPI_Datatype type);
  static OpFacts otherOpFactsOf(MPI_Op op);
  static int otherSizeOf(MPI_Datatype type);

  HandleMap<const TypeFacts, 8> types_;
  HandleMap<const OpFacts, 6> ops_;
  /// Caches a derived type's fingerprint on the type itself, so that it dies with the handle.
  int fingerprintKey_ = MPI_KEYVAL_INVALID;
  std::mutex caching_;
  /// Counts the cached types that have died. Until it moves, a handle means what it meant before.
  std::atomic<std::uint64_t> deadTypes_ = 1;
};

inline TypeFacts typeFacts(MPI_Datatype type) { return Datatypes::get().factsOf(type); }
inline OpFacts opFacts(MPI_Op op) { return Datatypes::get().opFactsOf(op); }

/// Whether the library takes the type in a message, which it does not before it is committed.
bool isUsable(MPI_Datatype type, MPI_Comm comm);

} // namespace mpilint::library
