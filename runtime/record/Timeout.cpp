#include "runtime/record/Timeout.h"

#include "runtime/agree/Hash.h"
#include "runtime/options/Options.h"

#include <fmt/format.h>

namespace mpilint::record {

bool reportTimeout(RankRecord &rank, const ThreadRecord &thread, Clock::time_point since,
                   Reach reach) {
  const std::string text = fmt::format("rank {} has waited for longer than the timeout in {}",
                                       rank.rank, callInfo(thread.current.call).name);
  if (options.onTimeout == OnTimeout::Abort) {
    recordIncident(IncidentKind::LateRank, text, thread, 0, 0, rank);
    reportFatal(reach);
    abortJob(faultStatus);
  }

  NodeControl &control = *live.control;
  constexpr auto kind = static_cast<std::uint64_t>(IncidentKind::LateRank);
  const std::uint32_t episode = control.lateReports + 1;
  Claim *place = control.claimOf(mix(kind, thread.current.returnAddress & 0xfff, 0) | 1);
  if (place == nullptr || !stake(*place) || since < control.lateReportedAt.load())
    return false;
  control.lateReportedAt = Clock::now();
  control.lateReports = episode;
  return reportWarning(
      {{.kind = IncidentKind::LateRank, .text = text}, false, rank.rank, thread.index},
      {.lateReports = episode, .cause = mix(kind, episode) | 1}, reach);
}

} // namespace mpilint::record
