// The barrier in which a communicator's members add up their tallies. It needs no MPI.
//
// Each member writes a slot. On one node, every member reads every slot, so a round takes one
// transfer of a cache line. On several, only each node's leader reads them; the leaders then add up
// by recursive doubling, and each passes the total on to its node.
#pragma once

#include "runtime/agreement/Slots.h"

namespace mpilint::agreement {

/// Where a communicator's members are.
struct MemberPlaces {
  /// The areas of the members on this node, in rank order. The first member is the leader.
  std::vector<const SlotArea *> mates;
  std::size_t self = 0; ///< In `mates`.
  /// The world rank of each node's leader.
  std::vector<int> leaders;
  std::size_t node = 0; ///< In `leaders`.
};

enum class Wait : std::uint8_t {
  Added,  ///< The program did not ask for it, so it may be released.
  Needed, ///< The call itself cannot end before all members have come.
};

/// The slow parts of a round. A `false` says that the wait is released.
class RoundLink {
public:
  virtual bool keepWaiting() = 0;
  /// Either tally may be null.
  virtual bool exchange(int worldRank, std::uint64_t round, const Tally *out, Tally *in) = 0;

protected:
  ~RoundLink() = default;
};

class Rounds {
public:
  Rounds(CommunicatorId id, const MemberPlaces &places, SlotPool &pool)
      : id_(id), places_(places), pool_(pool) {}
  Rounds(const Rounds &) = delete;
  ~Rounds();

  /// Waits for all members, and turns this rank's tally into their total. Returns false if the wait
  /// was released. After that no `Added` wait is made again: other members may never come to it.
  bool meet(std::uint64_t number, Wait wait, Tally &total, RoundLink &link,
            const Payload *payload = nullptr);

  /// After a `Needed` round on one node, and until the next: what each mate brought.
  const Payload &payloadOf(std::size_t mate) const {
    return mate == places_.self ? ownPayload_ : peers_[mate]->rounds[lastSlot_].payload;
  }

  /// Shows a call that does not wait. Returns false if a mate is seen to have made another.
  bool start(std::uint64_t number, std::uint64_t shape);

  /// Without the barrier, the slots of `Added` rounds hold a member's last two calls.
  void show(std::uint64_t number, const ShownCall &call) {
    if (peers_.empty()) [[unlikely]]
      open();
    if (own_)
      own_->rounds[number % 2].show(number, call);
  }
  /// Visits that call of each mate that shows it now.
  void forEachShown(std::uint64_t number, const std::function<void(const ShownCall &)> &visit);

private:
  enum class Arrival : std::uint8_t { Here, Released, NoRoom, OtherCall };

  void open();
  const SlotBlock *peer(std::size_t mate);
  Arrival await(std::size_t mate, const Slot *(*pick)(const SlotBlock &, unsigned),
                std::uint64_t number, RoundLink &link);
  bool addMates(std::uint64_t number, Tally &total, RoundLink &link);
  bool addNodes(Tally &total, RoundLink &link) const;
  bool awaitVerdict(std::uint64_t number, Tally &total, RoundLink &link);

  const CommunicatorId id_;
  const MemberPlaces &places_;
  SlotPool &pool_;
  SlotBlock *own_ = nullptr;
  std::vector<const SlotBlock *> peers_; ///< Found on demand. Empty until the first call.
  /// A copy, since some processors hand a written line over to its reader and keep nothing.
  Payload ownPayload_{};
  std::uint64_t round_ = 0;
  std::array<std::uint8_t, 2> turn_{};
  std::uint8_t lastSlot_ = 0;
  bool released_ = false;
};

} // namespace mpilint::agreement
