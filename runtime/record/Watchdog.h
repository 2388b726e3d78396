// A thread that sleeps in every rank. It reports for a thread that has crashed, and on a node's
// first rank it notes which threads are moving.
#pragma once

namespace mpilint::record {

void startWatchdog();
void stopWatchdog();

bool isWatchdog();

/// Has the watchdog run `task`. False if there is none, or the caller is it. Async-signal-safe.
bool runOnWatchdog(void (*task)());

} // namespace mpilint::record
