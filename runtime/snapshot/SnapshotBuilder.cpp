#include "runtime/snapshot/SnapshotBuilder.h"

#include "runtime/record/Image.h"
#include "runtime/snapshot/RankSet.h"
#include "runtime/snapshot/RecentPartings.h"

#include <bit>
#include <climits>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mpilint::snapshot {

namespace {

constexpr std::size_t mostGroupMembers = std::size_t{1} << 25;
constexpr unsigned mostTrailsAtPlace = 64;
constexpr std::size_t mostTrails = 16384;

Call checked(Call call) { return static_cast<std::size_t>(call) < callCount ? call : Call::Init; }

template <class Enum> Enum checked(Enum value, Enum last) { return value <= last ? value : last; }

} // namespace

void SnapshotBuilder::add(ByteView bytes, std::string_view source) {
  const auto header = load<NodeHeader>(bytes);
  if (bytes.size() < sizeof header || header.magic != magic) {
    snapshot_.gaps.push_back(fmt::format("{} is cut short, or is no record of mpi-lint.", source));
    return;
  }
  if (header.version != formatVersion) {
    snapshot_.gaps.push_back(fmt::format("{} has format version {}, but this mpi-lint reads {}.",
                                         source, header.version, formatVersion));
    return;
  }
  if (header.form == Form::Live)
    return add(packImage(bytes, Detail::Full), source);
  if (!acceptHeader(header, source))
    return;

  text_ = slice(bytes, sizeof header, header.textUsed);
  moduleOfText_.clear();
  ByteView rest = slice(bytes, sizeof header + header.textUsed);
  std::vector<Chunk> chunks;
  while (const auto chunk = takeChunk(rest)) {
    // A rank counts only once it is whole: half of one could look like a deadlock.
    if (chunk->kind == ChunkKind::Rank || chunk->kind == ChunkKind::End) {
      addRank(chunks, header.node);
      chunks.clear();
    }
    if (chunk->kind == ChunkKind::End)
      return;
    chunks.push_back(*chunk);
  }
  snapshot_.gaps.push_back(fmt::format("{} is cut short.", source));
}

bool SnapshotBuilder::acceptHeader(const NodeHeader &header, std::string_view source) {
  if (header.worldSize <= 0 || header.worldSize > largestJob || header.node < 0 ||
      header.node >= header.nodeCount || header.nodeCount > header.worldSize) {
    snapshot_.gaps.push_back(fmt::format("{} is damaged, or its job never started.", source));
    return false;
  }
  if (snapshot_.hosts.empty()) {
    snapshot_.job = header.job;
    snapshot_.startedAt = header.startedAt;
    snapshot_.worldSize = header.worldSize;
    snapshot_.nodeCount = header.nodeCount;
    snapshot_.program = header.program.view();
    snapshot_.library = header.library.view();
  } else if (header.job != snapshot_.job || header.worldSize != snapshot_.worldSize) {
    snapshot_.gaps.push_back(fmt::format("{} belongs to another job.", source));
    return false;
  }
  snapshot_.live |= header.form == Form::ImageOfLiveJob;
  snapshot_.terminatedBy = std::max(snapshot_.terminatedBy, header.terminatedBy);
  return snapshot_.hosts.emplace(header.node, header.host.view()).second;
}

std::string_view SnapshotBuilder::text(TextRef reference) const {
  return textOf(slice(text_, reference.offset, reference.size));
}

std::size_t SnapshotBuilder::indexOf(Module module) {
  const auto [entry, added] = moduleIndex_.try_emplace(std::move(module), snapshot_.modules.size());
  if (added)
    snapshot_.modules.push_back(entry->first);
  return entry->second;
}

