#include "runtime/base/Clock.h"
#include "runtime/base/Files.h"
#include "runtime/base/SafeText.h"
#include "runtime/base/Spelling.h"
#include "runtime/library/PrivateWorld.h"
#include "runtime/record/Incident.h"
#include "runtime/recorder/DigestLog.h"
#include "runtime/wrappers/LocalRanks.h"
#include "runtime/wrappers/UnwrappedCalls.h"

#include "runtime/wrappers/StartupHandshake.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fmt/format.h>
#include <thread>
#include <utility>

namespace mpilint::wrappers {
namespace {

constexpr const char *loadEverywhere =
    "start every program of the job with 'mpi-lint run', or link them all with the runtime";

void print(std::string_view severity, std::string_view message) {
  writeAll(STDERR_FILENO, fmt::format("mpi-lint: {}: {}\n", severity, message));
}

[[noreturn]] void abortJob(std::string_view message) {
  print("error", message);
  // MPICH's launcher drops output that it has not read when a rank aborts.
  std::this_thread::sleep_for(200ms);
  PMPI(Abort)(MPI_COMM_WORLD, setupStatus);
  std::_Exit(setupStatus);
}

/// A nonblocking collective matches none of the blocking ones that a rank without the runtime may
/// be in, and lets us look around while it hangs.
MPI_Comm duplicateWorld(int rank, const Options &options) {
  MPI_Comm world = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Comm_idup)(MPI_COMM_WORLD, &world, &request);
  const auto began = Clock::now();
  bool searched = false;
  bool warned = false;
  completeYielding(request, [&] {
    const Seconds waited = Clock::now() - began;
    if (waited > 1s && !std::exchange(searched, true))
      if (const auto bare = findLocalRankWithoutRuntime())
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

Suppressions readSuppressions(const std::string &path) {
  const std::optional<std::string> text = path.empty() ? "" : contentsOf(path);
  if (!text || text->find('\0') != std::string::npos)
    throw OptionError(fmt::format("cannot read the suppressions in '{}': {}", path,
                                  text ? "it is not text" : std::strerror(errno)));
  return {*text, path};
}

void requireCompatible(const Options &options, const Suppressions &suppressions) {
  if (!options.barrier && suppressions.mentions(IncidentKind::CollectiveMismatch))
    throw OptionError("suppressions of collective-mismatch need barrier=1, since a mismatch that "
                      "is found later has no stack to match");
  if (!options.digests.empty() && options.check == 0)
    throw OptionError("digests need check=1 or check=2");
}

std::string settingsText(const Options &options) {
  std::string text;
  for (const OptionDescription &option : describeOptions(options))
    text += fmt::format("{}={}\n", option.name, option.value);
  return text;
}

std::string differenceFromFirstRank(const std::string &mine, int rank, MPI_Comm world) {
  std::string first = mine;
  int length = static_cast<int>(first.size());
  PMPI(Bcast)(&length, 1, MPI_INT, 0, world);
  first.resize(length);
  PMPI(Bcast)(first.data(), length, MPI_CHAR, 0, world);
  const auto ours = splitWords(mine, "\n");
  const auto theirs = splitWords(first, "\n");
  const auto [own, other] = std::ranges::mismatch(ours, theirs);
  if (own == ours.end() || other == theirs.end())
    return {};
  return fmt::format("rank {} has {} but rank 0 has {}; give all ranks the same {}", rank, *own,
                     *other, optionsVariable);
}

int lowestRankWhere(bool holds, int rank, MPI_Comm world) {
  int lowest = holds ? rank : INT32_MAX;
  PMPI(Allreduce)(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, world);
  return lowest;
}

/// The lowest rank with a problem tells it, and all leave in good order.
void stopOnAny(const std::string &problem, int rank, MPI_Comm world) {
  const int speaker = lowestRankWhere(!problem.empty(), rank, world);
  if (speaker == INT32_MAX)
    return;
  if (speaker == rank)
    print("error", problem);
  PMPI(Finalize)();
  std::fflush(nullptr);
  std::_Exit(setupStatus);
}

void noteUnwrapped(const UnwrappedCalls &own, bool preventChecking, Options &options, int rank,
                   MPI_Comm world) {
  const bool speaks = lowestRankWhere(!own.note.empty() && own.preventChecking == preventChecking,
                                      rank, world) == rank;
  const bool promisesBits = options.reproducible != Reproducible::Off;
  if (speaks && (options.check != 0 || promisesBits)) {
    print("note", own.note);
    if (preventChecking)
      print("note", "not checking any other call either, since its match may be one of those");
    if (promisesBits)
      print("note", "reductions that are not checked are native, so not reproducible");
  }
  hasNotedUnwrappedCalls = true;
  if (preventChecking) {
    options.check = 0;
    options.reproducible = Reproducible::Off;
  }
}

} // namespace

Handshake shakeHands() {
  int rank = 0;
  int size = 0;
  PMPI(Comm_rank)(MPI_COMM_WORLD, &rank);
  PMPI(Comm_size)(MPI_COMM_WORLD, &size);

  int digestFile = -1;
  std::string problem;
  Options options = parseOptions("");
  Suppressions suppressions;
  try {
    if (const char *text = std::getenv(optionsVariable))
      options = parseOptions(text);
    // A rank that waited inside the library would not advance its nonblocking reductions.
    options.barrier |= options.reproducible != Reproducible::Off;
    suppressions = readSuppressions(options.suppressions);
    requireCompatible(options, suppressions);
    // A spawned job inherits the option, but the folder is its parent's.
    if (MPI_Comm parent = MPI_COMM_NULL; PMPI(Comm_get_parent)(&parent), parent != MPI_COMM_NULL)
      options.digests.clear();
    if (!options.digests.empty())
      digestFile = createDigestFile(options.digests, rank);
  } catch (const OptionError &error) {
    problem = error.what();
  }
  MPI_Comm world = duplicateWorld(rank, options);

  // One reduction in the usual case. A bit that is both set and clear marks a difference.
  const std::string settings = settingsText(options);
  const std::uint64_t hash = std::hash<std::string>()(settings);
  const UnwrappedCalls unwrapped = UnwrappedCalls::find();
  std::uint64_t bits[] = {hash,
                          ~hash,
                          !problem.empty(),
                          ranksOnNode() != size,
                          !unwrapped.note.empty(),
                          unwrapped.preventChecking};
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Iallreduce)(MPI_IN_PLACE, bits, std::size(bits), MPI_UINT64_T, MPI_BOR, world, &request);
  completeYielding(request);
  if (bits[2] != 0)
    stopOnAny(problem, rank, world);
  if ((bits[0] & bits[1]) != 0)
    stopOnAny(differenceFromFirstRank(settings, rank, world), rank, world);
  if (bits[4] != 0)
    noteUnwrapped(unwrapped, bits[5] != 0, options, rank, world);
  return {world, bits[3] == 0, std::move(options), std::move(suppressions), digestFile};
}

} // namespace mpilint::wrappers
