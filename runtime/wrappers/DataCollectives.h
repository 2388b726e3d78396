// The collectives that move data.
#pragma once

#include "runtime/agreement/DataCall.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {

template <Family TheFamily>
int runDataCollective(const Intercepted &intercepted, MPI_Comm comm, DataCall &data);

template <Role BufferRole, Role CountRole, Role CountsRole, Role TypeRole, Role TypesRole,
          class Invoked>
void readSide(const Invoked &invoked, BufferArguments &side) {
  invoked.template read<Role::Buffer>(side.buffer);
  invoked.template read<BufferRole>(side.buffer);
  invoked.template read<Role::Count>(side.count);
  invoked.template read<CountRole>(side.count);
  invoked.template read<Role::Type>(side.type);
  invoked.template read<TypeRole>(side.type);
  side.hasTypes = invoked.template read<TypesRole>(side.types);
  if constexpr (Invoked::template has<CountsRole>) {
    const auto *counts = invoked.template get<CountsRole>();
    side.counts = counts;
    side.hasCounts = true;
    side.hasLargeCounts = sizeof *counts != sizeof(int);
  }
}

template <class Invoked> int onDataCollective(const Invoked &invoked) {
  using enum Role;
  constexpr Family family = Invoked::info.family;
  // MPI_Reduce_scatter sends what all members together receive.
  constexpr Role sendCounts = family == Family::ReduceScatter ? RecvCounts : SendCounts;
  DataCall data;
  readSide<SendBuffer, SendCount, sendCounts, SendType, SendTypes>(invoked, data.send);
  readSide<RecvBuffer, RecvCount, RecvCounts, RecvType, RecvTypes>(invoked, data.recv);
  invoked.template read<Op>(data.op);
  invoked.template read<Root>(data.root);
  return runDataCollective<family>(Intercepted(invoked), invoked.template get<Comm>(), data);
}

} // namespace mpilint::wrappers
