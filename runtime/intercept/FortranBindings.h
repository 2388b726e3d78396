// Brings Fortran programs through the C wrappers.
#pragma once

namespace mpilint {

/// An MPI's Fortran libraries convert handles and sentinels such as MPI_IN_PLACE, then call the C
/// `PMPI_` functions, past any wrapper. This points those imports at our `MPI_` wrappers, which
/// serves `mpif.h`, `use mpi` and `use mpi_f08` alike. Other users of `PMPI_`, such as ROMIO, are
/// left alone. It runs when the runtime is loaded; call it again to catch libraries loaded since.
void rebindFortranLibraries();

} // namespace mpilint
