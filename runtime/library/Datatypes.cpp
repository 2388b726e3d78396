#include "runtime/library/MutedErrors.h"

#include "runtime/library/Datatypes.h"

#include <initializer_list>
#include <vector>

namespace mpilint::library {
namespace {

/// Spares the attribute look-up, which takes a process-wide lock in Open MPI.
struct RecentType {
  MPI_Datatype type;
  std::uint64_t deadTypes;
  TypeFacts facts;
};
thread_local constinit std::array<RecentType, 7> recentTypes{};

/// How a datatype was made.
class Contents {
public:
  explicit Contents(MPI_Datatype type) {
    const Envelope envelope = envelopeOf(type);
    combiner_ = envelope.combiner;
    if (envelope.isPredefined())
      return;
    integers_.resize(envelope.integers);
    counts_.resize(envelope.counts);
    types_.resize(envelope.types);
    std::vector<MPI_Aint> addresses(envelope.addresses);
#if MPI_VERSION >= 4
    PMPI(Type_get_contents_c)(type, envelope.integers, envelope.addresses, envelope.counts,
                              envelope.types, integers_.data(), addresses.data(), counts_.data(),
                              types_.data());
#else
    PMPI(Type_get_contents)(type, envelope.integers, envelope.addresses, envelope.types,
                            integers_.data(), addresses.data(), types_.data());
#endif
  }
  Contents(const Contents &) = delete;
  ~Contents() {
    for (MPI_Datatype &part : types_)
      if (!envelopeOf(part).isPredefined())
        PMPI(Type_free)(&part);
  }

  static bool isPredefined(MPI_Datatype type) { return envelopeOf(type).isPredefined(); }

  Fingerprint fingerprint() const {
    // Every constructor but the struct only repeats one type.
    if (combiner_ != MPI_COMBINER_STRUCT)
      return types_.size() == 1 ? partFacts(types_[0]).fingerprint : anyFingerprint;
    FingerprintJoiner joiner;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const TypeFacts part = partFacts(types_[i]);
      joiner.append(part.fingerprint,
                    part.size * (counts_.empty() ? integers_[i + 1] : counts_[i + 1]));
    }
    return joiner.result();
  }

private:
  struct Envelope {
#if MPI_VERSION >= 4
    MPI_Count integers = 0, addresses = 0, counts = 0, types = 0;
#else
    int integers = 0, addresses = 0, counts = 0, types = 0;
#endif
    int combiner = MPI_COMBINER_NAMED;

    bool isPredefined() const {
      return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
             combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
    }
  };

  static Envelope envelopeOf(MPI_Datatype type) {
    Envelope e;
#if MPI_VERSION >= 4
    PMPI(Type_get_envelope_c)(type, &e.integers, &e.addresses, &e.counts, &e.types, &e.combiner);
#else
    PMPI(Type_get_envelope)(type, &e.integers, &e.addresses, &e.types, &e.combiner);
#endif
    return e;
  }

  /// Uncached: the parts may be copies that die with us, which would empty every thread's cache.
  static TypeFacts partFacts(MPI_Datatype type) {
    if (const TypeFacts *facts = Datatypes::get().predefined(type))
      return *facts;
    MPI_Count size = 0;
    PMPI(Type_size_x)(type, &size);
    return {size, Contents(type).fingerprint()};
  }

  int combiner_;
  std::vector<int> integers_;
  std::vector<MPI_Count> counts_;
  std::vector<MPI_Datatype> types_;
};

Fingerprint pairFingerprint(MPI_Datatype first, MPI_Datatype second) {
  FingerprintJoiner joiner;
  for (const TypeFacts &part : {typeFacts(first), typeFacts(second)})
    joiner.append(part.fingerprint, part.size);
  return joiner.result();
}

bool isNull(MPI_Datatype type) { return type == MPI_DATATYPE_NULL || handleBits(type) == 0; }

} // namespace

TypeFacts Datatypes::query(MPI_Datatype type) {
  const MutedErrors muted;
  MPI_Count size = 0;
  if (isNull(type) || PMPI(Type_size_x)(type, &size) != MPI_SUCCESS)
    return {.code = TypeCode::Null};
  if (Contents::isPredefined(type))
    return {size, anyFingerprint, TypeCode::Derived, TypeKind::Unlisted};

  static_assert(sizeof(void *) == sizeof(Fingerprint), "the attribute's value holds a fingerprint");
  // Setting an attribute twice would run its delete callback, so threads take turns here.
  const std::scoped_lock lock(caching_);
  void *cached = nullptr;
  int found = 0;
  PMPI(Type_get_attr)(type, fingerprintKey_, &cached, &found);
  if (!found) {
    cached = reinterpret_cast<void *>(Contents(type).fingerprint());
    PMPI(Type_set_attr)(type, fingerprintKey_, cached);
  }
  return {size, reinterpret_cast<Fingerprint>(cached), TypeCode::Derived, TypeKind::Derived};
}

void Datatypes::addType(MPI_Datatype type, std::uint8_t code, TypeKind kind,
                        Fingerprint fingerprint) {
  if (type == MPI_DATATYPE_NULL || types_.find(type))
    return;
  int size = 0;
  PMPI(Type_size)(type, &size);
  types_.set(type, new TypeFacts{size, kind == TypeKind::Packed ? anyFingerprint : fingerprint,
                                 TypeCode{code}, kind});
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
  const auto onDelete = [](MPI_Datatype, int, void *, void *) {
    ++get().deadTypes_;
    return MPI_SUCCESS;
  };
  PMPI(Type_create_keyval)(onCopy, onDelete, &fingerprintKey_, nullptr);
#define MPILINT_TYPE(Number, Name, Kind)                                                           \
  addType(MPI_##Name, Number, Kind, basicFingerprint(Number));
#define MPILINT_PAIR(Number, Name, First, Second)                                                  \
  addType(MPI_##Name, Number, Pair, pairFingerprint(MPI_##First, MPI_##Second));
#define MPILINT_OP(Number, Name, ...) addOp(MPI_##Name, Number, {__VA_ARGS__});
#include "runtime/record/Predefined.def"
}

const TypeFacts *Datatypes::otherFactsOf(MPI_Datatype type) {
  RecentType &recent = recentTypes[handleBits(type) % recentTypes.size()];
  const std::uint64_t dead = deadTypes_.load(std::memory_order_acquire);
  if (recent.type != type || recent.deadTypes != dead || recent.facts.code == TypeCode::Null)
    recent = {type, dead, query(type)};
  return &recent.facts;
}

int Datatypes::otherSizeOf(MPI_Datatype type) {
  const MutedErrors muted;
  int size = 0;
  return !isNull(type) && PMPI(Type_size)(type, &size) == MPI_SUCCESS ? size : 0;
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
