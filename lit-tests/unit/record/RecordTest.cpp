#include "lit-tests/unit/record/Synthetic.h"
#include "runtime/base/Options.h"
#include "runtime/record/NodeFile.h"
#include "runtime/record/RunFolder.h"
#include "runtime/record/Suppressions.h"
#include "runtime/recorder/Settings.h"
#include "runtime/recorder/Unwind.h"
#include "runtime/snapshot/SnapshotBuilder.h"
#include "runtime/snapshot/Waits.h"
#include "tools/diagnosis/Diagnose.h"
#include "tools/diagnosis/Text.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <random>
#include <set>
#include <sys/wait.h>
#include <thread>

namespace mpilint {
namespace {

using namespace diagnosis;
using namespace recorder;
namespace fs = std::filesystem;

Snapshot snapshotOf(const SyntheticJob &job, int skippedNode = -1) {
  SnapshotBuilder builder;
  for (int node = 0; node < job.nodes(); ++node)
    if (node != skippedNode)
      builder.add(job.image(node));
  return std::move(builder).finish();
}

std::string readAnything(ByteView bytes) {
  SnapshotBuilder builder;
  builder.add(bytes);
  const Report report = diagnose(std::move(builder).finish());
  return problemsText(report) + statusText(report, {.everything = true});
}

std::size_t stuckCount(const Snapshot &snapshot) { return Waits(snapshot).stuck({}).size(); }

TEST(Diagnosis, ALargeJobFitsAScreenAndNamesTheCulprit) {
  const Report report = diagnose(snapshotOf({20000, 100}));
  const std::string text = problemsText(report);
  EXPECT_LE(std::ranges::count(text, '\n'), 60);
  EXPECT_LE(std::ranges::count(statusText(report), '\n'), 60);
  ASSERT_EQ(report.problems.size(), 1U);
  EXPECT_EQ(report.problems[0].kind, IncidentKind::Deadlock);
  EXPECT_EQ(report.problems[0].parties[0].ranks.text(), "rank 1656");
  EXPECT_NE(text.find("from rank 1657 to rank 1656, tag 8"), text.npos) << text;
  EXPECT_EQ(report.settings[0].values[0].ranks.text(), "ranks 10000-10099");
}

TEST(Diagnosis, ASuppressionMatchesAFunctionAFileOrALineAnywhereOnTheStack) {
  const Stack stack{{"sum", "/src/comm.c", 12}, {"main", "/src/main.c", 40}};
  const auto isMatched = [&](const std::string &pattern) {
    return matches(Suppressions("type-mismatch:" + pattern, ""), IncidentKind::TypeMismatch, stack);
  };
  for (const char *pattern : {"s*m", "main.c", "src/comm.c", "main.c:40", "src/comm.c:1?"})
    EXPECT_TRUE(isMatched(pattern)) << pattern;
  for (const char *pattern : {"su", "ain.c", "main.c:4", "comm.c:40"})
    EXPECT_FALSE(isMatched(pattern)) << pattern;
}

class Proof : public testing::Test {
protected:
  SyntheticJob job{200, 10};
  Snapshot snapshot = snapshotOf(job);
  RankSnapshot &culprit = snapshot.ranks[job.culprit()];
  RankSnapshot &sender = snapshot.ranks[job.culprit() + 1];

