// The shipped model of HDF5: only a file opened in parallel is collective.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -I%include %s \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <mpi.h>

typedef long hid_t;
hid_t H5Pcreate(hid_t kind);
int H5Pset_fapl_mpio(hid_t access, MPI_Comm comm, MPI_Info info);
hid_t H5Fcreate(const char *name, unsigned flags, hid_t creation, hid_t access);
hid_t H5Gcreate2(hid_t parent, const char *name, hid_t link, hid_t creation, hid_t access);
hid_t H5Gopen2(hid_t parent, const char *name, hid_t access);
hid_t H5Oopen_by_idx(hid_t parent, const char *name, int index, int order, long n, hid_t access);
int H5Dset_extent(hid_t data, const unsigned long *sizes);
int H5Fclose(hid_t file);

void parallelFile(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  hid_t access = H5Pcreate(1);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  hid_t file = H5Fcreate("all.h5", 2, 0, access);
  hid_t group = H5Gcreate2(file, "fields", 0, 0, 0);
  if (rank == 0)
    H5Gopen2(file, "fields", 0);
  if (rank == 0)
    H5Gcreate2(group, "header", 0, 0, 0); // expected-warning {{'H5Gcreate2'}}
  hid_t data = H5Oopen_by_idx(file, ".", 0, 0, 1, 0);
  unsigned long all[] = {100}, own[] = {100 + rank};
  H5Dset_extent(data, all);
  H5Dset_extent(data, own); // expected-warning {{'H5Dset_extent'}}
  H5Fclose(file);
}

void eitherFile(int each) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char name[] = {'a' + (each ? rank : 0), 0};
  hid_t access = H5Pcreate(1);
  if (!each)
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Fclose(H5Fcreate(name, 2, 0, access));
}

void serialFile(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    hid_t file = H5Fcreate("root.h5", 2, 0, H5Pcreate(1));
    H5Gcreate2(file, "header", 0, 0, 0);
    H5Fclose(file);
  }
}
