// What the checks need to know of a datatype or an op.
#pragma once

#include "runtime/base/HandleMap.h"
#include "runtime/base/Part.h"
#include "runtime/library/Fingerprint.h"
#include "runtime/library/Footprint.h"
#include "runtime/record/CollectiveCall.h"

#include <map>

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
  TypeCode element = TypeCode::Derived; ///< The basic type, if the signature has only one.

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

  /// Null for a derived type that has not been asked about.
  const TypeFacts *find(MPI_Datatype type) const { return types_.find(type); }

  /// A null or invalid handle gives the code `Null`, and raises no MPI error.
  const TypeFacts &factsOf(MPI_Datatype type) {
    const TypeFacts *facts = find(type);
    return facts ? *facts : learn(type);
  }
  OpFacts opFactsOf(MPI_Op op) const {
    const OpFacts *facts = ops_.find(op);
    return facts ? *facts : otherOpFactsOf(op);
  }

  /// How many of the derived types that were asked about are gone.
  std::uint64_t freedCount() const { return freedCount_.load(std::memory_order_acquire); }

  /// Of one element. It lives as long as the type, and is null if that is invalid.
  const Footprint *footprintOf(MPI_Datatype type);

private:
  struct KnownType : TypeFacts {
    std::optional<Footprint> footprint{};
  };

  void addType(MPI_Datatype type, std::uint8_t code, TypeKind kind, Fingerprint fingerprint);
  void addOp(MPI_Op op, std::uint8_t code, std::initializer_list<TypeKind> kinds);
  const TypeFacts &learn(MPI_Datatype type);
  TypeCode elementOf(Fingerprint fingerprint) const;
  static OpFacts otherOpFactsOf(MPI_Op op);

  HandleMap<KnownType, 12> types_;
  HandleMap<const OpFacts, 6> ops_;
  std::map<Fingerprint, TypeCode> basicTypes_;
  /// A derived type's entry is an attribute of the type too, so that it dies with the handle.
  int key_ = MPI_KEYVAL_INVALID;
  std::atomic<std::uint64_t> freedCount_ = 0;
  std::mutex learning_;
};

inline TypeFacts typeFacts(MPI_Datatype type) { return Datatypes::get().factsOf(type); }
inline OpFacts opFacts(MPI_Op op) { return Datatypes::get().opFactsOf(op); }

/// Adds where that data lies. An invalid type adds nothing.
void addBuffer(Footprint &footprint, const void *buffer, std::int64_t count, MPI_Datatype type);

/// Whether the library takes the type in a message, which it does not before it is committed.
bool isUsable(MPI_Datatype type, MPI_Comm comm);

} // namespace mpilint::library