  TrafficRecord &sentWithTag(int tag) {
    return *std::ranges::find(sender.traffic, TrafficRecord::Key{culprit.rank, tag, worldId},
                              &TrafficRecord::key);
  }
};

TEST_F(Proof, HoldsForEveryRank) { EXPECT_EQ(stuckCount(snapshot), 200U); }

TEST_F(Proof, FailsWhileAMessageIsUnderWay) {
  ++sentWithTag(7).sent;
  EXPECT_EQ(stuckCount(snapshot), 0U);
}

TEST_F(Proof, AnOutlineIsEnoughToPickTheSuspects) {
  for (RankSnapshot &rank : snapshot.ranks)
    rank.traffic.clear();
  for (const Direction direction : {Direction::Receive, Direction::Send}) {
    culprit.requests[0].direction = direction;
    EXPECT_EQ(Waits(snapshot).stuck({.suspicious = true}).size(), 200U);
  }
  sender.threads[0].current.phase = Phase::Outside;
  EXPECT_TRUE(Waits(snapshot).stuck({.suspicious = true}).empty());
}

TEST_F(Proof, FailsIfTheMessageMayBeInABucket) {
  sentWithTag(8).key = {culprit.rank, trafficBucket(worldId, 8), TrafficRecord::bucketed};
  EXPECT_EQ(stuckCount(snapshot), 200U);
  std::ranges::find(sender.traffic, TrafficRecord::bucketed, [](const TrafficRecord &counts) {
    return counts.key.communicator;
  })->key.tag = trafficBucket(worldId, 7);
  EXPECT_EQ(stuckCount(snapshot), 0U);
}

TEST_F(Proof, FailsIfAThreadCouldStillSend) {
  sender.threadMultiple = true;
  EXPECT_EQ(stuckCount(snapshot), 0U);
  sender.threads[0].alone = true;
  EXPECT_EQ(stuckCount(snapshot), 200U);
}

TEST_F(Proof, FailsIfAThreadMayBeMissingFromTheRecord) {
  sender.threadMultiple = sender.threads[0].alone = sender.threads[0].othersIdle = true;
  sender.full = true;
  EXPECT_EQ(stuckCount(snapshot), 0U);
  EXPECT_TRUE(Waits(snapshot).stuck({.idleThreadsStay = true}).empty());
}

TEST_F(Proof, ASendIsStuckOnlyWithoutAReceiveThatFitsIt) {
  RequestRecord &send = culprit.requests[0];
  send.direction = Direction::Send;
  send.call = Call::Isend;
  ++std::ranges::find(culprit.traffic, TrafficRecord::Key{sender.rank, 7, worldId},
                      &TrafficRecord::key)
        ->sent;
  const auto post = [&](int peer, int tag) {
    sender.requests.push_back({.communicator = worldId,
                               .startedAt = {},
                               .peer = peer,
                               .tag = tag,
                               .call = Call::Irecv,
                               .direction = Direction::Receive,
                               .state = RequestState::Active});
  };
  for (int peer = job.ranks - 1; peer >= anyPeer; --peer)
    post(peer, peer == culprit.rank || peer == anyPeer ? 8 : 7);
  EXPECT_EQ(stuckCount(snapshot), 200U);
  for (const int peer : {culprit.rank, anyPeer}) {
    post(peer, 7);
    EXPECT_EQ(stuckCount(snapshot), 0U);
    sender.requests.pop_back();
  }
}

TEST_F(Proof, AWildcardNeedsOnlyOneRankThatMoves) {
  snapshot.ranks.back().threads[0].current.phase = Phase::Outside;
  EXPECT_EQ(stuckCount(snapshot), 199U);
  culprit.requests[0].peer = anyPeer;
  EXPECT_EQ(stuckCount(snapshot), 0U);
}

TEST_F(Proof, SilenceIsNoEvidence) { EXPECT_EQ(stuckCount(snapshotOf(job, 1)), 0U); }

/// As after our waits were released: all but the culprit are in collectives of the library's.
class ProofThroughLibrary : public Proof {
protected:
  ProofThroughLibrary() {
    for (RankSnapshot &rank : snapshot.ranks)
      if (rank.threads[0].collective() != nullptr)
        become(rank.threads[0], Call::Allreduce);
  }

