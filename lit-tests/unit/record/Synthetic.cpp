#include "lit-tests/unit/record/Synthetic.h"

#include <filesystem>
#include <fmt/format.h>
#include <link.h>

namespace mpilint {

using namespace record;

namespace {

constexpr int rowLength = 50;
constexpr int steps = 120;
constexpr std::uint64_t moduleSize = 1 << 30;

/// Stands for an MPI function: the places in the record are those of calls in this program.
[[gnu::noinline]] std::uint64_t here(const char *distinct) {
  // Keeps the compiler from merging the callers.
  asm volatile("" : : "r"(distinct));
  std::uint64_t bias = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *info, std::size_t, void *out) {
        *static_cast<std::uint64_t *>(out) = info->dlpi_addr;
        return 1;
      },
      &bias);
  return reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) - bias;
}

[[gnu::noinline]] std::uint64_t exchangeHalo() { return here(__func__) + 1; }
[[gnu::noinline]] std::uint64_t rowSum() { return here(__func__) + 1; }
[[gnu::noinline]] std::uint64_t endStep() { return here(__func__) + 1; }
[[gnu::noinline]] std::uint64_t runSteps() { return here(__func__) + 1; }

void append(Image &image, ByteView bytes) {
  image.resize(image.size() + bytes.size());
  std::ranges::copy(bytes, image.end() - std::ssize(bytes));
}

class RankWriter {
public:
  RankWriter(const SyntheticJob &job, int rank, Image &image)
      : job_(job), rank_(rank), row_(rank / rowLength), image_(image) {}

  void write(TextRef program, TextRef settings) {
    RankRecord record;
    record.rank = rank_;
    record.settings = settings;
    put(ChunkKind::Rank, record);
    // As many libraries as an MPI brings with it.
    std::array<ModuleRecord, 64> modules;
    for (std::size_t i = 0; i < modules.size(); ++i)
      modules[i] = {bias() + i * moduleSize, bias() + (i + 1) * moduleSize, program};
    put(ChunkKind::Modules, modules);
    writeThread();
    const int rowStart = row_ * rowLength;
    writeCommunicator(worldId, {0, 1, job_.ranks}, steps + (inStuckRow() ? 0 : 1));
    writeCommunicator(rowId(), {rowStart, 1, std::min(rowLength, job_.ranks - rowStart)},
                      steps + (isCulprit() ? 0 : 1));
    writeMessages();
  }

private:
  template <class T> void put(ChunkKind kind, const T &value) {
    const ChunkHeader header{kind, static_cast<std::uint32_t>(roundUp(sizeof value, 8))};
    append(image_, bytesOf(header));
    append(image_, bytesOf(value));
    image_.resize(image_.size() + header.size - sizeof value);
  }

  std::uint64_t bias() const { return (std::uint64_t{1} << 46) + rank_ * std::uint64_t{4096}; }
  CommunicatorId rowId() const { return 1000 + row_; }
  bool isCulprit() const { return rank_ == job_.culprit(); }
  bool inStuckRow() const { return row_ == job_.culprit() / rowLength; }

  void writeThread() {
    static const std::uint64_t places[] = {exchangeHalo(), rowSum(), endStep(), runSteps()};
    const int made = 2 * steps + (isCulprit() ? 0 : inStuckRow() ? 1 : 2);
    std::array<HistoryEntry, historyCapacity - 1> history;
    for (int i = 0; i < std::ssize(history); ++i) {
      const int call = made - static_cast<int>(history.size()) + i;
      CollectiveCall &entry = history[i].call;
      const bool onRow = call % 2 == 0;
      entry.communicator = onRow ? rowId() : worldId;
      entry.number = call / 2 + 1;
      entry.call = onRow ? Call::Allreduce : Call::Barrier;
      entry.shape = entry.path = onRow ? 1 : 2;
      entry.values = {1, 1, 8, 8};
      entry.sendType = onRow ? TypeCode::Derived : TypeCode::None;
      entry.op = onRow ? OpCode::UserCommutative : OpCode::None;
      history[i].returnAddress = bias() + places[onRow ? 1 : 2];
    }
    const auto &[last, address] = history.back();
    ThreadRecord thread;
    thread.systemId = 1;
    thread.current =
        isCulprit() ? CurrentCall{bias() + places[0], 0, 0, Call::Waitall, Phase::Native}
                    : CurrentCall{address, last.communicator, last.number, last.call, Phase::Added};
    thread.need = isCulprit() ? Need::AllRequests : Need::Members;
    thread.stillMs = 61000;
    thread.label.assign(fmt::format("step {}", steps));
    thread.stack = {thread.current.returnAddress, bias() + places[3]};
    thread.stackDepth = 2;
    put(ChunkKind::Thread, thread);
    put(ChunkKind::History, history);
  }

  void writeCommunicator(CommunicatorId id, RankRun members, std::uint64_t started) {
    struct {
      GroupRecord group;
      RankRun run;
    } const group{{id, 1}, members};
    put(ChunkKind::Group, group);
    CommunicatorRecord record;
    record.id = record.group = id;
    record.started = started;
    record.name.assign(fmt::format("row {}", row_));
    put(ChunkKind::Communicator, record);
  }

  void writeMessages() {
    static const std::uint64_t place = exchangeHalo();
    const int culprit = job_.culprit();
    const int sender = (culprit + 1) % job_.ranks;
    for (int distance = -13; distance <= 13; ++distance) {
      const int peer = (rank_ + distance + 13 * job_.ranks) % job_.ranks;
      const std::uint32_t lost = rank_ == sender && peer == culprit ? 1 : 0;
      const std::uint32_t awaited = rank_ == culprit && peer == sender ? 1 : 0;
      if (distance != 0)
        put(ChunkKind::Traffic, TrafficRecord{{peer, 7, worldId}, steps - lost, steps - awaited});
    }
    if (rank_ == sender)
      put(ChunkKind::Traffic, TrafficRecord{{culprit, 8, worldId}, 1, 0, bias() + place});
    if (isCulprit())
      put(ChunkKind::Requests, RequestRecord{worldId,
                                             {bias() + place},
                                             128,
                                             sender,
                                             7,
                                             8,
                                             0,
                                             1,
                                             Call::Irecv,
                                             Direction::Receive,
                                             RequestState::Active});
  }

  const SyntheticJob &job_;
  int rank_;
  int row_;
  Image &image_;
};

} // namespace

Image SyntheticJob::image(int node) const {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string text = fmt::format("{}FI_PROVIDER={}\nUCX_TLS=rc,sm\n", program,
                                       node == nodes() / 2 ? "tcp" : "verbs");
  const auto programSize = static_cast<std::uint32_t>(program.size());
  NodeHeader header;
  header.magic = magic;
  header.version = formatVersion;
  header.form = Form::Image;
  header.job = 0x5eed5eed00000001;
  header.worldSize = ranks;
  header.nodeCount = nodes();
  header.node = node;
  header.rankCount = std::min(ranksPerNode, ranks - node * ranksPerNode);
  header.textUsed = text.size();
  header.host.assign(fmt::format("node{:04}", node));
  header.program.assign("halo");
  header.library.assign("a synthetic MPI");

  Image image;
  append(image, bytesOf(header));
  append(image, std::as_bytes(std::span(text)));
  for (int local = 0; local < header.rankCount; ++local)
    RankWriter(*this, node * ranksPerNode + local, image)
        .write({0, programSize}, {programSize, header.textUsed - programSize});
  append(image, bytesOf(ChunkHeader{ChunkKind::End, 0}));
  return image;
}

} // namespace mpilint
