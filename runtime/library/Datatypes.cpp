#include "runtime/library/Datatypes.h"

#include "runtime/library/MutedErrors.h"
#include "runtime/library/TypeContents.h"

#include <initializer_list>
#include <memory>

namespace mpilint::library {
namespace {

/// Parts are not cached, since they may be copies that die at once.
Fingerprint fingerprintOf(MPI_Datatype type) {
  if (const TypeFacts *facts = Datatypes::get().find(type))
    return facts->fingerprint;
  const TypeContents contents(type);
  // Every constructor but the struct only repeats one type.
  if (contents.combiner != MPI_COMBINER_STRUCT)
    return contents.types.size() == 1 ? fingerprintOf(contents.types[0]) : anyFingerprint;
  FingerprintJoiner joiner;
  for (std::size_t i = 0; i < contents.types.size(); ++i) {
    MPI_Count size = 0;
    PMPI(Type_size_x)(contents.types[i], &size);
    joiner.append(fingerprintOf(contents.types[i]), size * contents.numbers[i + 1]);
  }
  return joiner.result();
}

Fingerprint pairFingerprint(MPI_Datatype first, MPI_Datatype second) {
  FingerprintJoiner joiner;
  for (const TypeFacts &part : {typeFacts(first), typeFacts(second)})
    joiner.append(part.fingerprint, part.size);
  return joiner.result();
}

bool isNull(MPI_Datatype type) { return type == MPI_DATATYPE_NULL || handleBits(type) == 0; }

} // namespace

const TypeFacts &Datatypes::learn(MPI_Datatype type) {
  static constexpr TypeFacts invalid{.code = TypeCode::Null};
  const MutedErrors muted;
  MPI_Count size = 0;
  if (isNull(type) || PMPI(Type_size_x)(type, &size) != MPI_SUCCESS)
    return invalid;
  // Setting an attribute twice would run its delete callback, so threads take turns here.
  const std::scoped_lock lock(learning_);
  if (const TypeFacts *facts = find(type))
    return *facts;
  auto *known = new KnownType{{size, anyFingerprint, TypeCode::Derived, TypeKind::Unlisted}};
  if (!isPredefined(type)) {
    known->kind = TypeKind::Derived;
    known->fingerprint = fingerprintOf(type);
    known->element = elementOf(known->fingerprint);
    PMPI(Type_set_attr)(type, key_, known);
  }
  types_.set(type, known);
  return *known;
}

TypeCode Datatypes::elementOf(Fingerprint fingerprint) const {
  const auto found = basicTypes_.find(fingerprint);
  return found != basicTypes_.end() ? found->second : TypeCode::Derived;
}

const Footprint *Datatypes::footprintOf(MPI_Datatype type) {
  if (factsOf(type).code == TypeCode::Null)
    return nullptr;
  KnownType &known = *types_.find(type);
  const std::scoped_lock lock(learning_);
  if (!known.footprint)
    known.footprint = Footprint::ofType(type);
  return &*known.footprint;
}

void Datatypes::addType(MPI_Datatype type, std::uint8_t code, TypeKind kind,
                        Fingerprint fingerprint) {
  if (type == MPI_DATATYPE_NULL || types_.find(type))
    return;
  int size = 0;
  PMPI(Type_size)(type, &size);
  if (kind == TypeKind::Packed)
    fingerprint = anyFingerprint;
  else if (kind != TypeKind::Pair)
    basicTypes_.emplace(fingerprint, TypeCode{code});
  types_.set(type,
             new KnownType{{size, fingerprint, TypeCode{code}, kind, elementOf(fingerprint)}});
}

void Datatypes::addOp(MPI_Op op, std::uint8_t code, std::initializer_list<TypeKind> kinds) {
  auto *facts = new OpFacts{OpCode{code}, 0};
  for (const TypeKind kind : kinds)
    facts->kinds |= 1U << static_cast<unsigned>(kind);
  if (facts->kinds != 0)
    facts->kinds |= 1U << static_cast<unsigned>(TypeKind::Unlisted);
  ops_.set(op, facts);
}

Datatypes::Datatypes() {
  using enum TypeKind;
  const auto onCopy = [](MPI_Datatype, int, void *, void *, void *, int *copies) {
    *copies = 0;
    return MPI_SUCCESS;
  };
  const auto onDelete = [](MPI_Datatype type, int, void *value, void *) {
    const std::unique_ptr<KnownType> known(static_cast<KnownType *>(value));
    get().types_.erase(type, known.get());
    ++get().freedCount_;
    return MPI_SUCCESS;
  };
  PMPI(Type_create_keyval)(onCopy, onDelete, &key_, nullptr);
#define MPILINT_TYPE(Number, Name, Kind)                                                           \
  addType(MPI_##Name, Number, Kind, basicFingerprint(Number));
#define MPILINT_PAIR(Number, Name, First, Second)                                                  \
  addType(MPI_##Name, Number, Pair, pairFingerprint(MPI_##First, MPI_##Second));
#define MPILINT_OP(Number, Name, ...) addOp(MPI_##Name, Number, {__VA_ARGS__});
#include "runtime/record/Predefined.def"
}

void addBuffer(Footprint &footprint, const void *buffer, std::int64_t count, MPI_Datatype type) {
  // The library refuses that, where MPI_BOTTOM goes with a derived type.
  if (buffer == nullptr && typeFacts(type).kind != TypeKind::Derived)
    return;
  if (const Footprint *element = count > 0 ? Datatypes::get().footprintOf(type) : nullptr)
    footprint.repeat(*element, reinterpret_cast<std::intptr_t>(buffer), count, element->extent);
}

bool isUsable(MPI_Datatype type, MPI_Comm comm) {
  const MutedErrors muted;
  const char unread = 0;
  return PMPI(Send)(&unread, 1, type, MPI_PROC_NULL, 0, comm) == MPI_SUCCESS;
}

OpFacts Datatypes::otherOpFactsOf(MPI_Op op) {
  const MutedErrors muted;
  int commutes = 0;
  if (op == MPI_OP_NULL || handleBits(op) == 0 ||
      PMPI(Op_commutative)(op, &commutes) != MPI_SUCCESS)
    return {OpCode::Null};
  return {commutes ? OpCode::UserCommutative : OpCode::UserOrdered};
}

} // namespace mpilint::library