  static void become(ThreadSnapshot &thread, Call call, int root = CollectiveCall::noRank) {
    History history = *thread.history;
    history.back().call.call = thread.current.call = call;
    history.back().call.root = root;
    history.back().call.values[CollectiveCall::SendBytes] = 8;
    thread.history = std::make_shared<const History>(history);
    thread.current.phase = Phase::Native;
    thread.need = Need::Nothing;
  }
  std::size_t provenCount() const {
    return Waits(snapshot).stuck({.addedWaitsHold = false}).size();
  }
};

TEST_F(ProofThroughLibrary, HoldsWhereTheResultNeedsAStuckRank) { EXPECT_EQ(provenCount(), 200U); }

TEST_F(ProofThroughLibrary, FailsWhereTheLibraryMayReturn) {
  for (const Call call : {Call::Bcast, Call::Gatherv, Call::Allreduce_init, Call::Iallreduce}) {
    const std::vector<int> &row =
        *snapshot.communicator(sender.threads[0].current.communicator)->members;
    become(sender.threads[0], call, std::ranges::find(row, sender.rank) - row.begin());
    EXPECT_EQ(provenCount(), 0U) << callInfo(call).name;
  }
}

TEST_F(ProofThroughLibrary, FailsIfAnotherThreadMayCallMpi) {
  sender.threadMultiple = sender.threads[0].alone = true;
  EXPECT_EQ(provenCount(), 0U);
}

std::uint32_t digestOfFirst(const std::vector<std::string_view> &names, std::size_t count) {
  std::uint32_t digest = 0;
  for (const std::string_view name : std::span(names).first(std::min(count, names.size())))
    for (const char letter : std::string(name) + ' ')
      digest = digest * 31 + letter;
  return digest;
}

// Records of version 1 hold these numbers.
TEST(Format, StoredNumbersNeverChange) {
  std::vector<std::string_view> calls(512), types(256), ops(256), incidents(256);
#define MPILINT_CALL(Number, Name, ...) calls[Number] = #Name;
#include <mpilint/Calls.def>
#define MPILINT_TYPE(Number, Name, ...) types[Number - 1] = #Name;
#define MPILINT_OP(Number, Name, ...) ops[Number - 1] = #Name;
#include "runtime/record/Predefined.def"
#define MPILINT_INCIDENT(Number, Kind, ...) incidents[Number] = #Kind;
#include "runtime/record/Incidents.def"
  EXPECT_EQ(digestOfFirst(calls, 359), 296348901U);
  EXPECT_EQ(digestOfFirst(types, 60), 4042469681U);
  EXPECT_EQ(digestOfFirst(ops, 14), 2085308385U);
  EXPECT_EQ(digestOfFirst(incidents, 16), 3322256973U);
}

TEST(Reader, SurvivesDamage) {
  const Image whole = SyntheticJob{30, 30}.image(0);
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Image image = whole;
    for (int hit = 0; hit < 40; ++hit)
      image[sizeof(NodeHeader) + random() % (image.size() - sizeof(NodeHeader))] =
          static_cast<std::byte>(random());
    EXPECT_NE(readAnything(image).find("halo"), std::string::npos);
  }
  EXPECT_NE(readAnything(slice(whole, 0, whole.size() / 2)).find("cut short"), std::string::npos);
}

TEST(Reader, NamesAnotherVersion) {
  Image image = SyntheticJob{30, 30}.image(0);
  image[offsetof(NodeHeader, version)] = std::byte{99};
  EXPECT_NE(readAnything(image).find("format version 99"), std::string::npos);
}

class Files : public testing::Test {
protected:
  Files() { fs::create_directory(folder); }
  ~Files() override { fs::remove_all(folder); }
  fs::path folder = fs::temp_directory_path() / ("mpilint-test-" + std::to_string(getpid()));
};

TEST_F(Files, ALinkRedirectsNothing) {
  std::ofstream(folder / "victim") << "mine";
  fs::create_symlink(folder / "victim", nodeFilePath(folder, 1));
  EXPECT_FALSE(NodeFile::create(nodeFilePath(folder, 1), 1));
  EXPECT_FALSE(NodeFile::join(nodeFilePath(folder, 1)));
  EXPECT_TRUE(listNodeFiles(folder).empty());
  fs::create_directory_symlink(folder, folder / "run");
  EXPECT_FALSE(RunFolder((folder / "run").c_str()));

  fs::create_symlink(folder / "victim", folder / "node-0.rec");
  EXPECT_TRUE(RunFolder(folder.c_str()).save(SyntheticJob{30, 30}.image(0)));
  EXPECT_EQ(fs::file_size(folder / "victim"), 4U);
}

TEST_F(Files, AreForTheirOwnerAlone) {
  ASSERT_TRUE(NodeFile::create(nodeFilePath(folder, 1), 1));
  ASSERT_TRUE(RunFolder((folder / "run").c_str()).save(SyntheticJob{30, 30}.image(0)));
  for (const auto &entry : fs::recursive_directory_iterator(folder))
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
}

TEST_F(Files, PruningKeepsTheNewestAndTheLive) {
  const auto now = fs::file_time_type::clock::now();
  const auto live = NodeFile::create(nodeFilePath(folder, 0), 1);
  live->markAlive(0);
  for (unsigned token = 0; token <= keptNodeFiles + 3; ++token) {
    NodeFile::create(nodeFilePath(folder, token + 100), 1);
    fs::last_write_time(nodeFilePath(folder, token + 100), now + std::chrono::seconds(token + 9));
  }
  // A process does not see its own locks.
  const pid_t child = fork();
  if (child == 0) {
    pruneNodeFiles(folder);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  EXPECT_EQ(listNodeFiles(folder).size(), keptNodeFiles + 1);
  EXPECT_TRUE(fs::exists(nodeFilePath(folder, 0)));
  EXPECT_FALSE(fs::exists(nodeFilePath(folder, 103)));
  EXPECT_TRUE(fs::exists(nodeFilePath(folder, 104)));
}

TEST(Stack, IsNotCurrentUntilItIsWhole) {
  constexpr std::uint64_t rounds = 200;
  ThreadRecord thread;
  std::set<std::uint32_t> depths;
  std::atomic<std::uint64_t> seen = 0;
  std::jthread reader([&] {
    for (std::uint64_t round = 1; round <= rounds; seen = round++) {
      while (shared(thread.stackCalls).load() != round)
        std::this_thread::yield();
      depths.insert(thread.stackDepth);
    }
  });
  while (++thread.calls <= rounds) {
    captureStack(thread, 0);
    while (seen != thread.calls)
      std::this_thread::yield();
  }
  EXPECT_EQ(depths.size(), 1U);
}

TEST(Settings, LeaveOutSecretsAndTheRestOfTheEnvironment) {
  const char *environment[] = {"UCX_TLS=rc",
                               "HOME=/home/me",
                               "FI_PSM2_UUID=1234",
                               "OMPI_MCA_orte_precondition_transports=abcd",
                               "OMPI_MCA_mca_base_env_list=A=b",
                               "I_MPI_AUTH_Token=x",
                               "FI_PROVIDER=verbs",
                               nullptr};
  EXPECT_EQ(selectSettings(environment), "FI_PROVIDER=verbs\nUCX_TLS=rc\n");
}

TEST(Suppression, MatchesFunctionsAndFiles) {
  const Suppressions rules("\xEF\xBB\xBF# old\r\n\r\nType-Mismatch: hdf5::*\r\n*:legacy/io.c\n",
                           "f");
  EXPECT_TRUE(rules.matches(IncidentKind::TypeMismatch, "hdf5::open"));
  EXPECT_FALSE(rules.matches(IncidentKind::FreeOrder, "hdf5::open"));
  EXPECT_TRUE(rules.matches(IncidentKind::FreeOrder, "/src/legacy/io.c"));
  EXPECT_FALSE(rules.matches(IncidentKind::FreeOrder, "/src/notlegacy/io.c"));
  EXPECT_THROW(Suppressions("deadlock", "f"), OptionError);
}

TEST(Ranks, AreSpeltAsRanges) {
  RankSet ranks{5, 0, 1, 3};
  ranks.add(4);
  EXPECT_EQ(ranks.text(), "ranks 0-1,3-5");
  for (int rank = 10; rank < 1000; rank += 2)
    ranks.add(rank);
  EXPECT_TRUE(ranks.text().ends_with("... (500 in all)"));
}

} // namespace
} // namespace mpilint
