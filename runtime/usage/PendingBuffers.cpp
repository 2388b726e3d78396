#include "runtime/usage/PendingBuffers.h"

#include "runtime/library/Digest.h"
#include "runtime/reporting/RaiseIncident.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

namespace mpilint::usage {
namespace {

ByteRange hullOf(const Footprint &footprint) {
  return footprint.ranges().empty()
             ? ByteRange{}
             : ByteRange{footprint.ranges().front().begin, footprint.ranges().back().end};
}

bool isMapped(ByteRange range) {
  const std::int64_t begin = range.begin / getpagesize() * getpagesize();
  return msync(reinterpret_cast<void *>(begin), range.end - begin, MS_ASYNC) == 0;
}

/// The program may have freed a buffer whose message the library has sent, and survive that.
std::uint64_t digestIfMapped(const Footprint &data) {
  return !data.ranges().empty() &&
                 (isMapped(hullOf(data)) || std::ranges::all_of(data.ranges(), isMapped))
             ? digestOf(data).hash
             : 0;
}

} // namespace

auto PendingBuffers::Index::add(const Footprint &footprint, const Operation &operation)
    -> Entries::iterator {
  if (footprint.ranges().empty())
    return byFirstByte_.end();
  const ByteRange hull = hullOf(footprint);
  longest_ = std::max(byFirstByte_.empty() ? 0 : longest_, hull.end - hull.begin);
  return byFirstByte_.insert({hull.begin, {&footprint, &operation}});
}

void PendingBuffers::Index::remove(Entries::iterator entry) {
  if (entry != byFirstByte_.end())
    byFirstByte_.erase(entry);
}

auto PendingBuffers::Index::findOverlap(const Footprint &footprint) const -> const Operation * {
  const ByteRange hull = hullOf(footprint);
  for (auto entry = byFirstByte_.upper_bound(hull.begin - longest_);
       entry != byFirstByte_.end() && entry->first < hull.end; ++entry)
    if (entry->second.first->overlaps(footprint))
      return entry->second.second;
  return nullptr;
}

void PendingBuffers::warn(const Operation &pending, const std::string &text) {
  *conflict_ = pending.origin;
  const Site site = pending.origin.startedAt;
  warnJob({.kind = IncidentKind::BufferInUse,
           .text = fmt::format("rank {} {}", placement().rank, text),
           .cause = causeAt(site.returnAddress, pending.origin.call)});
}

void PendingBuffers::warnOfConflicts(const BufferAccess &access, Call call) {
  const auto warnOf = [&](const Operation *pending, const char *does, const char *pendingDoes) {
    if (pending != nullptr)
      warn(*pending, fmt::format("has {} {} memory that a pending {} still {}", callInfo(call).name,
                                 does, callInfo(pending->origin.call).name, pendingDoes));
  };
  warnOf(writers_.findOverlap(access.writes), "write to", "writes to");
  warnOf(readers_.findOverlap(access.writes), "write to", "reads");
  warnOf(writers_.findOverlap(access.reads), "read", "writes to");
}

void PendingBuffers::check(BufferAccess &access) {
  const Call call = thisThread().current.call;
  access.reads.normalize();
  const bool writesTwice = access.writes.normalize();
  if (writesTwice ||
      (callInfo(call).family == Family::Sendrecv && access.reads.overlaps(access.writes)))
    warnJob({.kind = IncidentKind::InvalidArgument,
             .text = fmt::format("in {} on rank {}, {}", callInfo(call).name, placement().rank,
                                 writesTwice ? "parts of the receive buffer overlap each other"
                                             : "the send and receive buffers overlap")});
  if (callInfo(call).mode == Mode::Persistent)
    return;
  const std::lock_guard lock(mutex_);
  warnOfConflicts(access, call);
}

void PendingBuffers::activate(Operation &operation) {
  operation.isActive = true;
  operation.digest = mayRead_ ? digestIfMapped(operation.access.reads) : 0;
  operation.reading = readers_.add(operation.access.reads, operation);
  operation.writing = writers_.add(operation.access.writes, operation);
}

void PendingBuffers::end(Operation &operation, bool verifies) {
  if (!std::exchange(operation.isActive, false))
    return;
  readers_.remove(operation.reading);
  writers_.remove(operation.writing);
  if (verifies && mayRead_ && digestIfMapped(operation.access.reads) != operation.digest)
    warn(operation, fmt::format("changed or freed the buffer of an {} before that was complete",
                                callInfo(operation.origin.call).name));
  // This may be the last reference to it.
  if (const auto entry = std::exchange(operation.atTarget, std::nullopt))
    byTarget_.erase(*entry);
}

void PendingBuffers::begin(BufferAccess access, PathId path, const MPI_Request *request,
                           std::optional<WindowTarget> target) {
  if (request == nullptr && !target)
    return;
  const CurrentCall &current = thisThread().current;
  const auto operation = std::make_shared<Operation>(
      Operation{std::move(access), {{current.returnAddress, path}, current.call}});
  const std::lock_guard lock(mutex_);
  if (request != nullptr)
    byRequest_.emplace(*request, operation);
  if (target)
    operation->atTarget = byTarget_.emplace(*target, operation);
  if (!operation->isPersistent())
    activate(*operation);
}

void PendingBuffers::start(MPI_Request before, MPI_Request after) {
  const std::lock_guard lock(mutex_);
  auto entry = byRequest_.extract(before);
  if (entry.empty())
    return;
  if (Operation &operation = *entry.mapped(); !operation.isActive) {
    warnOfConflicts(operation.access, operation.origin.call);
    activate(operation);
  }
  entry.key() = after;
  byRequest_.insert(std::move(entry));
}

/// MPI gives one handle to all requests that complete at once. The program may reuse the buffer of
/// any of them after it has completed the first, so all end together.
void PendingBuffers::finish(MPI_Request request, bool isFreed) {
  const std::lock_guard lock(mutex_);
  for (auto [entry, last] = byRequest_.equal_range(request); entry != last;) {
    end(*entry->second, !isFreed);
    entry = entry->second->isPersistent() && !isFreed ? std::next(entry) : byRequest_.erase(entry);
  }
}

void PendingBuffers::complete(MPI_Request request) { finish(request, false); }
void PendingBuffers::free(MPI_Request request) { finish(request, true); }

void PendingBuffers::synchronize(WindowTarget target) {
  const std::lock_guard lock(mutex_);
  const auto last =
      byTarget_.upper_bound({target.first, target.second == anyPeer ? INT32_MAX : target.second});
  for (auto entry = byTarget_.lower_bound(target); entry != last;)
    end(*(entry++)->second, true);
}

} // namespace mpilint::usage
