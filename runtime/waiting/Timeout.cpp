#include "runtime/base/Hash.h"
#include "runtime/reporting/RaiseIncident.h"

#include "runtime/waiting/Timeout.h"

#include <fmt/format.h>

namespace mpilint::waiting {

bool reportTimeout(const ThreadRecord &thread, Clock::time_point since, Reach reach) {
  const Incident incident{.kind = IncidentKind::LateRank,
                          .text =
                              fmt::format("rank {} has waited for longer than the timeout in {}",
                                          placement().rank, callInfo(thread.current.call).name)};
  if (options().onTimeout == OnTimeout::Abort)
    failJob(incident, thread, reach);

  NodeControl &control = *live().control;
  constexpr auto kind = static_cast<std::uint64_t>(IncidentKind::LateRank);
  const std::uint32_t episode = control.lateReports + 1;
  Claim *place = control.claimOf(mix(kind, thread.current.returnAddress & 0xfff, 0) | 1);
  if (place == nullptr || !place->stake() || since < control.lateReportedAt.load())
    return false;
  control.lateReportedAt = Clock::now();
  control.lateReports = episode;
  return reportWarning(incident, thread, {.lateReports = episode, .cause = mix(kind, episode) | 1},
                       reach);
}

} // namespace mpilint::waiting