Address SnapshotBuilder::translate(std::uint64_t address) {
  if (ScriptPlace::isOne(address)) {
    const ScriptPlace place = ScriptPlace::of(address);
    const auto [known, isNew] = moduleOfText_.try_emplace(std::bit_cast<std::uint64_t>(place.text));
    if (isNew)
      known->second = indexOf(scriptFunction(text(place.text)));
    return addressIn(known->second, place.line);
  }
  const auto module = std::ranges::lower_bound(loaded_, address, {}, &LoadedModule::end);
  if (address == 0 || module == loaded_.end() || address < module->bias)
    return 0;
  return addressIn(module->index, address - module->bias);
}

void SnapshotBuilder::addRank(std::span<const Chunk> chunks, int node) {
  if (chunks.empty() || chunks[0].kind != ChunkKind::Rank)
    return;
  const auto source = load<RankRecord>(chunks[0].bytes);
  if (!isRank(source.rank))
    return;
  RankSnapshot &rank = snapshot_.ranks.emplace_back();
  rank.rank = source.rank;
  rank.node = node;
  rank.process = source.process;
  rank.state = checked(source.state, RankState::Aborted);
  rank.threadMultiple = source.threadMultiple != 0;
  rank.full = source.full != 0;
  rank.exiting = source.exiting != 0;
  snapshot_.withoutBarrier |= source.withoutBarrier != 0;
  rank.uncounted = source.uncounted != 0 || rank.full;

  auto settings = settings_.find(text(source.settings));
  if (settings == settings_.end()) {
    const auto copy = std::make_shared<const std::string>(text(source.settings));
    settings = settings_.emplace(*copy, copy).first;
  }
  rank.settings = settings->second;

  if (source.incident.present != 0 && !checkName(source.incident.kind).empty())
    snapshot_.incidents.push_back(raisedBy(rank.rank, source.incident, true));

  // Chunks are reused, so those that others refer to can lie anywhere.
  loaded_.clear();
  for (const Chunk &chunk : chunks) {
    if (chunk.kind == ChunkKind::Modules)
      addModules(chunk.bytes);
    else if (chunk.kind == ChunkKind::Group)
      addGroup(chunk.bytes);
  }
  std::ranges::sort(loaded_, {}, &LoadedModule::end);
  for (const Chunk &chunk : chunks)
    addChunk(chunk, rank);
  std::ranges::sort(rank.progress, {}, &RankSnapshot::Progress::communicator);
  std::ranges::sort(rank.traffic, {}, &TrafficRecord::key);
  rank.traffic.shrink_to_fit();
  rank.requests.shrink_to_fit();
}

