// Keeps the runtime's own questions about the program's handles from reaching an error handler.
#pragma once

#include "runtime/base/Layers.h"

#include <utility>

namespace mpilint::library {

/// While one lives, a call that fails on this thread only returns its code. If the program then
/// makes a call that fails for the same reason, its handler runs once, as it would without us.
class MutedErrors {
public:
  MutedErrors() : outer_(std::exchange(muted, true)) {}
  ~MutedErrors() { muted = outer_; }
  MutedErrors(const MutedErrors &) = delete;
  MutedErrors &operator=(const MutedErrors &) = delete;

  static bool isActive() { return muted; }

private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool muted = false;
  bool outer_;
};

} // namespace mpilint::library
