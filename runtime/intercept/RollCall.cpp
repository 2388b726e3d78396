#include "runtime/intercept/RollCall.h"

#include "runtime/intercept/Siblings.h"
#include "runtime/options/Options.h"
#include "runtime/options/Spelling.h"
#include "runtime/record/Control.h"
#include "runtime/record/Session.h"

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <fmt/format.h>
#include <thread>
#include <utility>

namespace mpilint {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int setupStatus = 2;

#ifdef OPEN_MPI
constexpr const char *ownMpi = "Open MPI";
constexpr const char *otherAbi = "mpich";
constexpr const char *otherMpiSymbol = "MPIR_Dup_fn";
#else
constexpr const char *ownMpi = "MPICH";
constexpr const char *otherAbi = "openmpi";
constexpr const char *otherMpiSymbol = "ompi_mpi_comm_world";
#endif

constexpr const char *loadEverywhere =
    "start every program of the job with 'mpi-lint run', or link them all with the runtime";

void print(std::string_view severity, std::string_view message) {
  fmt::print(stderr, "mpi-lint: {}: {}\n", severity, message);
}

[[noreturn]] void abortJob(std::string_view message) {
  print("error", message);
  // MPICH's launcher drops output that it has not read when a rank aborts.
  std::this_thread::sleep_for(200ms);
  PMPI_Abort(MPI_COMM_WORLD, setupStatus);
  std::_Exit(setupStatus);
}

/// A nonblocking collective matches none of the blocking ones that a rank without the runtime may
/// be in, and lets us look around while it hangs.
MPI_Comm duplicateWorld(int rank) {
  MPI_Comm world = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Comm_idup(MPI_COMM_WORLD, &world, &request);
  const auto began = Clock::now();
  bool searched = false;
  bool warned = false;
  completeYielding(request, [&] {
    const Seconds waited = Clock::now() - began;
    if (waited > 1s && !std::exchange(searched, true))
      if (const auto bare = findSiblingWithoutRuntime())
        abortJob(fmt::format("rank {} has not loaded the runtime; {}", *bare, loadEverywhere));
    // Ranks on other nodes cannot be inspected, and may be merely slow. Rank 0 speaks first.
    if (waited > std::max<Seconds>(options.timeout, 10s) + (rank == 0 ? 0s : 5s) &&
        !std::exchange(warned, true) && (rank == 0 || options.onTimeout == OnTimeout::Abort)) {
      const auto message =
          fmt::format("not all ranks have joined the runtime in MPI_Init; {}", loadEverywhere);
      if (options.onTimeout == OnTimeout::Abort)
        abortJob(message);
      print("warning", message);
    }
  });
  return world;
}

std::string settingsText() {
  std::string text;
  for (const OptionDescription &option : describeOptions(options))
    text += fmt::format("{}={}\n", option.name, option.value);
  return text;
}

std::string differenceFromFirstRank(const std::string &mine, int rank, MPI_Comm world) {
  std::string first = mine;
  int length = static_cast<int>(first.size());
  PMPI_Bcast(&length, 1, MPI_INT, 0, world);
  first.resize(length);
  PMPI_Bcast(first.data(), length, MPI_CHAR, 0, world);
  const auto ours = splitWords(mine, "\n");
  const auto theirs = splitWords(first, "\n");
  const auto [own, other] = std::ranges::mismatch(ours, theirs);
  if (own == ours.end() || other == theirs.end())
    return {};
  return fmt::format("rank {} has {} but rank 0 has {}; give all ranks the same {}", rank, *own,
                     *other, optionsVariable);
}

/// The lowest rank with a problem tells it, and all leave in good order.
void stopOnAny(const std::string &problem, int rank, MPI_Comm world) {
  int speaker = problem.empty() ? INT32_MAX : rank;
  PMPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, world);
  if (speaker == INT32_MAX)
    return;
  if (speaker == rank)
    print("error", problem);
  PMPI_Finalize();
  std::fflush(nullptr);
  std::_Exit(setupStatus);
}

} // namespace

void refuseOtherMpi(const void *caller) {
  // Through the caller's own handle, since an interpreter keeps its modules' libraries private.
  Dl_info info{};
  void *module = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!dlsym(module ? module : RTLD_DEFAULT, otherMpiSymbol))
    return;
  print("error", fmt::format("this runtime is for {}, but the program uses another MPI; use "
                             "libmpilint-{}.so, which 'mpi-lint run' picks by itself",
                             ownMpi, otherAbi));
  std::_Exit(setupStatus);
}

Roll callTheRoll() {
  std::string problem;
  options = parseOptions("");
  try {
    if (const char *text = std::getenv(optionsVariable))
      options = parseOptions(text);
    loadSuppressions();
  } catch (const OptionError &error) {
    problem = error.what();
  }
  int rank = 0;
  int size = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm world = duplicateWorld(rank);

  // One reduction in the usual case. A bit that is both set and clear marks a difference.
  const std::string settings = settingsText();
  const std::uint64_t hash = std::hash<std::string>()(settings);
  std::uint64_t bits[] = {hash, ~hash, !problem.empty(), ranksOnNode() != size};
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Iallreduce(MPI_IN_PLACE, bits, std::size(bits), MPI_UINT64_T, MPI_BOR, world, &request);
  completeYielding(request, [] {});
  if (bits[2] != 0)
    stopOnAny(problem, rank, world);
  if ((bits[0] & bits[1]) != 0)
    stopOnAny(differenceFromFirstRank(settings, rank, world), rank, world);
  return {world, bits[3] == 0};
}

} // namespace mpilint
