#include "runtime/prediction/Observer.h"

#include "runtime/base/Files.h"
#include "runtime/base/Hash.h"
#include "runtime/base/LoadedModules.h"
#include "runtime/library/PrivateWorld.h"
#include "runtime/paths/Decode.h"
#include "runtime/record/ElfNotes.h"
#include "runtime/recorder/Capture.h"
#include "runtime/reporting/MpiChannel.h"
#include "runtime/reporting/Publish.h"

#include <mpilint/GuardTable.h>
#include <mpilint/SiteTable.h>

namespace mpilint::prediction {
namespace {

std::mutex observationsMutex;

/// Never destroyed: programs call MPI from their own static destructors.
Observations &observations() {
  static auto *seen = new Observations;
  return *seen;
}

struct Occasion {
  const CollectiveCall &call;
  const Members &members;
  const Membership &membership;
  std::uint64_t group;
  std::uint64_t collective = hashOf(call.number);

  std::uint64_t hashOf(std::uint64_t number) const { return mix(call.communicator, number) | 1; }

  /// A clock or a residual that moves while the members stay the same has not picked them.
  bool hasMoved(const Compared &compared, const Sample &before) const {
    return comparesReals(compared.id) && before.collective == hashOf(call.number - 1) &&
           distanceOf(compared) != distanceOf(before.ranks[0].compared);
  }

  void count(Evaluation &evaluation, bool wasPassed) const {
    if (evaluation.observation == nullptr || evaluation.observation->key.group != group)
      evaluation.observation = &observationOf(evaluation, wasPassed);
    Observation &observation = *evaluation.observation;
    observation.collectives += collective;
    observation.operands += mix(collective, distanceOf(evaluation.compared));
    observation.rounds += collective * evaluation.round;
    observation.families |= 1U << static_cast<unsigned>(callInfo(call.call).family);
    observation.hasSlept |= evaluation.hasSlept;
    observation.choseMembers &= !hasMoved(evaluation.compared, observation.last);
    observation.last.collective = collective;
    observation.last.ranks[0].compared = evaluation.compared;
  }

  Observation &observationOf(const Evaluation &evaluation, bool wasPassed) const {
    const Observation::Key key{evaluation.guard, evaluation.compared.id, group, evaluation.way,
                               wasPassed};
    const auto [entry, isNew] = observations().byKey.try_emplace(key);
    Observation &observation = entry->second;
    if (isNew) {
      observation.key = key;
      observation.members = members.size();
      observation.choseMembers = membership.mayRestOn(evaluation.compared);
      observation.firstRound = evaluation.round;
      observation.call = call.call;
      observation.path = wasPassed ? 0 : call.path;
      observation.first = {collective, 1, {{{placement().rank, evaluation.compared}}}};
      observation.last = observation.first;
    }
    return observation;
  }
};

void addPathsAndModules(Observations &seen) {
  std::set<PathId> wanted;
  for (const auto &[key, observation] : seen.byKey)
    wanted.insert(observation.path);
  if (const RankPaths *logged = pathArea())
    for (const PathId id : wanted)
      if (std::optional<RawPath> path = findPath(*logged, id))
        seen.paths[id] = std::move(path->frames);
  forEachModule([&](const LoadedModule &module) {
    bool hasTable = false;
    for (const auto &segment : module.segments)
      if (segment.p_type == PT_NOTE)
        forEachNote(module.bytesOf(segment), siteNoteOwner, guardNoteType,
                    [&](ByteView) { hasTable = true; });
    if (hasTable)
      seen.modules.insert(pathOfModule(module.path));
  });
}

void sendBytes(ByteView bytes, int rank) {
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Isend)(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, ObservationsTag,
              privateWorld(), &request);
  mpiChannel().complete(request);
}

void receiveBytes(void *bytes, int size, int rank) {
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Irecv)(bytes, size, MPI_BYTE, rank, ObservationsTag, privateWorld(), &request);
  mpiChannel().complete(request);
}

/// Along a binomial tree. Returns whether this rank holds the sum.
bool addUpAllRanks(Observations &seen) {
  const int rank = placement().rank;
  for (int bit = 1; bit < placement().size; bit *= 2) {
    if ((rank & bit) != 0) {
      const std::string bytes = seen.encode();
      sendBytes(bytesOf(static_cast<int>(bytes.size())), rank - bit);
      sendBytes(bytesOfText(bytes), rank - bit);
      return false;
    }
    if (rank + bit < placement().size) {
      int size = 0;
      receiveBytes(&size, sizeof size, rank + bit);
      std::string bytes(size, '\0');
      receiveBytes(bytes.data(), size, rank + bit);
      seen.merge(bytesOfText(bytes));
    }
  }
  return true;
}

void judge(const Observations &seen) {
  DiagnosisProcess process;
  process.addObservations(bytesOfText(seen.encode()));
  DiagnosisRequest request{.task = DiagnosisRequest::Predict, .colour = wantsColour(STDERR_FILENO)};
  request.incident.text.assign(program_invocation_short_name);
  request.runFolder.assign(options().evidence);
  if (process.finish(request) == Verdict::Failed)
    writeAll(STDERR_FILENO, "mpi-lint: note: the guards of this run were not compared, since " +
                                DiagnosisProgram::get().path + " failed\n");
}

} // namespace

void observe(const CollectiveCall &call, const Members &members, std::uint64_t group,
             const Membership &membership) {
  // The two groups of an intercommunicator have no values in common, and a free waits for nobody.
  if (!isChecking() || members.isInter() || callInfo(call.call).family == Family::Free)
    return;
  GuardThread &thread = *guardThread;
  const Occasion occasion{call, members, membership,
                          mix(group, membership.isUnknown, membership.values.empty())};
  {
    const std::lock_guard lock(observationsMutex);
    for (Evaluation &evaluation : std::span(thread.open).first(thread.depth)) {
      keepAwake(evaluation);
      occasion.count(evaluation, false);
    }
    if (members.size() < placement().size)
      return;
    for (Evaluation &evaluation : std::span(thread.passed).first(thread.passedCount))
      occasion.count(evaluation, true);
  }
  thread.passedCount = 0;
  beginInterval();
}

std::uint64_t digestOfObservations() {
  const std::lock_guard lock(observationsMutex);
  // A run without guards is evidence too.
  std::uint64_t digest = hasGuards();
  for (const auto &[key, observation] : observations().byKey)
    digest = mix(digest, key.guard, key.way, observation.operands) | 1;
  return isChecking() ? digest : 0;
}

void compareObservations(const PathDigest &digests) {
  if (!digests.differs() && (digests.highest == 0 || options().evidence.empty()))
    return;
  const std::lock_guard lock(observationsMutex);
  Observations &seen = observations();
  seen.worldSize = placement().size;
  seen.sawSmallerCommunicator = hasMadeSmallerCommunicator();
  addPathsAndModules(seen);
  if (addUpAllRanks(seen))
    judge(seen);
}

} // namespace mpilint::prediction
