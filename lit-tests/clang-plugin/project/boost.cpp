// The shipped model of Boost.MPI, on declarations that stand in for its headers.
// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check %s -- %mpi_includes | FileCheck %s --implicit-check-not=warning:
namespace boost {
namespace mpi {
struct communicator {
  communicator();
  int rank() const;
  void barrier() const;
};
template <class T> void broadcast(const communicator &, T &, int) {}
template <class T, class Op> void all_reduce(const communicator &, const T &, T &, Op) {}
} // namespace mpi
} // namespace boost

int main() {
  boost::mpi::communicator world;
  int mine = world.rank(), all = 0;
  if (world.rank() == 0)
    boost::mpi::all_reduce(world, mine, all, 0); // CHECK: :[[#@LINE]]:5: warning{{:}}
  if (world.rank() == 1)
    world.barrier(); // CHECK: :[[#@LINE]]:11: warning{{:}}
  boost::mpi::broadcast(world, mine, 0);
  if (mine)
    world.barrier();
}
