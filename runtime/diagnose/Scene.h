// A snapshot with names: what every part of the diagnosis uses to speak of places and ranks.
#pragma once

#include "runtime/diagnose/Report.h"
#include "runtime/diagnose/Snapshot.h"

#include <map>
#include <memory>

namespace mpilint {

class Symbols;

class Scene {
public:
  explicit Scene(const Snapshot &snapshot);
  ~Scene();

  const Snapshot &snapshot;

  /// Where the thread is: by its frame array, its unwound stack or its last call. Equal stacks are
  /// one object, so ranks can be grouped by its address.
  const Stack &stackOf(const ThreadSnapshot &thread);
  /// As much of the stack as the record has for one of the thread's collectives, current or past.
  const Stack &stackOf(const ThreadSnapshot &thread, const record::HistoryEntry &entry);
  /// The call that returns to this address, with the functions that it was inlined into.
  const Stack &stackAt(Address returnAddress);
  /// The innermost frame of that, or an empty frame.
  StackFrame placeAt(Address returnAddress);

  /// "MPI_COMM_WORLD", "'rows'", or "the communicator from MPI_Comm_split at grid.c:40".
  std::string nameOf(CommunicatorId communicator);

  /// What these ranks' threads are doing now, grouped; the smallest groups first.
  std::vector<Party> partiesOf(const RankSet &ranks);

  /// What is missing for naming places, such as a program that has been rebuilt.
  std::vector<std::string> gaps() const;

private:
  std::unique_ptr<Symbols> symbols_;
  std::map<std::vector<Address>, const Stack *> unwound_;
  std::map<Stack, bool> stacks_;
};

} // namespace mpilint
