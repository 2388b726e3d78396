// The arguments of a collective that moves data, in one form for all of its variants.
#pragma once

#include "runtime/library/Datatypes.h"
#include "runtime/library/Members.h"

#include <algorithm>

namespace mpilint::agreement {

/// A quantity of data, as far as ranks must agree on it.
struct Amount {
  std::int64_t bytes = 0;
  Fingerprint fingerprint = anyFingerprint;
};

/// What a rank sends, or what it receives.
struct BufferArguments {
  const void *buffer = nullptr;
  std::int64_t count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const void *counts = nullptr; ///< If `hasCounts`.
  const void *displacements = nullptr;
  const MPI_Datatype *types = nullptr; ///< If `hasTypes`.
  bool hasCounts = false;
  bool hasLargeCounts = false;
  bool hasLargeDisplacements = false;
  bool hasTypes = false;

  /// If false, MPI ignores this side here, so it may hold garbage and must not be read.
  bool used = false;
  int blocks = 0; ///< Entries of `counts`; else how many times `count` the buffer holds at least.
  TypeFacts facts;

  std::int64_t countOf(int block) const {
    if (!hasCounts)
      return count;
    return hasLargeCounts ? static_cast<const MPI_Count *>(counts)[block]
                          : static_cast<const int *>(counts)[block];
  }
  TypeFacts factsOf(int block) const { return hasTypes ? typeFacts(types[block]) : facts; }
  Amount amountOf(int block) const {
    const std::int64_t elements = countOf(block);
    if (elements == 0)
      return {};
    const TypeFacts type = factsOf(block);
    return {elements * type.size, type.fingerprint};
  }
};

struct DataCall {
  BufferArguments send;
  BufferArguments recv;
  MPI_Op op = MPI_OP_NULL;
  int root = 0;
  const Members *members = nullptr;
  const Neighbors *neighbors = nullptr; ///< For the family `Neighbor`, given a topology.

  bool isRoot = false;
  bool inPlace = false; ///< And allowed to be.
  OpFacts opFacts{};

  /// Fills in what follows from the arguments, and reads only those that count on this rank.
  template <Family TheFamily> void resolve();

  /// Calls `visit(peer's rank, Amount)` for each block that this rank sends, or receives.
  template <Family TheFamily, class Visit> void forEachSend(Visit visit) const;
  template <Family TheFamily, class Visit> void forEachReceive(Visit visit) const;

private:
  template <class Visit> void forEachPeer(const BufferArguments &side, Visit visit) const {
    for (int peer = 0; peer < members->peerCount; ++peer)
      visit(peer, side.amountOf(peer));
  }
  template <class Visit>
  static void forEachNeighbor(const std::vector<int> &ranks, const BufferArguments &side,
                              Visit visit) {
    for (int block = 0; const int peer : ranks) {
      if (peer != MPI_PROC_NULL)
        visit(peer, side.amountOf(block));
      ++block;
    }
  }
};

constexpr bool flowsToRoot(Family family) {
  return family == Family::Gather || family == Family::Reduce;
}
constexpr bool flowsFromRoot(Family family) {
  return family == Family::Bcast || family == Family::Scatter;
}
constexpr bool isRooted(Family family) { return flowsToRoot(family) || flowsFromRoot(family); }

template <Family TheFamily> inline void DataCall::resolve() {
  using enum Family;
  const bool inter = members->isInter();
  if constexpr (isRooted(TheFamily)) {
    BufferArguments &own = flowsToRoot(TheFamily) ? send : recv;
    BufferArguments &all = flowsToRoot(TheFamily) ? recv : send;
    isRoot = root == (inter ? MPI_ROOT : members->rank);
    inPlace = TheFamily != Bcast && isRoot && !inter && own.buffer == MPI_IN_PLACE;
    own.used = inter ? root >= 0 : !(isRoot && (inPlace || TheFamily == Bcast));
    own.blocks = 1;
    all.used = isRoot;
    all.blocks = TheFamily == Bcast || TheFamily == Reduce ? 1 : members->peerCount;
  } else if constexpr (TheFamily == Neighbor) {
    const auto take = [](BufferArguments &side, const std::vector<int> &ranks) {
      side.used = std::ranges::any_of(ranks, [](int rank) { return rank != MPI_PROC_NULL; });
      side.blocks = side.hasCounts ? static_cast<int>(ranks.size()) : 1;
    };
    if (neighbors) {
      take(send, neighbors->destinations);
      take(recv, neighbors->sources);
    }
  } else {
    inPlace = !inter && send.buffer == MPI_IN_PLACE;
    send.used = !inPlace;
    recv.used = true;
    send.blocks = recv.blocks = 1;
    if constexpr (TheFamily == Allgather || TheFamily == Alltoall)
      recv.blocks = members->peerCount;
    if constexpr (TheFamily == Alltoall)
      send.blocks = members->peerCount;
    if constexpr (TheFamily == ReduceScatter) {
      send.blocks = members->groupSize;
      recv.blocks = inPlace || recv.hasCounts ? members->groupSize : 1;
    }
    if constexpr (TheFamily == Exscan)
      recv.blocks = inPlace || members->rank != 0 ? 1 : 0;
  }

  if (send.used && !send.hasTypes)
    send.facts = typeFacts(send.type);
  if (recv.used && !recv.hasTypes)
    recv.facts = typeFacts(recv.type);
  if (reduces(TheFamily) && (send.used || recv.used))
    opFacts = library::opFacts(op);
}

template <Family TheFamily, class Visit> void DataCall::forEachSend(Visit visit) const {
  if constexpr (TheFamily == Family::Neighbor) {
    if (send.used)
      forEachNeighbor(neighbors->destinations, send, visit);
  } else if constexpr (flowsToRoot(TheFamily)) {
    if (send.used || inPlace)
      visit(root, inPlace ? recv.amountOf(root) : send.amountOf(0));
  } else if (send.used) {
    forEachPeer(send, visit);
  } else if (inPlace) {
    for (int peer = 0; peer < members->peerCount; ++peer)
      visit(peer, recv.amountOf(TheFamily == Family::Allgather ? members->rank : peer));
  }
}

template <Family TheFamily, class Visit> void DataCall::forEachReceive(Visit visit) const {
  if constexpr (TheFamily == Family::Neighbor) {
    if (recv.used)
      forEachNeighbor(neighbors->sources, recv, visit);
  } else if constexpr (flowsFromRoot(TheFamily)) {
    if (recv.used)
      visit(root, recv.amountOf(0));
    else if (isRoot && !members->isInter())
      visit(root, send.amountOf(root));
  } else if (recv.used) {
    forEachPeer(recv, visit);
  }
}

} // namespace mpilint::agreement