void SnapshotBuilder::addChunk(const Chunk &chunk, RankSnapshot &rank) {
  ThreadSnapshot *thread = rank.threads.empty() ? nullptr : &rank.threads.back();
  switch (chunk.kind) {
  case ChunkKind::Thread:
    return addThread(load<ThreadRecord>(chunk.bytes), rank);
  case ChunkKind::History:
    return thread != nullptr ? addHistory(chunk.bytes, *thread) : void();
  case ChunkKind::Frames:
    return thread != nullptr && !thread->ended ? addFrames(chunk.bytes, *thread) : void();
  case ChunkKind::Trail:
    if (thread != nullptr)
      thread->trail =
          keepTrail(chunk.bytes, XXH3_64bits_withSeed(thread->frames.data(),
                                                      thread->frames.size() * sizeof(FrameWord),
                                                      thread->current.number));
    return;
  case ChunkKind::Parting:
    return addParting(chunk.bytes, rank);
  case ChunkKind::Paths:
    return addPaths(slice(chunk.bytes, offsetof(RankPaths, log)));
  case ChunkKind::Callers:
    return addCallers(slice(chunk.bytes, offsetof(RankCallers, nodes)));
  case ChunkKind::CallerPartings:
    return forEachElement<UnwoundParting>(
        chunk.bytes, [&](const auto &parting) { rank.unwoundPartings.push_back(parting); });
  case ChunkKind::ScriptSample:
  case ChunkKind::ScriptException:
    return addScriptStack(chunk, rank);
  case ChunkKind::Communicator:
    return addCommunicator(load<CommunicatorRecord>(chunk.bytes), rank);
  case ChunkKind::Requests:
    return forEachElement<RequestRecord>(chunk.bytes,
                                         [&](const auto &request) { addRequest(request, rank); });
  case ChunkKind::Traffic:
    return forEachElement<TrafficRecord>(chunk.bytes, [&](TrafficRecord traffic) {
      traffic.sentAt = translate(traffic.sentAt);
      if (isRank(traffic.key.peer))
        rank.traffic.push_back(traffic);
    });
  case ChunkKind::MessageUses:
    return forEachElement<MessageUse>(chunk.bytes, [&](MessageUse use) {
      translate(use.site);
      use.call = checked(use.call);
      if (isRank(use.key.peer))
        rank.messageUses.push_back(use);
    });
  case ChunkKind::Handles:
    return forEachElement<HandlesRecord>(chunk.bytes, [&](HandlesRecord handles) {
      translate(handles.madeAt);
      handles.madeBy = checked(handles.madeBy);
      handles.kind = checked(handles.kind, HandleKind::Request);
      rank.handles.push_back(handles);
    });
  case ChunkKind::Conflict:
    rank.conflict = load<ConflictRecord>(chunk.bytes);
    rank.conflict->call = checked(rank.conflict->call);
    return translate(rank.conflict->startedAt);
  case ChunkKind::Frees:
    return forEachElement<FreeRecord>(chunk.bytes, [&](FreeRecord entry) {
      translate(entry.freedAt);
      translate(entry.madeAt);
      rank.frees.push_back(entry);
    });
  default:
    return;
  }
}

// These two have large variables, which must stay off the stack of a thread that reads brief
// images.
[[gnu::noinline]] void SnapshotBuilder::addFrames(ByteView bytes, ThreadSnapshot &thread) const {
  if (load<std::uint32_t>(bytes) != 0 || !sleeping_.empty())
    thread.frames = livePath(load<ThreadFrames>(bytes), sleeping_).frames;
}

[[gnu::noinline]] void SnapshotBuilder::addParting(ByteView bytes, RankSnapshot &rank) {
  const auto saved = load<SavedParting>(bytes);
  if (saved.number != 0)
    rank.partings.push_back(
        {saved.communicator, saved.number, saved.path, saved.rooted != 0,
         keepTrail(slice(bytes, offsetof(SavedParting, trail)), saved.path + saved.number)});
}

void SnapshotBuilder::addModules(ByteView bytes) {
  forEachElement<ModuleRecord>(bytes, [&](const ModuleRecord &module) {
    if (module.end == 0)
      return;
    const auto [known, isNew] =
        moduleOfText_.try_emplace(std::bit_cast<std::uint64_t>(module.path) ^ module.buildId);
    if (isNew)
      known->second = indexOf({std::string(text(module.path).substr(0, PATH_MAX)), module.buildId});
    loaded_.push_back({module.bias, module.end, known->second});
  });
}

void SnapshotBuilder::addThread(const ThreadRecord &source, RankSnapshot &rank) {
  ThreadSnapshot &thread = rank.threads.emplace_back();
  thread.index = source.index & INT16_MAX;
  thread.systemId = source.systemId;
  thread.ended = source.systemId == 0;
  thread.current = source.current;
  thread.current.call = checked(source.current.call);
  thread.current.phase = checked(source.current.phase, Phase::Added);
  thread.current.returnAddress = translate(source.current.returnAddress);
  thread.calls = source.calls;
  thread.need = checked(source.need, Need::Polling);
  thread.alone = source.alone != 0;
  thread.othersIdle = source.othersIdle != 0;
  thread.polls = source.polls;
  thread.stillMs = source.stillCalls == source.calls ? source.stillMs : 0;
  thread.label = source.label.view();
  thread.history = noHistory_;

  const bool current = source.stackCalls == source.calls;
  if (!current && thread.need == Need::Polling)
    thread.need = Need::Nothing;
  // After a call has returned, only a rank that went no further is still where it unwound.
  if (current &&
      (thread.inCall() || thread.need == Need::Polling || rank.state != RankState::Running))
    for (std::size_t i = 0; i < std::min<std::size_t>(source.stackDepth, stackCapacity); ++i)
      thread.unwound.push_back(translate(source.stack[i]));
  const std::size_t sleeping = std::min<std::size_t>(source.sleepingCount, source.sleeping.size());
  sleeping_.assign(source.sleeping.data(),
                   source.sleeping.data() + (thread.unwound.empty() ? 0 : sleeping));
}

