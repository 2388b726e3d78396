// Time, in integers: floating-point arithmetic would trap, or set flags, in the program's threads.
#pragma once

#include "runtime/base/Layers.h"

#include <chrono>
#include <cstdint>
#include <thread>

namespace mpilint::base {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

inline std::uint32_t millisecondsOf(Clock::duration duration) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(duration).count();
}

/// Sleeps between tests, and is async-signal-safe if the test is. False if time ran out.
template <class Done> bool sleepUntil(Done done, Clock::duration limit) {
  for (const auto deadline = Clock::now() + limit; !done();) {
    if (Clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(500us);
  }
  return true;
}

} // namespace mpilint::base
