// A recorded collective call in words, for the headline of an incident and for reports.
#pragma once

#include "runtime/record/CollectiveCall.h"

#include <string>
#include <vector>

namespace mpilint::record {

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

/// Such as "3 s" or "12 min".
std::string durationText(std::uint32_t milliseconds);

} // namespace mpilint::record
