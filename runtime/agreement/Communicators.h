// The communicators, windows and files that the runtime follows, by handle.
#pragma once

#include "runtime/agreement/Communicator.h"
#include "runtime/base/HandleMap.h"

#include <set>

namespace mpilint::agreement {

/// A communicator or window carries an attribute of ours. So it is forgotten even if it is freed
/// by a call that we do not see, before MPI can give its handle to another.
class Communicators : public Part<Communicators> {
public:
  /// Follows the world and MPI_COMM_SELF.
  Communicators();

  /// Null for one that is not followed.
  template <class Handle> Communicator *find(HandleKind kind, Handle handle) const {
    return maps_[static_cast<std::size_t>(kind)].find(handle);
  }

  /// `isDuplicate` says that it has its parent's attributes, and may not be usable yet.
  void followComm(MPI_Comm comm, Communicator *followed, bool isDuplicate);
  void followWindow(MPI_Win window, Communicator *followed);
  void followFile(MPI_File file, Communicator *followed);
  void forget(HandleKind kind, std::uintptr_t handle, Communicator *followed);

  /// What this rank's communicators, live and freed, have added up.
  Tally tallyOfAll();

  /// An ID that no other rank will come up with.
  CommunicatorId privateId();

  SlotPool slots;

private:
  template <HandleKind Kind, class Handle> static int onDelete(Handle handle, int, void *, void *);
  void add(HandleKind kind, std::uintptr_t handle, Communicator *followed);

  std::array<HandleMap<Communicator, 11>, 3> maps_;
  int commKey_ = MPI_KEYVAL_INVALID;
  int windowKey_ = MPI_KEYVAL_INVALID;
  std::atomic<std::uint64_t> privateIds_ = 0;
  std::mutex mutex_;
  std::set<const Communicator *> live_;
  Tally freed_;
};

inline Communicators &communicators() { return Communicators::get(); }

inline Communicator *findCommunicator(MPI_Comm comm) {
  return communicators().find(HandleKind::Comm, comm);
}

} // namespace mpilint::agreement
