#include "runtime/agreement/Communicators.h"

#include "runtime/base/Hash.h"
#include "runtime/recorder/LiveHandles.h"

namespace mpilint::agreement {
namespace {

static_assert(sizeof(SlotArea) <= laneAreaOffset);

bool commitOwnSlots(void *begin, std::size_t bytes) {
  const int self = placement().localRank;
  return live().commitSlots(self, static_cast<std::byte *>(begin) - live().slotArea(self), bytes);
}

void addTo(Tally &tally, const Communicator &comm) {
  tally.balance += comm.balance;
  if (comm.matchesAnyType)
    tally.flags |= Tally::MatchesAnyType;
}

template <class Handle> int onCopy(Handle, int, void *, void *value, void *copy, int *isCopied) {
  *static_cast<void **>(copy) = value;
  *isCopied = 1;
  return MPI_SUCCESS;
}

} // namespace

Communicators::Communicators()
    : slots(*reinterpret_cast<SlotArea *>(live().slotArea(placement().localRank)), commitOwnSlots) {
  PMPI(Comm_create_keyval)(onCopy<MPI_Comm>, onDelete<HandleKind::Comm, MPI_Comm>, &commKey_,
                           nullptr);
  PMPI(Win_create_keyval)(onCopy<MPI_Win>, onDelete<HandleKind::Win, MPI_Win>, &windowKey_,
                          nullptr);
  const auto follow = [&](MPI_Comm comm, CommunicatorId id, Members members, const char *name) {
    auto *followed =
        new Communicator(id, std::make_shared<SharedMembers>(std::move(members)), slots);
    followed->recorded.setName(name);
    followComm(comm, followed, false);
  };
  follow(MPI_COMM_WORLD, worldId, worldMembers(), "MPI_COMM_WORLD");
  follow(MPI_COMM_SELF, privateId(), selfMembers(), "MPI_COMM_SELF");
}

template <HandleKind Kind, class Handle>
int Communicators::onDelete(Handle handle, int, void *, void *) {
  // Our wrapper forgets it later, since the program's callbacks may still make collectives on it.
  if (Communicator *found = isFollowing() ? get().find(Kind, handle) : nullptr;
      found != nullptr && !found->isBeingFreed)
    get().forget(Kind, handleBits(handle), found);
  return MPI_SUCCESS;
}

void Communicators::add(HandleKind kind, std::uintptr_t handle, Communicator *followed) {
  maps_[static_cast<std::size_t>(kind)].set(handle, followed);
  if (isChecking())
    LiveHandles::get().add(kind, handle, followed->recorded.madeAt().path);
  const std::scoped_lock lock(mutex_);
  live_.insert(followed);
}

void Communicators::followComm(MPI_Comm comm, Communicator *followed, bool isDuplicate) {
  if (!isDuplicate)
    PMPI(Comm_set_attr)(comm, commKey_, nullptr);
  add(HandleKind::Comm, handleBits(comm), followed);
}

void Communicators::followWindow(MPI_Win window, Communicator *followed) {
  PMPI(Win_set_attr)(window, windowKey_, nullptr);
  add(HandleKind::Win, handleBits(window), followed);
}

void Communicators::followFile(MPI_File file, Communicator *followed) {
  add(HandleKind::File, handleBits(file), followed);
}

void Communicators::forget(HandleKind kind, std::uintptr_t handle, Communicator *followed) {
  maps_[static_cast<std::size_t>(kind)].erase(handle, followed);
  LiveHandles::get().remove(kind, handle);
  const std::unique_ptr<Communicator> owned(followed);
  const std::scoped_lock lock(mutex_);
  live_.erase(followed);
  addTo(freed_, *followed);
}

Tally Communicators::tallyOfAll() {
  const std::scoped_lock lock(mutex_);
  Tally tally = freed_;
  for (const Communicator *comm : live_)
    addTo(tally, *comm);
  return tally;
}

CommunicatorId Communicators::privateId() {
  // No parent has the ID 0, so this is no child's.
  return mix(0, ++privateIds_, placement().rank);
}

} // namespace mpilint::agreement
