#include "runtime/library/MutedErrors.h"

#include "runtime/library/Members.h"

#include <algorithm>
#include <climits>
#include <numeric>

namespace mpilint::library {
namespace {

std::vector<int> countTo(int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

int sizeOf(MPI_Comm comm) {
  int size = 0;
  PMPI(Comm_size)(comm, &size);
  return size;
}

Members oneGroup(std::vector<int> worldRanks, int rank) {
  const int size = static_cast<int>(worldRanks.size());
  return {std::move(worldRanks), 0, size, rank, 0, size};
}

std::vector<int> translate(MPI_Comm comm, int (*getGroup)(MPI_Comm, MPI_Group *)) {
  MPI_Group group = MPI_GROUP_NULL;
  getGroup(comm, &group);
  std::vector<int> ranks = worldRanksOf(group);
  PMPI(Group_free)(&group);
  return ranks;
}

} // namespace

int rankIn(MPI_Comm comm) {
  int rank = 0;
  PMPI(Comm_rank)(comm, &rank);
  return rank;
}

std::vector<int> worldRanksOf(MPI_Group group) { return sampleGroup(group, INT_MAX).worldRanks; }

GroupSample sampleGroup(MPI_Group group, int most) {
  const MutedErrors muted;
  GroupSample sample;
  if (PMPI(Group_size)(group, &sample.size) != MPI_SUCCESS || sample.size == 0)
    return sample;
  PMPI(Group_rank)(group, &sample.rank);
  const int count = std::min(sample.size, most);
  std::vector<int> picked = countTo(count);
  for (int &rank : picked)
    rank = static_cast<int>(std::int64_t{rank} * (sample.size - 1) / std::max(count - 1, 1));
  sample.worldRanks.resize(count);
  MPI_Group world = MPI_GROUP_NULL;
  PMPI(Comm_group)(MPI_COMM_WORLD, &world);
  PMPI(Group_translate_ranks)(group, count, picked.data(), world, sample.worldRanks.data());
  PMPI(Group_free)(&world);
  return sample;
}

Members worldMembers() { return oneGroup(countTo(sizeOf(MPI_COMM_WORLD)), rankIn(MPI_COMM_WORLD)); }

Members selfMembers() { return oneGroup({rankIn(MPI_COMM_WORLD)}, 0); }

std::optional<Members> findMembers(MPI_Comm comm, bool withinWorld) {
  int isInter = 0;
  PMPI(Comm_test_inter)(comm, &isInter);
  if (withinWorld && !isInter && sizeOf(comm) > mostToTranslate) {
    std::vector<int> ranks(sizeOf(comm));
    const int mine = rankIn(MPI_COMM_WORLD);
    PMPI(Allgather)(&mine, 1, MPI_INT, ranks.data(), 1, MPI_INT, comm);
    return oneGroup(std::move(ranks), rankIn(comm));
  }

  std::vector<int> group = translate(comm, PMPI(Comm_group));
  // MPICH 5.0 leaves the surplus ranks of MPI_Cart_create in the new communicator's group.
  group.resize(sizeOf(comm));
  Members members = oneGroup(std::move(group), rankIn(comm));
  if (isInter) {
    const std::vector<int> remote = translate(comm, PMPI(Comm_remote_group));
    auto &all = members.worldRanks;
    const bool remoteFirst = remote.front() < all.front();
    members.peerCount = static_cast<int>(remote.size());
    members.groupBegin = remoteFirst ? members.peerCount : 0;
    members.peerBegin = remoteFirst ? 0 : members.groupSize;
    all.insert(remoteFirst ? all.begin() : all.end(), remote.begin(), remote.end());
  }
  if (std::ranges::count(members.worldRanks, MPI_UNDEFINED) != 0)
    return std::nullopt;
  return members;
}

std::optional<Neighbors> findNeighbors(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  PMPI(Topo_test)(comm, &topology);
  if (topology == MPI_CART) {
    int dimensions = 0;
    PMPI(Cartdim_get)(comm, &dimensions);
    std::vector<int> ranks(2 * std::size_t(dimensions));
    for (std::size_t i = 0; i < ranks.size(); i += 2)
      PMPI(Cart_shift)(comm, static_cast<int>(i / 2), 1, &ranks[i], &ranks[i + 1]);
    return Neighbors{ranks, ranks};
  }
  if (topology == MPI_GRAPH) {
    int degree = 0;
    PMPI(Graph_neighbors_count)(comm, rankIn(comm), &degree);
    std::vector<int> ranks(degree);
    if (degree != 0)
      PMPI(Graph_neighbors)(comm, rankIn(comm), degree, ranks.data());
    return Neighbors{ranks, ranks};
  }
  if (topology != MPI_DIST_GRAPH)
    return std::nullopt;
  int in = 0;
  int out = 0;
  int weighted = 0;
  PMPI(Dist_graph_neighbors_count)(comm, &in, &out, &weighted);
  Neighbors neighbors{std::vector<int>(in), std::vector<int>(out)};
  std::vector<int> weights(in + out + 1);
  PMPI(Dist_graph_neighbors)(comm, in, neighbors.sources.data(), weights.data(), out,
                             neighbors.destinations.data(), weights.data() + in);
  return neighbors;
}

} // namespace mpilint::library
