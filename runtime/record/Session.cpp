#include "runtime/record/Session.h"

#include "runtime/frames/Capture.h"
#include "runtime/intercept/ErrorHandlers.h"
#include "runtime/intercept/RequestTable.h"
#include "runtime/options/Options.h"
#include "runtime/options/Spelling.h"
#include "runtime/record/Control.h"
#include "runtime/record/FreeOrder.h"
#include "runtime/record/Process.h"
#include "runtime/record/Recorder.h"
#include "runtime/record/Signals.h"
#include "runtime/record/Watchdog.h"

#include <climits>
#include <cstdarg>
#include <fmt/format.h>
#include <mpilint/label.h>
#include <random>
#include <unistd.h>

namespace mpilint {

using namespace record;

namespace {

MPI_Comm privateWorld = MPI_COMM_NULL;

/// What each rank tells all others at the start.
struct Introduction {
  std::int32_t leader = 0; ///< The lowest rank on its node.
  std::uint16_t host = 0;
  std::uint16_t hasFile = 0;
};

struct JobFacts {
  std::uint64_t id = 0;
  std::int64_t startedAt = 0;
  FixedText<PATH_MAX> recordDir;
};

std::uint64_t randomToken() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device() | 1;
}

std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string libraryVersion() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  const std::string_view all(text.data());
  const auto words = splitWords(all.substr(0, all.find_first_of(",\n")), " \t");
  std::string version;
  for (const std::string_view word : words)
    if (word != "Version:")
      version.append(version.empty() ? "" : " ").append(word);
  return version;
}

/// Fills this rank's part of that file. False if there is no file or no room.
bool moveInto(std::unique_ptr<NodeFile> file, int localRank) {
  delete std::exchange(live.file, file.release());
  if (live.file == nullptr || !startRankArea(localRank, placement.rank) ||
      !commitSlots(localRank, 0, committedSlotBytes))
    return false;
  live.file->markAlive(localRank);
  live.control = reinterpret_cast<NodeControl *>(live.file->bytes().data() + controlOffset);
  live.self->threadMultiple = placement.threadMultiple ? 1 : 0;
  live.self->settings = internText(selectSettings(environ));
  recordModules(true);
  return true;
}

Introduction joinNode(MPI_Comm node) {
  int localRank = 0;
  int localSize = 0;
  PMPI_Comm_rank(node, &localRank);
  PMPI_Comm_size(node, &localSize);
  std::array<std::uint64_t, 2> tokenAndLeader{0, static_cast<std::uint64_t>(placement.rank)};
  std::uint64_t &token = tokenAndLeader[0];
  bool hasFile = false;
  if (localRank == 0) {
    pruneNodeFiles(options.shmDir);
    token = randomToken();
    hasFile = moveInto(NodeFile::create(nodeFilePath(options.shmDir, token), localSize), 0);
  }
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Ibcast(tokenAndLeader.data(), 2, MPI_UINT64_T, 0, node, &request);
  complete(request);
  if (localRank != 0)
    hasFile = moveInto(NodeFile::join(nodeFilePath(options.shmDir, token)), localRank);
  return {static_cast<std::int32_t>(tokenAndLeader[1]),
          static_cast<std::uint16_t>(std::hash<std::string>()(hostName())), hasFile};
}

/// True if this rank's node can share its file.
bool place(const std::vector<Introduction> &all) {
  std::vector<bool> shares(all.size(), true);
  for (const Introduction &rank : all)
    shares[rank.leader] = shares[rank.leader] && rank.hasFile != 0;

  static auto &nodeOfRank = *new std::vector<int>(all.size());
  static auto &localRankOfRank = *new std::vector<int>(all.size());
  static auto &localRanks = *new std::vector<int>;
  std::vector<int> nodeSizes;
  for (int rank = 0; rank < placement.size; ++rank) {
    const int leader = shares[all[rank].leader] ? all[rank].leader : rank;
    if (leader == rank)
      nodeSizes.push_back(0);
    nodeOfRank[rank] = leader == rank ? static_cast<int>(nodeSizes.size()) - 1 : nodeOfRank[leader];
    localRankOfRank[rank] = nodeSizes[nodeOfRank[rank]]++;
  }
  placement.node = nodeOfRank[placement.rank];
  placement.nodeCount = static_cast<int>(nodeSizes.size());
  placement.localRank = localRankOfRank[placement.rank];
  for (int rank = 0; rank < placement.size; ++rank)
    if (nodeOfRank[rank] == placement.node)
      localRanks.push_back(rank);
  placement.nodeOfRank = nodeOfRank;
  placement.localRankOfRank = localRankOfRank;
  placement.localRanks = localRanks;

  // In a large job the short hashes of different hosts collide.
  constexpr int fewNodes = 32;
  const Introduction &own = all[placement.rank];
  const auto onHost = placement.nodeCount <= fewNodes
                          ? std::ranges::count(all, own.host, &Introduction::host)
                          : std::ranges::count(all, own.leader, &Introduction::leader);
  placement.oversubscribed = onHost > sysconf(_SC_NPROCESSORS_ONLN);
  return shares[own.leader];
}

