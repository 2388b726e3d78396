// How a datatype was made.
#pragma once

#include "runtime/library/Mpi.h"

#include <vector>

namespace mpilint::library {

bool isPredefined(MPI_Datatype type);

class TypeContents {
public:
  explicit TypeContents(MPI_Datatype type);
  ~TypeContents();
  TypeContents(const TypeContents &) = delete;
  TypeContents &operator=(const TypeContents &) = delete;

  int combiner = MPI_COMBINER_NAMED;
  /// The constructor's other arguments, in the order of its parameters, whatever their C types.
  std::vector<std::int64_t> numbers;
  std::vector<MPI_Datatype> types; ///< Empty for a predefined type. They may be copies.
};

} // namespace mpilint::library
