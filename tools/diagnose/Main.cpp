// mpi-lint-diagnose: words a report for a rank, in a process of its own. Users do not run it.
// runtime/record/DiagnosisRequest.h describes what it reads and writes.
#include "runtime/base/SafeText.h"
#include "runtime/record/DiagnosisRequest.h"
#include "runtime/record/Image.h"
#include "runtime/record/Suppressions.h"
#include "runtime/snapshot/SnapshotBuilder.h"
#include "tools/diagnosis/Diagnose.h"
#include "tools/diagnosis/SymbolizedSnapshot.h"
#include "tools/diagnosis/Text.h"
#include "tools/prediction/Judge.h"

#include <csignal>
#include <cstdio>
#include <fmt/format.h>
#include <pthread.h>
#include <utility>

namespace mpilint::diagnosis {
namespace {

bool isStackSuppressed(const Snapshot &snapshot, const Suppressions &suppressions,
                       const RaisedIncident &raised) {
  const ThreadSnapshot *thread = snapshot.threadOf(raised);
  const IncidentKind kind = raised.incident.kind;
  const auto isInSuppressedFile = [&](Address address) {
    return moduleOf(address) < snapshot.modules.size() &&
           suppressions.matches(kind, snapshot.modules[moduleOf(address)].path);
  };
  return thread != nullptr &&
         (matches(suppressions, kind, SymbolizedSnapshot(snapshot).stackOf(*thread)) ||
          std::ranges::any_of(thread->unwound, isInSuppressedFile));
}

/// Empty if it is suppressed.
std::string reportText(const Snapshot &snapshot, const Suppressions &suppressions,
                       const DiagnosisRequest &request) {
  Report report = diagnose(snapshot);
  std::erase_if(report.problems, [&](const Problem &problem) {
    return problem.severity == Severity::Warning &&
           std::ranges::any_of(problem.parties, [&](const Party &party) {
             return matches(suppressions, problem.kind, party.stack);
           });
  });
  if (report.problems.empty())
    return "";
  if (constexpr std::size_t mostProblems = 12; report.problems.size() > mostProblems) {
    report.gaps.push_back(fmt::format("{} more places have warnings. They are shown once these are "
                                      "mended or suppressed.",
                                      report.problems.size() - mostProblems));
    report.problems.resize(mostProblems);
  }
  if (request.saved)
    report.savedAt = request.runFolder.view();
  else if (report.problems[0].severity == Severity::Error)
    report.gaps.push_back(
        fmt::format("The record could not be saved in {}{}.", request.runFolder.view(),
                    request.leavesRecord ? "; 'mpi-lint report' on this node reads its part" : ""));
  return problemsText(report, {.colour = request.colour});
}

void answer(Snapshot snapshot, const Suppressions &suppressions, const DiagnosisRequest &request) {
  const RaisedIncident raised = raisedBy(request.rank, request.incident, false);
  if (request.task == DiagnosisRequest::MatchStack) {
    const Verdict verdict =
        isStackSuppressed(snapshot, suppressions, raised) ? Verdict::Suppressed : Verdict::Reported;
    writeAll(STDIN_FILENO, textOf(bytesOf(verdict)));
    return;
  }
  if (request.task == DiagnosisRequest::Warning) {
    snapshot.incidents = {raised};
  } else if (request.task != DiagnosisRequest::RecordedError) {
    snapshot.takeExitsAsFinal();
    for (RaisedIncident &incident : snapshot.incidents)
      incident.fatal = request.task == DiagnosisRequest::ExitAsError;
  }
  const std::string text = reportText(snapshot, suppressions, request);
  writeAll(STDIN_FILENO,
           static_cast<char>(text.empty() ? Verdict::Suppressed : Verdict::Reported) + text);
}

/// It ends without a word if the rank has left the report to another.
void serve() {
  SnapshotBuilder builder;
  Image image;
  Image observations;
  Suppressions suppressions;
  for (PieceHeader header; std::fread(&header, sizeof header, 1, stdin) == 1;) {
    Image piece(header.size);
    if (!piece.empty() && std::fread(piece.data(), piece.size(), 1, stdin) != 1)
      return;
    if (header.kind == PieceHeader::PartOfImage)
      image.insert(image.end(), piece.begin(), piece.end());
    else if (header.kind == PieceHeader::EndOfImage)
      builder.add(std::exchange(image, {}));
    else if (header.kind == PieceHeader::Suppressions)
      suppressions = Suppressions(textOf(piece), "");
    else if (header.kind == PieceHeader::Observations)
      observations = std::move(piece);
    else if (const auto request = load<DiagnosisRequest>(piece);
             request.task == DiagnosisRequest::Predict)
      return void(writeAll(STDIN_FILENO, static_cast<char>(Verdict::Reported) +
                                             predictionText(observations, suppressions, request)));
    else if (piece.size() == sizeof(DiagnosisRequest))
      return answer(std::move(builder).finish(), suppressions, load<DiagnosisRequest>(piece));
  }
}

} // namespace
} // namespace mpilint::diagnosis

int main() {
  // A launcher waits for the rank's output to close, and a peer for its connections.
  closefrom(STDERR_FILENO + 1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  // Reading debug information recurses, and the job's limit on the stack may be small.
  constexpr std::size_t stackSize = std::size_t{64} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackSize);
  pthread_t thread{};
  const auto run = [](void *) -> void * { return mpilint::diagnosis::serve(), nullptr; };
  return pthread_create(&thread, &attributes, run, nullptr) != 0 ||
         pthread_join(thread, nullptr) != 0;
}
