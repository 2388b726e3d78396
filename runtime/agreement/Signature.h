// Turns a call's arguments into the hashes that the members of a communicator compare.
#pragma once

#include "runtime/agreement/DataCall.h"
#include "runtime/agreement/Slots.h"
#include "runtime/base/Hash.h"

namespace mpilint::agreement {

class Signature {
public:
  Signature(Call called, const Members &members) : members_(members) {
    call.call = called;
    call.shape = mix(static_cast<std::uint64_t>(callInfo(called).base), 0);
  }

  CollectiveCall call;
  /// Set when this rank's types match any, which voids the comparison for all members.
  bool matchesAnyType = false;
  /// Whether amounts are compared pair by pair, at a cost that grows with the number of peers.
  bool isComparedInPairs = false;

  /// This rank's share of sums that are zero if all members match.
  Balance balance() const {
    // The first member stands against all the others.
    const std::uint64_t weight = members_.self() == 0 ? 1 - members_.size() : 1;
    return {weight * call.shape, call.amounts, weight * equalTypes_ + pairedTypes_};
  }

  ShownCall shown() const {
    return {call.path, call.shape, matchesAnyType ? std::nullopt : std::optional(equalTypes_)};
  }

  void requireEqual(std::uint64_t value) { call.shape = mix(call.shape, value); }

  /// As `requireEqual`, among the `size` members of a group in which this one has `position`.
  void requireEqualInGroup(std::uint64_t value, int position, int size) {
    call.amounts += mix(value, size) * (position == 0 ? 1 - size : 1);
  }
  /// A difference is tolerated by MPI, and earns only a warning.
  void preferEqual(bool value) { equalTypes_ += value ? mix(1, 1) : 0; }
  void recordSetting(std::int64_t value) { call.values[settings_++] = value; }

  void addRoot(int root) {
    call.root = root;
    if (!members_.isInter())
      requireEqual(root);
    else if (root == MPI_ROOT || root == MPI_PROC_NULL)
      call.root = root == MPI_ROOT ? CollectiveCall::rootHere : CollectiveCall::rootNearby;
  }

  /// An edge of a graph, which its other end should list too. Until it is used, that does no harm.
  void addEdge(int from, int to) {
    if (from != to)
      pairedTypes_ += from == members_.rank ? pairWeight(from, to) : -pairWeight(from, to);
  }

  template <Family TheFamily> void addData(const DataCall &data);

private:
  /// The peer must add the same amount as received, or as sent.
  void addSent(int peer, Amount amount) {
    addPaired(pairWeight(members_.self(), members_.peerBegin + peer), amount);
  }
  void addReceived(int peer, Amount amount) {
    addPaired(-pairWeight(members_.peerBegin + peer, members_.self()), amount);
  }

  static std::uint64_t pairWeight(int from, int to) { return mix(from, to) | 1; }

  void addPaired(std::uint64_t weight, Amount amount) {
    // An empty block counts too, since its two ends must still name each other and the same op.
    call.amounts += weight * ((amount.bytes << 9) + (std::uint64_t(call.op) << 1) + 1);
    pairedTypes_ += weight * amount.bytes * amount.fingerprint;
    matchesAnyType |= amount.bytes != 0 && amount.fingerprint == anyFingerprint;
  }

  void requireEqual(Amount amount, std::uint64_t detail) {
    call.shape = mix(call.shape + detail, amount.bytes);
    if (amount.bytes == 0)
      return;
    equalTypes_ += amount.fingerprint;
    matchesAnyType |= amount.fingerprint == anyFingerprint;
  }

  void record(const BufferArguments &side, TypeCode &type, int countAt, int bytesAt) {
    if (!side.used)
      return;
    type = side.hasTypes ? TypeCode::Derived : side.facts.code;
    call.values[countAt] = side.hasCounts ? CollectiveCall::perPeer : side.count;
    call.values[bytesAt] = side.count * side.facts.size;
  }

  template <Family TheFamily> void addReduction(const DataCall &data) {
    const BufferArguments &side = data.recv.used ? data.recv : data.send;
    Amount amount{side.count * side.facts.size, side.facts.fingerprint};
    if constexpr (TheFamily == Family::ReduceScatter) {
      amount.bytes = 0;
      for (int block = 0; block < members_.groupSize; ++block) {
        amount.bytes += side.countOf(block) * side.facts.size;
        // The groups of an intercommunicator share only the total.
        if (side.hasCounts && !members_.isInter())
          requireEqual(side.countOf(block));
      }
    }
    // Summing integers with doubles is never harmless, even at equal bytes.
    const bool isArithmetic = amount.bytes != 0 && call.op < OpCode::UserCommutative &&
                              side.facts.kind != TypeKind::Unlisted;
    const std::uint64_t element = side.facts.size << 8 | std::uint64_t(side.facts.kind);
    requireEqual(amount, (isArithmetic ? element << 8 : 0) | std::uint64_t(call.op));
  }

  const Members &members_;
  std::uint64_t equalTypes_ = 0;
  std::uint64_t pairedTypes_ = 0;
  unsigned settings_ = 0;
};

template <Family TheFamily> inline void Signature::addData(const DataCall &data) {
  using enum Family;
  record(data.send, call.sendType, CollectiveCall::SendCount, CollectiveCall::SendBytes);
  record(data.recv, call.recvType, CollectiveCall::RecvCount, CollectiveCall::RecvBytes);
  call.op = data.opFacts.code;
  call.inPlace = data.inPlace;
  if (isRooted(TheFamily))
    addRoot(data.root);
  else if (TheFamily != Scan && TheFamily != Exscan)
    preferEqual(data.inPlace);

  isComparedInPairs = reduces(TheFamily) ? isRooted(TheFamily) && members_.isInter()
                                         : TheFamily == Neighbor || data.send.hasCounts ||
                                               data.recv.hasCounts || members_.isInter();
  if (isComparedInPairs) {
    data.forEachSend<TheFamily>([&](int peer, Amount amount) { addSent(peer, amount); });
    data.forEachReceive<TheFamily>([&](int peer, Amount amount) { addReceived(peer, amount); });
  } else if constexpr (reduces(TheFamily)) {
    addReduction<TheFamily>(data);
  } else {
    // Every block is the same: this rank's two sides, and one of them against the other ranks'.
    const bool bySend = flowsFromRoot(TheFamily) ? data.isRoot : !data.recv.used;
    requireEqual((bySend ? data.send : data.recv).amountOf(0), 0);
    if (data.send.used && data.recv.used) {
      addSent(members_.rank, data.send.amountOf(0));
      addReceived(members_.rank, data.recv.amountOf(0));
    }
  }
}

} // namespace mpilint::agreement
