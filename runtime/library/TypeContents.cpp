#include "runtime/library/TypeContents.h"

namespace mpilint::library {
namespace {

struct TypeEnvelope {
  explicit TypeEnvelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
    PMPI(Type_get_envelope_c)(type, &integers, &addresses, &counts, &types, &combiner);
#else
    PMPI(Type_get_envelope)(type, &integers, &addresses, &types, &combiner);
#endif
  }

  bool isPredefined() const {
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
  }

  std::conditional_t<MPI_VERSION >= 4, MPI_Count, int> integers = 0, addresses = 0, counts = 0,
                                                       types = 0;
  int combiner = MPI_COMBINER_NAMED;
};

} // namespace

bool isPredefined(MPI_Datatype type) { return TypeEnvelope(type).isPredefined(); }

TypeContents::TypeContents(MPI_Datatype type) {
  const TypeEnvelope envelope(type);
  combiner = envelope.combiner;
  if (envelope.isPredefined())
    return;
  std::vector<int> integers(envelope.integers);
  std::vector<MPI_Aint> addresses(envelope.addresses);
  std::vector<MPI_Count> counts(envelope.counts);
  types.resize(envelope.types);
#if MPI_VERSION >= 4
  PMPI(Type_get_contents_c)(type, envelope.integers, envelope.addresses, envelope.counts,
                            envelope.types, integers.data(), addresses.data(), counts.data(),
                            types.data());
#else
  PMPI(Type_get_contents)(type, envelope.integers, envelope.addresses, envelope.types,
                          integers.data(), addresses.data(), types.data());
#endif
  numbers.assign(integers.begin(), integers.end());
  numbers.insert(numbers.end(), addresses.begin(), addresses.end());
  // A subarray's large counts stand between its number of dimensions and its order.
  numbers.insert(combiner == MPI_COMBINER_SUBARRAY ? numbers.begin() + 1 : numbers.end(),
                 counts.begin(), counts.end());
}

TypeContents::~TypeContents() {
  for (MPI_Datatype &part : types)
    if (!isPredefined(part))
      PMPI(Type_free)(&part);
}

} // namespace mpilint::library
