// The shipped model of PnetCDF: the forms that end in _all are collective.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -I%include %s \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <mpi.h>

int ncmpi_create(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *file);
int ncmpi_def_dim(int file, const char *name, MPI_Offset length, int *dimension);
int ncmpi_put_var_int(int file, int variable, const int *data);
int ncmpi_put_var_int_all(int file, int variable, const int *data);
int ncmpi_put_att_int(int file, int variable, const char *name, int type, MPI_Offset n,
                      const int *values);
int ncmpi_close(int file);

void shared(void) {
  int rank, file, dimension;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  ncmpi_create(MPI_COMM_WORLD, "all.nc", 0, MPI_INFO_NULL, &file);
  ncmpi_def_dim(file, "x", 100, &dimension);
  ncmpi_def_dim(file, "y", 10 + rank, &dimension); // expected-warning {{'ncmpi_def_dim'}}
  ncmpi_put_att_int(file, -1, "axis", 4, 1, &dimension);
  ncmpi_put_att_int(file, -1, "writer", 4, 1, &rank); // expected-warning {{'ncmpi_put_att_int'}}
  if (rank == 0)
    ncmpi_put_var_int(file, 0, &rank);
  if (rank == 0)
    ncmpi_put_var_int_all(file, 0, &rank); // expected-warning {{'ncmpi_put_var_int_all'}}
  ncmpi_close(file);
}

void own(void) {
  int rank, file;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    ncmpi_create(MPI_COMM_SELF, "root.nc", 0, MPI_INFO_NULL, &file);
    ncmpi_put_var_int_all(file, 0, &rank);
    ncmpi_close(file);
  }
}
