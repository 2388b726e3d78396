#include "runtime/base/Files.h"
#include "runtime/base/Spelling.h"
#include "runtime/library/PrivateWorld.h"
#include "runtime/record/RunFolder.h"
#include "runtime/recorder/Capture.h"
#include "runtime/recorder/Python.h"

#include "runtime/wrappers/JobRecord.h"

#include <climits>
#include <fmt/format.h>
#include <sys/random.h>
#include <unistd.h>

namespace mpilint::wrappers {

namespace {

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
  std::uint64_t token = 0;
  TEMP_FAILURE_RETRY(getrandom(&token, sizeof token, 0));
  return token | 1;
}

std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string libraryVersion() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  PMPI(Get_library_version)(text.data(), &length);
  const std::string_view all(text.data());
  const auto words = splitWords(all.substr(0, all.find_first_of(",\n")), " \t");
  std::string version;
  for (const std::string_view word : words)
    if (word != "Version:")
      version.append(version.empty() ? "" : " ").append(word);
  return version;
}

Introduction joinNode(MPI_Comm node) {
  int localRank = 0;
  int localSize = 0;
  PMPI(Comm_rank)(node, &localRank);
  PMPI(Comm_size)(node, &localSize);
  std::array<std::uint64_t, 2> tokenAndLeader{0, static_cast<std::uint64_t>(placement().rank)};
  std::uint64_t &token = tokenAndLeader[0];
  bool hasFile = false;
  if (localRank == 0) {
    pruneNodeFiles(options().shmDir);
    token = randomToken();
    hasFile =
        live().moveInto(NodeFile::create(nodeFilePath(options().shmDir, token), localSize), 0);
  }
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Ibcast)(tokenAndLeader.data(), 2, MPI_UINT64_T, 0, node, &request);
  completeYielding(request);
  if (localRank != 0)
    hasFile = live().moveInto(NodeFile::join(nodeFilePath(options().shmDir, token)), localRank);
  return {static_cast<std::int32_t>(tokenAndLeader[1]),
          static_cast<std::uint16_t>(std::hash<std::string>()(hostName())), hasFile};
}

/// True if this rank's node can share its file.
bool place(const std::vector<Introduction> &all, Placement &into) {
  std::vector<bool> shares(all.size(), true);
  for (const Introduction &rank : all)
    shares[rank.leader] = shares[rank.leader] && rank.hasFile != 0;

  std::vector<int> &nodeOfRank = into.nodeOfRank;
  std::vector<int> &localRankOfRank = into.localRankOfRank;
  nodeOfRank.resize(all.size());
  localRankOfRank.resize(all.size());
  std::vector<int> nodeSizes;
  for (int rank = 0; rank < into.size; ++rank) {
    const int leader = shares[all[rank].leader] ? all[rank].leader : rank;
    if (leader == rank)
      nodeSizes.push_back(0);
    nodeOfRank[rank] = leader == rank ? static_cast<int>(nodeSizes.size()) - 1 : nodeOfRank[leader];
    localRankOfRank[rank] = nodeSizes[nodeOfRank[rank]]++;
  }
  into.node = nodeOfRank[into.rank];
  into.nodeCount = static_cast<int>(nodeSizes.size());
  into.localRank = localRankOfRank[into.rank];
  for (int rank = 0; rank < into.size; ++rank)
    if (nodeOfRank[rank] == into.node)
      into.localRanks.push_back(rank);

  // In a large job the short hashes of different hosts collide.
  constexpr int fewNodes = 32;
  const Introduction &own = all[into.rank];
  const auto onHost = into.nodeCount <= fewNodes
                          ? std::ranges::count(all, own.host, &Introduction::host)
                          : std::ranges::count(all, own.leader, &Introduction::leader);
  into.oversubscribed = onHost > sysconf(_SC_NPROCESSORS_ONLN);
  return shares[own.leader];
}

/// Every rank writes the same, so that none can fail before the header is there.
void writeHeader(const JobFacts &job) {
  NodeHeader &header = live().file->header();
  header.version = formatVersion;
  header.job = job.id;
  header.startedAt = job.startedAt;
  header.worldSize = placement().size;
  header.nodeCount = placement().nodeCount;
  header.node = placement().node;
  header.rankCount = static_cast<int>(placement().localRanks.size());
  header.host.assign(hostName());
  if (placement().localRank == 0) {
    header.program.assign(program_invocation_short_name);
    header.library.assign(libraryVersion());
  }
  header.magic = magic;

  const std::string name = fmt::format("{}{}", runFolderPrefix, jobName(job.id));
  const std::string_view folder = job.recordDir.view();
  live().runFolder = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
  live().runFolderName = options().recordDir == "." ? name : live().runFolder;
}

void recordPaths() {
  void *area =
      live().allocateChunk(ChunkKind::Paths, sizeof(RankPaths), 8, offsetof(RankPaths, log));
  usePathArea(static_cast<RankPaths *>(area), [](const void *start, std::size_t size) {
    return !live().isRecorded(start) || live().file->commit(start, size);
  });
  useCallerArea(static_cast<RankCallers *>(live().allocateChunk(
      ChunkKind::Callers, sizeof(RankCallers), 8, offsetof(RankCallers, nodes))));
  findPython();
}

} // namespace

JobRecord::JobRecord(bool isOneNode) {
  Placement &own = Job::get().placement;
  const MPI_Comm world = privateWorld();
  int level = MPI_THREAD_SINGLE;
  PMPI(Query_thread)(&level);
  own.threadMultiple = level == MPI_THREAD_MULTIPLE;
  PMPI(Comm_rank)(world, &own.rank);
  PMPI(Comm_size)(world, &own.size);

  // The split has no nonblocking form, and MPICH spins in it.
  MPI_Comm node = world;
  if (!isOneNode)
    PMPI(Comm_split_type)(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);

  JobFacts job;
  if (placement().rank == 0) {
    job = {randomToken(), std::time(nullptr), {}};
    job.recordDir.assign(absolutePath(options().recordDir));
  }
  MPI_Request facts = MPI_REQUEST_NULL;
  PMPI(Ibcast)(&job, sizeof job, MPI_BYTE, 0, world, &facts);
  const Introduction mine = joinNode(node);
  std::vector<Introduction> all(placement().size);
  MPI_Request introductions = MPI_REQUEST_NULL;
  PMPI(Iallgather)(&mine, sizeof mine, MPI_BYTE, all.data(), sizeof mine, MPI_BYTE, world,
                   &introductions);
  completeYielding(facts);
  completeYielding(introductions);
  if (!isOneNode)
    PMPI(Comm_free)(&node);

  if (!place(all, own)) {
    if (live().file)
      live().file->remove();
    if (!live().moveInto(NodeFile::createPrivate(), 0))
      throw std::bad_alloc();
  }
  writeHeader(job);
  if (options().check)
    recordPaths();
}

void JobRecord::close() {
  live().self->state = RankState::Finalized;
  live().file->remove();
}

} // namespace mpilint::wrappers
