#include "runtime/reporting/SuppressedStacks.h"

#include "runtime/base/Hash.h"
#include "runtime/reporting/Publish.h"

namespace mpilint::reporting {

bool SuppressedStacks::holds(IncidentKind kind, const ThreadRecord &thread) {
  if (!hasSuppressions(kind))
    return false;
  std::uint64_t key = static_cast<std::uint64_t>(kind);
  for (const std::uint64_t address : std::span(thread.stack).first(thread.stackDepth))
    key = mix(key, address);

  const std::lock_guard lock(mutex_);
  const auto [verdict, isNew] = verdicts_.try_emplace(key);
  if (isNew) {
    DiagnosisProcess process;
    process.add(live().file->bytes());
    verdict->second = process.finish({.task = DiagnosisRequest::MatchStack,
                                      .rank = placement().rank,
                                      .incident = recordOf({kind}, thread)}) == Verdict::Suppressed;
  }
  return verdict->second;
}

bool isSuppressed(IncidentKind kind) {
  if (!hasSuppressions(kind))
    return false;
  unwindHere();
  return SuppressedStacks::get().holds(kind, thisThread());
}

} // namespace mpilint::reporting