void SnapshotBuilder::addHistory(ByteView bytes, ThreadSnapshot &thread) {
  History history;
  history.reserve(historyCapacity);
  forEachElement<HistoryEntry>(
      slice(bytes, 0, historyCapacityWithoutBarrier * sizeof(HistoryEntry)),
      [&](HistoryEntry entry) {
        // The padding goes too, so that equal histories have equal bytes.
        auto *raw = reinterpret_cast<unsigned char *>(&entry.call);
        constexpr std::size_t flag = offsetof(CollectiveCall, inPlace);
        raw[flag] = raw[flag] != 0 ? 1 : 0;
        std::fill(raw + flag + 1, raw + sizeof(CollectiveCall), 0);
        entry.call.call = checked(entry.call.call);
        entry.returnAddress = translate(entry.returnAddress);
        if (entry.call.number != 0)
          history.push_back(entry);
      });
  auto &known = histories_[XXH3_64bits(history.data(), history.size() * sizeof(HistoryEntry))];
  if (!known)
    known = std::make_shared<const History>(history);
  thread.history = known;
}

void SnapshotBuilder::addGroup(ByteView bytes) {
  const auto group = load<GroupRecord>(bytes);
  if (group.hash == 0 || groups_.contains(group.hash) || groupMembers_ > mostGroupMembers)
    return;
  std::vector<int> members;
  forEachElement<RankRun>(
      slice(bytes, sizeof group, group.runCount * sizeof(RankRun)), [&](const RankRun &run) {
        for (std::int64_t i = 0; i < run.count && std::ssize(members) < snapshot_.worldSize; ++i) {
          const std::int64_t member = run.first + i * run.stride;
          if (member < 0 || member >= snapshot_.worldSize)
            return;
          members.push_back(static_cast<int>(member));
        }
      });
  groupMembers_ += members.size();
  groups_.emplace(group.hash, std::make_shared<const std::vector<int>>(std::move(members)));
}

void SnapshotBuilder::addCommunicator(const CommunicatorRecord &source, RankSnapshot &rank) {
  const auto group = groups_.find(source.group);
  const auto remote = groups_.find(source.remoteGroup);
  if (source.id == 0 || group == groups_.end() ||
      (source.remoteGroup != 0 && remote == groups_.end()))
    return;
  rank.progress.push_back({source.id, source.started});
  const auto [entry, isNew] = snapshot_.communicators.try_emplace(source.id);
  CommunicatorSnapshot &communicator = entry->second;
  if (communicator.name.empty())
    communicator.name = source.name.view();
  if (!isNew)
    return;
  communicator.madeBy = checked(source.madeBy);
  communicator.madeAt = source.madeAt;
  translate(communicator.madeAt);
  communicator.members = group->second;
  communicator.remoteMembers = remote == groups_.end() ? noMembers_ : remote->second;
}

void SnapshotBuilder::addRequest(RequestRecord request, RankSnapshot &rank) {
  request.call = checked(request.call);
  request.state = checked(request.state, RequestState::Failed);
  request.direction = checked(request.direction, Direction::Lock);
  if (!isRank(request.peer))
    request.peer = anyPeer;
  translate(request.startedAt);
  rank.requests.push_back(request);
}

