// Reads the arguments of a collective that moves data.
#pragma once

#include "runtime/agreement/CollectiveScope.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

/// Gives `visit.template operator()<TheFamily>()`, for a family that moves data.
template <Family Tried = Family::Bcast, class Visit> auto withFamily(Family family, Visit visit) {
  if constexpr (Tried != Family::Neighbor)
    if (family != Tried)
      return withFamily<Family(static_cast<int>(Tried) + 1)>(family, visit);
  return visit.template operator()<Tried>();
}

/// The call is still to be resolved.
DataCall readData(const Arguments &arguments, Communicator &comm);

class DataPairSearch final : public PairSearch {
public:
  DataPairSearch(const Arguments &arguments, Communicator &comm)
      : arguments_(arguments), comm_(comm) {}

  void run(CollectiveCall &call) const override;

private:
  Arguments arguments_;
  Communicator &comm_;
};

} // namespace mpilint::wrappers