/// Every rank writes the same, so that none can fail before the header is there.
void writeHeader(const JobFacts &job) {
  NodeHeader &header = live.file->header();
  header.version = formatVersion;
  header.job = job.id;
  header.startedAt = job.startedAt;
  header.worldSize = placement.size;
  header.nodeCount = placement.nodeCount;
  header.node = placement.node;
  header.rankCount = static_cast<int>(placement.localRanks.size());
  header.host.assign(hostName());
  if (placement.localRank == 0) {
    header.program.assign(program_invocation_short_name);
    header.library.assign(libraryVersion());
  }
  header.magic = magic;

  const std::string name = fmt::format("{}{}", runFolderPrefix, jobName(job.id));
  const std::filesystem::path folder = std::filesystem::path(job.recordDir.view()) / name;
  live.runFolder = strdup(folder.lexically_normal().c_str());
  live.runFolderName = options.recordDir == "." ? strdup(name.c_str()) : live.runFolder;
}

void recordPaths() {
  void *area = allocateChunk(ChunkKind::Paths, sizeof(RankPaths), 8, offsetof(RankPaths, log));
  usePathArea(static_cast<RankPaths *>(area), [](const void *start, std::size_t size) {
    return !isRecorded(start) || live.file->commit(start, size);
  });
}

} // namespace

void prepareRecord() { noteThreadsBeforeInit(); }

void startRecord(MPI_Comm world, bool isOneNode) {
  privateWorld = world;
  openChannel(world);
  int level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&level);
  placement.threadMultiple = level == MPI_THREAD_MULTIPLE;
  PMPI_Comm_rank(world, &placement.rank);
  PMPI_Comm_size(world, &placement.size);

  // The split has no nonblocking form, and MPICH spins in it.
  MPI_Comm node = world;
  if (!isOneNode)
    PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);

  JobFacts job;
  if (std::error_code error; placement.rank == 0) {
    job = {randomToken(), std::time(nullptr), {}};
    job.recordDir.assign(std::filesystem::absolute(options.recordDir, error).native());
  }
  MPI_Request facts = MPI_REQUEST_NULL;
  PMPI_Ibcast(&job, sizeof job, MPI_BYTE, 0, world, &facts);
  const Introduction own = joinNode(node);
  std::vector<Introduction> all(placement.size);
  MPI_Request introductions = MPI_REQUEST_NULL;
  PMPI_Iallgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, world,
                  &introductions);
  complete(facts);
  complete(introductions);
  if (!isOneNode)
    PMPI_Comm_free(&node);

  if (!place(all)) {
    if (live.file != nullptr)
      live.file->remove();
    if (!moveInto(NodeFile::createPrivate(), 0))
      throw std::bad_alloc();
  }
  writeHeader(job);
  live.watching = options.check;
  thisThread();
  startRequests();
  if (!options.check)
    return noteThreadsAfterInit();
  recordPaths();
  replaceFatalHandlers(world);
  startWatchdog();
  noteThreadsAfterInit();
  installSignalHandlers();
}

void stopRecord() {
  if (options.check) {
    warnOfUnfinishedCollectives();
    std::array<std::uint64_t, 2> sums = freeOrderTerms();
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Iallreduce(MPI_IN_PLACE, sums.data(), 2, MPI_UINT64_T, MPI_SUM, privateWorld, &request);
    complete(request);
    if (freesDisagree(sums)) {
      if (placement.rank == 0)
        warnJob({.kind = IncidentKind::FreeOrder, .cause = 1});
      PMPI_Ibarrier(privateWorld, &request);
      complete(request);
    }
  }
  closeChannel();
  live.watching = false;
  live.self->state = RankState::Finalized;
  live.file->remove();
  stopWatchdog();
  removeSignalHandlers();
}

} // namespace mpilint

extern "C" void mpilint_label(const char *format, ...) {
  if (!mpilint::record::live.watching)
    return;
  auto &label = mpilint::thisThread().label.bytes;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(label.data(), label.size(), format, arguments);
  va_end(arguments);
}