void SnapshotBuilder::addPaths(ByteView bytes) {
  struct Entry {
    PathId id;
    std::uint64_t returnAddress;
    std::uint64_t depth;
  };
  while (bytes.size() >= sizeof(Entry)) {
    const auto entry = load<Entry>(bytes);
    const ByteView words = slice(bytes, sizeof entry, entry.depth * sizeof(FrameWord));
    RawPath &path = snapshot_.paths[entry.id];
    if (path.frames.empty())
      forEachElement<FrameWord>(words, [&](FrameWord word) { path.frames.push_back(word); });
    if (path.returnAddress == 0)
      path.returnAddress = translate(entry.returnAddress);
    bytes = bytes.subspan(sizeof entry + words.size());
  }
}

void SnapshotBuilder::addCallers(ByteView nodes) {
  forEachElement<CallerNode>(nodes, [&](const CallerNode &node) {
    if (node.endsPath != 0 && snapshot_.paths[node.value].callers.empty())
      for (const std::uint64_t address : callersOf(node, nodes))
        snapshot_.paths[node.value].callers.push_back(translate(address));
  });
}

/// Its chunk is made after its thread's.
[[gnu::noinline]] void SnapshotBuilder::addScriptStack(const Chunk &chunk, RankSnapshot &rank) {
  const auto source = load<ScriptStack>(chunk.bytes);
  const auto thread = std::ranges::find(rank.threads, source.thread, &ThreadSnapshot::index);
  if (thread == rank.threads.end())
    return;
  std::vector<Address> stack;
  for (std::size_t i = 0; i < std::min<std::size_t>(source.depth, stackCapacity); ++i)
    stack.push_back(translate(source.stack[i]));
  if (chunk.kind == ChunkKind::ScriptException) {
    thread->exception = source.exception.view();
    thread->traceback = std::move(stack);
  } else if (source.calls == thread->calls && !thread->inCall() && thread->unwound.empty() &&
             rank.state == RankState::Running) {
    thread->unwound = std::move(stack);
  }
}

[[gnu::noinline]] std::shared_ptr<const Trail> SnapshotBuilder::keepTrail(ByteView bytes,
                                                                          std::uint64_t place) {
  if (bytes.empty() || ++trailsAtPlace_[place] > mostTrailsAtPlace || ++trailCount_ > mostTrails)
    return nullptr;
  return std::make_shared<const Trail>(load<Trail>(bytes));
}

Snapshot SnapshotBuilder::finish() && {
  auto &ranks = snapshot_.ranks;
  if (!std::ranges::is_sorted(ranks, {}, &RankSnapshot::rank))
    std::ranges::sort(ranks, {}, &RankSnapshot::rank);
  ranks.erase(std::ranges::unique(ranks, {}, &RankSnapshot::rank).begin(), ranks.end());

  // A crash is the cause of whatever the other ranks noticed.
  std::ranges::sort(snapshot_.incidents, {}, [](const RaisedIncident &raised) {
    const IncidentKind kind = raised.incident.kind;
    return std::tuple(kind != IncidentKind::Signal && kind != IncidentKind::UncaughtException &&
                          kind != IncidentKind::Sanitizer,
                      kind == IncidentKind::Killed, raised.rank);
  });

  if (snapshot_.withoutBarrier)
    addRecentPartings(snapshot_);

  RankSet missing;
  RankSet full;
  for (int rank = 0; rank < snapshot_.worldSize; ++rank) {
    if (const RankSnapshot *found = snapshot_.rank(rank); found == nullptr)
      missing.add(rank);
    else if (found->full)
      full.add(rank);
  }
  if (!missing.empty())
    snapshot_.gaps.push_back(fmt::format("Nothing is known of {}: the record has {} of {} nodes.",
                                         missing.text(), snapshot_.hosts.size(),
                                         snapshot_.nodeCount));
  if (!full.empty())
    snapshot_.gaps.push_back(fmt::format("The record of {} ran out of room.", full.text()));
  return std::move(snapshot_);
}

} // namespace mpilint::snapshot
