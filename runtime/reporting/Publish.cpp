#include "runtime/reporting/Publish.h"

#include <sys/ioctl.h>
#include <sys/stat.h>

namespace mpilint::reporting {
namespace {

/// A launcher may drop what it has not read from the pipe when the job aborts.
void drainErrors() {
  const auto isRead = [] {
    int unread = 0;
    return ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0;
  };
  if (struct stat status{}; fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode))
    sleepUntil(isRead, 5s);
}

void takeRecordedIncident(DiagnosisRequest &request) {
  for (int local = 0; local < std::ssize(placement().localRanks); ++local) {
    const RankRecord &rank = live().rank(local);
    if (rank.incident.present != 0 && (request.incident.present == 0 || &rank == live().self)) {
      request.rank = rank.rank;
      request.incident = rank.incident;
    }
  }
}

[[gnu::noinline]] void printHeadline(DiagnosisRequest &request) {
  const bool isWarning =
      request.task == DiagnosisRequest::Warning || request.task == DiagnosisRequest::ExitAsWarning;
  if (request.task != DiagnosisRequest::Warning)
    takeRecordedIncident(request);
  SafeText headline;
  headline << "mpi-lint: " << (isWarning ? "warning" : "error") << ": rank " << request.rank
           << " on " << live().file->header().host.view() << ": " << request.incident.text.view()
           << " [" << checkName(request.incident.kind) << "]\n";
  writeAll(STDERR_FILENO, headline.view());
  SafeText rest;
  rest << "  There is no more to say here, since " << DiagnosisProgram::get().path << " failed.\n";
  // A job that goes on is saved as such, so that `report` does not take it for a killed one.
  if (request.saved ||
      RunFolder(live().runFolder.c_str())
          .save(live().file->bytes(),
                request.task == DiagnosisRequest::Warning ? Form::ImageOfLiveJob : Form::Image))
    rest << "  Full record: mpi-lint report " << live().runFolderName << "\n";
  writeAll(STDERR_FILENO, rest.view());
}

} // namespace

IncidentRecord recordOf(const Incident &incident, const ThreadRecord &thread) {
  IncidentRecord record{incident.communicator, incident.number, thread.index, incident.kind, 0, {}};
  record.text.assign(incident.text);
  return record;
}

bool publish(DiagnosisProcess &process, DiagnosisRequest request) {
  request.colour = wantsColour(STDERR_FILENO);
  request.leavesRecord = !live().file->path().empty();
  request.runFolder.assign(live().runFolderName);
  const Verdict verdict = process.finish(request);
  if (verdict == Verdict::Suppressed)
    return false;
  if (verdict != Verdict::Reported)
    printHeadline(request);
  drainErrors();
  return true;
}

void publishAlone() {
  DiagnosisProcess process;
  const RunFolder folder(live().runFolder.c_str());
  const bool saved = process.add(live().file->bytes(), &folder);
  if (saved)
    live().file->remove();
  publish(process, {.saved = saved});
}

} // namespace mpilint::reporting
