// HDF5's handles inside C++ classes. The prototypes stand in for hdf5.h.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
#include <mpi.h>

using hid_t = long;
extern "C" {
hid_t H5Pcreate(hid_t);
int H5Pset_fapl_mpio(hid_t, MPI_Comm, MPI_Info);
hid_t H5Fcreate(const char *, unsigned, hid_t, hid_t);
hid_t H5Gcreate2(hid_t, const char *, hid_t, hid_t, hid_t);
hid_t H5Screate_simple(int, const unsigned long *, const unsigned long *);
hid_t H5Dcreate2(hid_t, const char *, hid_t, hid_t, hid_t, hid_t, hid_t);
}

struct Access {
  Access() : id(H5Pcreate(0)) {}
  explicit Access(MPI_Comm comm) : Access() { H5Pset_fapl_mpio(id, comm, MPI_INFO_NULL); }
  hid_t id;
};

struct File {
  explicit File(const Access &access) : id(H5Fcreate("out.h5", 2, 0, access.id)) {}
  void addGroup() { H5Gcreate2(id, "meta", 0, 0, 0); }
  // CHECK: :[[#@LINE+1]]:37: warning: an argument of 'H5Gcreate2' differs
  void addGroup(const char *name) { H5Gcreate2(id, name, 0, 0, 0); }
  hid_t id;
};

void nameByRank() {
  int rank;
  char name[] = "part0";
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  name[4] += rank;
  File{Access(MPI_COMM_WORLD)}.addGroup(name);
}

int main() {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  File shared{Access(MPI_COMM_WORLD)};
  if (rank == 0) {
    File own{Access()};
    own.addGroup();
    shared.addGroup(); // CHECK: :[[#@LINE]]:12: warning{{:}} 'File::addGroup' reaches 'H5Gcreate2'
  }
  const unsigned long extent = 10 + rank;
  // CHECK: :[[#@LINE+1]]:3: warning: an argument of 'H5Dcreate2' differs
  H5Dcreate2(shared.id, "x", 0, H5Screate_simple(1, &extent, nullptr), 0, 0, 0);
}
