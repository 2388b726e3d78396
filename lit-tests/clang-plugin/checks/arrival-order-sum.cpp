// REQUIRES: plugin
// RUN: %exits 1 mpi-lint check --checks arrival-order-sum %s -- %mpi_includes \
// RUN:   | FileCheck %s --implicit-check-not='{{: warning:}}'
#include <mpi.h>
#include <vector>

double anySource(int peers) {
  double total = 0;
  for (int i = 0; i < peers; ++i) {
    double part = 0;
    MPI_Recv(&part, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    // CHECK: :[[@LINE+2]]:5: warning: floating-point sum follows the order in which messages arrive
    // CHECK: :[[@LINE-2]]:5: note: 'MPI_Recv' takes whichever message comes first here
    total = total + part;
  }
  return total;
}

struct Halo {
  std::vector<std::vector<double>> inbox;
  std::vector<std::vector<int>> nodes;
  std::vector<double> force;
  std::vector<MPI_Request> requests;

  void unpack(int peer) {
    for (unsigned k = 0; k < nodes[peer].size(); ++k)
      // CHECK: :[[@LINE+1]]:7: warning: floating-point sum
      force[nodes[peer][k]] += inbox[peer][k];
  }
};

void assemble(Halo &halo, int peers) {
  for (int done = 0; done < peers; ++done) {
    int which = 0;
    MPI_Waitany(peers, halo.requests.data(), &which, MPI_STATUS_IGNORE);
    halo.unpack(which);
  }
}

double polled(MPI_Request *requests, const double *parts, int peers) {
  double total = 0;
  for (int done = 0; done < peers; ++done) {
    int which = 0;
    for (int flag = 0; !flag;)
      MPI_Testany(peers, requests, &which, &flag, MPI_STATUS_IGNORE);
    // CHECK: :[[@LINE+1]]:5: warning: floating-point sum
    total += parts[which];
  }
  return total;
}

double inFixedOrder(double *byRank, int peers) {
  double total = 0;
  double waited = 0;
  long messages = 0;
  for (int i = 0; i < peers; ++i) {
    double pair[2];
    double own = 0;
    MPI_Status status;
    const double start = MPI_Wtime();
    MPI_Recv(pair, 2, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    waited += MPI_Wtime() - start;
    messages += status.MPI_TAG;
    own += pair[0] + pair[1];
    const int sender = status.MPI_SOURCE;
    byRank[sender] += own;
  }
  for (int i = 0; i < peers; ++i) {
    double part = 0;
    MPI_Recv(&part, 1, MPI_DOUBLE, i, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    total += part + byRank[i];
  }
  return total + waited + static_cast<double>(messages);
}
