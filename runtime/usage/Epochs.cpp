#include "runtime/usage/Epochs.h"

namespace mpilint::usage {

RequestRecord &Epochs::open(Communicator &window, EpochKind kind, int peer, int tag, PathId path) {
  const CurrentCall &current = thisThread().current;
  TrackedRequest &entry = requestTable().add(
      nullptr, RequestRecord{.communicator = window.id,
                             .startedAt = {current.returnAddress, path},
                             .peer = peer,
                             .tag = tag,
                             .position = -1,
                             .call = current.call,
                             .direction = kind == EpochKind::Lock       ? Direction::Lock
                                          : kind == EpochKind::Unfenced ? Direction::Other
                                                                        : Direction::Receive,
                             .state = RequestState::Active});
  const std::lock_guard lock(mutex_);
  open_.insert({{window.id, kind, peer}, &entry});
  window.accessEpochs += kind != EpochKind::Exposure ? 1 : 0;
  return *entry.record;
}

auto Epochs::find(const Communicator &window, EpochKind kind, int peer)
    -> std::pair<Open::iterator, Open::iterator> {
  return {open_.lower_bound({window.id, kind, peer}),
          open_.upper_bound({window.id, kind, peer == anyPeer ? INT32_MAX : peer})};
}

void Epochs::close(Communicator &window, EpochKind kind, int peer) {
  const std::lock_guard lock(mutex_);
  for (auto [entry, last] = find(window, kind, peer); entry != last; entry = open_.erase(entry)) {
    requestTable().drop(*entry->second);
    window.accessEpochs -= kind != EpochKind::Exposure ? 1 : 0;
  }
}

std::vector<int> Epochs::peersOf(const Communicator &window, EpochKind kind) {
  const std::lock_guard lock(mutex_);
  std::vector<int> peers;
  for (auto [entry, last] = find(window, kind, anyPeer); entry != last; ++entry)
    peers.push_back(entry->second->record->peer);
  return peers;
}

} // namespace mpilint::usage
