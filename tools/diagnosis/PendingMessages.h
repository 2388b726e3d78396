// What the counts of messages tell of a receive that is never matched.
#pragma once

#include "tools/diagnosis/SnapshotAnalysis.h"

namespace mpilint::diagnosis {

/// Whether a receive that was never completed accounts for the message.
bool hasPendingReceive(const RankSnapshot &receiver, const Unreceived &message);

/// Messages of one key arrive in order, so those that are missing were sent last. May be null.
const MessageUse *lastSendOf(const RankSnapshot &sender, const Unreceived &message);

struct StuckReceive {
  const RankSnapshot *rank = nullptr;
  const RequestRecord *request = nullptr;
  const Stack *stack = nullptr;
};

/// Looks for a message that differs from a receive in one thing, and has never had a match.
bool explainNearMiss(SnapshotAnalysis &analysis, std::span<const StuckReceive> receives,
                     Problem &problem);

/// The messages that those ranks have left unreceived, and the last that one of the receives got.
void tellTraffic(SnapshotAnalysis &analysis, std::span<const StuckReceive> receives,
                 Problem &problem);

} // namespace mpilint::diagnosis
