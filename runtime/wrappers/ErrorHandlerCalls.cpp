// The calls that make, set and get error handlers, in which ours must not show.
#include "runtime/failures/ErrorHandlers.h"
#include "runtime/recorder/Job.h"
#include "runtime/wrappers/Wrap.h"

namespace mpilint::wrappers {
namespace {

template <class Invoked> MPI_Errhandler ourHandlerFor(const Invoked &) {
  return Invoked::template has<Role::Comm>  ? errorHandlers().forCommunicators
         : Invoked::template has<Role::Win> ? errorHandlers().forWindows
                                            : errorHandlers().forFiles;
}

template <class Invoked> int onCreate(const Invoked &invoked) {
  const auto handler = mutableHandlerFor(invoked.template get<Role::Other>());
  return invoked.template with<Role::Other>(handler).callNative();
}

template <class Invoked> int onSet(const Invoked &invoked) {
  if (!isFollowing())
    return invoked.callNative();
  const MPI_Errhandler handler =
      errorHandlers().substitute(invoked.template get<Role::Other>(), ourHandlerFor(invoked));
  const int result = invoked.template with<Role::Other>(handler).callNative();
  if constexpr (Invoked::template has<Role::Comm>)
    if (result == MPI_SUCCESS && invoked.template get<Role::Comm>() == MPI_COMM_WORLD)
      errorHandlers().programsOnWorld = invoked.template get<Role::Other>();
  return result;
}

template <class Invoked> int onGet(const Invoked &invoked) {
  const int result = invoked.callNative();
  if (result == MPI_SUCCESS && ErrorHandlers::exists())
    errorHandlers().disguise(*invoked.template get<Role::Result>(), ourHandlerFor(invoked));
  return result;
}

} // namespace
} // namespace mpilint::wrappers

MPILINT_DEFINE(onCreate, MPI_Comm_create_errhandler, Comm_create_errhandler, 2)
MPILINT_DEFINE(onSet, MPI_Comm_set_errhandler, Comm_set_errhandler, 2)
MPILINT_DEFINE(onSet, MPI_Win_set_errhandler, Win_set_errhandler, 2)
MPILINT_DEFINE(onSet, MPI_File_set_errhandler, File_set_errhandler, 2)
MPILINT_DEFINE(onGet, MPI_Comm_get_errhandler, Comm_get_errhandler, 2)
MPILINT_DEFINE(onGet, MPI_Win_get_errhandler, Win_get_errhandler, 2)
MPILINT_DEFINE(onGet, MPI_File_get_errhandler, File_get_errhandler, 2)

// MPICH still offers the names from MPI-1.
#ifndef OPEN_MPI
MPILINT_DEFINE(onCreate, MPI_Errhandler_create, Comm_create_errhandler, 2)
MPILINT_DEFINE(onSet, MPI_Errhandler_set, Comm_set_errhandler, 2)
MPILINT_DEFINE(onGet, MPI_Errhandler_get, Comm_get_errhandler, 2)
#endif
