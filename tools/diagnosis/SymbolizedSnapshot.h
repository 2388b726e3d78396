// A snapshot with names: what every part of the diagnosis uses to speak of places and ranks.
#pragma once

#include "runtime/snapshot/Snapshot.h"
#include "tools/diagnosis/Origins.h"

#include <map>
#include <memory>
#include <mpilint/SiteTable.h>
#include <set>

namespace mpilint::diagnosis {

class Symbols;

/// Equal stacks are one object, so ranks can be grouped by a stack's address.
class SymbolizedSnapshot {
public:
  explicit SymbolizedSnapshot(const Snapshot &snapshot);
  ~SymbolizedSnapshot();

  const Snapshot &snapshot;

  /// Where the thread is: by its frame array, its unwound stack or its last call.
  const Stack &stackOf(const ThreadSnapshot &thread);
  /// As much of the stack as the record has for one of the thread's collectives, current or past.
  const Stack &stackOf(const ThreadSnapshot &thread, const HistoryEntry &entry);
  /// Either half of the site may be 0.
  const Stack &stackAt(const Site &site);
  /// The main frame of that, or an empty frame.
  StackFrame placeAt(const Site &site);

  /// A line of a routine in one of the site tables.
  StackFrame placeIn(const SiteTable &table, const SiteTable::Routine &routine, unsigned line);

  /// "MPI_COMM_WORLD", "'rows'", or "communicator 3f2a (MPI_Comm_split at grid.c:40)".
  std::string nameOf(CommunicatorId communicator);

  /// Of all the job's modules.
  const SiteTables &siteTables();

  /// What is missing for naming places, such as a program that has been rebuilt.
  std::vector<std::string> gaps() const;

private:
  const Stack &resolve(const std::vector<FrameWord> &frames, std::span<const Address> addresses,
                       bool atMpiCall);
  const Stack &presentStackOf(const ThreadSnapshot &thread);
  Stack symbolise(std::span<const Address> addresses);

  std::unique_ptr<Symbols> symbols_;
  Origins origins_;
  std::unique_ptr<SiteTables> tables_;
  std::map<const SiteTable *, std::string_view> moduleOfTable_;
  std::map<std::vector<std::uint64_t>, const Stack *> resolved_;
  std::set<Stack> stacks_;
  std::unordered_map<CommunicatorId, std::string> names_;
};

} // namespace mpilint::diagnosis
