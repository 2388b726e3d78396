#include "runtime/agree/Datatypes.h"

#include <initializer_list>
#include <vector>

namespace mpilint {
namespace {

/// Caches a derived type's fingerprint on the type itself, so that it dies with the handle.
int fingerprintKey = MPI_KEYVAL_INVALID;

/// Counts the cached types that have died. Until it moves, a handle means what it meant before.
std::atomic<std::uint64_t> deadTypes = 1;

/// Spares the attribute look-up, which takes a process-wide lock in Open MPI.
struct RecentType {
  MPI_Datatype type;
  std::uint64_t deadTypes;
  TypeFacts facts;
};
thread_local constinit std::array<RecentType, 7> recentTypes{};

int onTypeDeleted(MPI_Datatype, int, void *, void *) {
  ++deadTypes;
  return MPI_SUCCESS;
}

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
    PMPI_Type_get_contents_c(type, envelope.integers, envelope.addresses, envelope.counts,
                             envelope.types, integers_.data(), addresses.data(), counts_.data(),
                             types_.data());
#else
    PMPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.types,
                           integers_.data(), addresses.data(), types_.data());
#endif
  }
  Contents(const Contents &) = delete;
  ~Contents() {
    for (MPI_Datatype &part : types_)
      if (!envelopeOf(part).isPredefined())
        PMPI_Type_free(&part);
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
    PMPI_Type_get_envelope_c(type, &e.integers, &e.addresses, &e.counts, &e.types, &e.combiner);
#else
    PMPI_Type_get_envelope(type, &e.integers, &e.addresses, &e.types, &e.combiner);
#endif
    return e;
  }

  /// Uncached: the parts may be copies that die with us, which would empty every thread's cache.
  static TypeFacts partFacts(MPI_Datatype type) {
    if (const TypeFacts *facts = detail::predefinedTypes.find(type))
      return *facts;
    MPI_Count size = 0;
    PMPI_Type_size_x(type, &size);
    return {size, Contents(type).fingerprint()};
  }

  int combiner_;
  std::vector<int> integers_;
  std::vector<MPI_Count> counts_;
  std::vector<MPI_Datatype> types_;
};

TypeFacts queryType(MPI_Datatype type) {
  MPI_Count size = 0;
  if (type == MPI_DATATYPE_NULL || handleBits(type) == 0 ||
      PMPI_Type_size_x(type, &size) != MPI_SUCCESS)
    return {.code = TypeCode::Null};
  if (Contents::isPredefined(type))
    return {size, anyFingerprint, TypeCode::Derived, TypeKind::Unlisted};

  static_assert(sizeof(void *) == sizeof(Fingerprint), "the attribute's value holds a fingerprint");
  // Setting an attribute twice would run its delete callback, so threads take turns here.
  static std::mutex caching;
  const std::scoped_lock lock(caching);
  void *cached = nullptr;
  int found = 0;
  PMPI_Type_get_attr(type, fingerprintKey, &cached, &found);
  if (!found) {
    cached = reinterpret_cast<void *>(Contents(type).fingerprint());
    PMPI_Type_set_attr(type, fingerprintKey, cached);
  }
  return {size, reinterpret_cast<Fingerprint>(cached), TypeCode::Derived, TypeKind::Derived};
}

void addType(MPI_Datatype type, std::uint8_t code, TypeKind kind, Fingerprint fingerprint) {
  if (type == MPI_DATATYPE_NULL || detail::predefinedTypes.find(type))
    return;
  int size = 0;
  PMPI_Type_size(type, &size);
  detail::predefinedTypes.set(
      type, new TypeFacts{size, kind == TypeKind::Packed ? anyFingerprint : fingerprint,
                          TypeCode{code}, kind});
}

Fingerprint pairFingerprint(MPI_Datatype first, MPI_Datatype second) {
  FingerprintJoiner joiner;
  for (const TypeFacts &part : {typeFacts(first), typeFacts(second)})
    joiner.append(part.fingerprint, part.size);
  return joiner.result();
}

void addOp(MPI_Op op, std::uint8_t code, std::initializer_list<TypeKind> kinds) {
  auto *facts = new OpFacts{OpCode{code}, 0};
  for (const TypeKind kind : kinds)
    facts->kinds |= 1U << static_cast<unsigned>(kind);
  if (facts->kinds != 0)
    facts->kinds |= 1U << static_cast<unsigned>(TypeKind::Unlisted);
  detail::predefinedOps.set(op, facts);
}

} // namespace

void startDatatypes() {
  using enum TypeKind;
  PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, onTypeDeleted, &fingerprintKey, nullptr);
#define MPILINT_TYPE(Number, Name, Kind)                                                           \
  addType(MPI_##Name, Number, Kind, basicFingerprint(Number));
#define MPILINT_PAIR(Number, Name, First, Second)                                                  \
  addType(MPI_##Name, Number, Pair, pairFingerprint(MPI_##First, MPI_##Second));
#define MPILINT_OP(Number, Name, ...) addOp(MPI_##Name, Number, {__VA_ARGS__});
#include "runtime/agree/Predefined.def"
}

const TypeFacts *detail::otherTypeFacts(MPI_Datatype type) {
  RecentType &recent = recentTypes[handleBits(type) % recentTypes.size()];
  const std::uint64_t dead = deadTypes.load(std::memory_order_acquire);
  if (recent.type != type || recent.deadTypes != dead || recent.facts.code == TypeCode::Null)
    recent = {type, dead, queryType(type)};
  return &recent.facts;
}

OpFacts detail::otherOpFacts(MPI_Op op) {
  int commutes = 0;
  if (op == MPI_OP_NULL || handleBits(op) == 0 || PMPI_Op_commutative(op, &commutes) != MPI_SUCCESS)
    return {OpCode::Null};
  return {commutes ? OpCode::UserCommutative : OpCode::UserOrdered};
}

} // namespace mpilint
