// A recorded collective call in words.
#pragma once

#include "runtime/agree/CollectiveCall.h"

#include <string>
#include <vector>

namespace mpilint {

struct ArgumentText {
  Role role;
  std::string value; ///< Such as `4`, `MPI_DOUBLE` or `per rank`.
};

/// The arguments that the call did not ignore. Any bytes will do for `call`.
std::vector<ArgumentText> describeArguments(const CollectiveCall &call);

/// Such as `MPI_Allreduce(count=1, MPI_DOUBLE, MPI_SUM)`.
std::string describeCall(const CollectiveCall &call);

std::string typeName(TypeCode type);
std::string opName(OpCode op);

} // namespace mpilint
