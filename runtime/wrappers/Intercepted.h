// A call of a collective, without the types of its arguments, so that one function serves many.
#pragma once

#include "runtime/waiting/LibraryWait.h"
#include "runtime/wrappers/Wrap.h"

namespace mpilint::wrappers {

struct Intercepted {
  template <class Invoked>
  explicit Intercepted(const Invoked &invoked)
      : call(Invoked::call), mode(Invoked::info.mode), caller(invoked.caller), invoked_(&invoked),
        native_([](const void *p) { return static_cast<const Invoked *>(p)->callNative(); }) {
    if constexpr (Invoked::template has<Role::NewRequest>)
      request = invoked.template get<Role::NewRequest>();
  }

  int callNative() const {
    const LibraryWait wait;
    return native_(invoked_);
  }

  Call call;
  Mode mode;
  const Caller &caller;
  MPI_Request *request = nullptr;

private:
  const void *invoked_;
  int (*native_)(const void *);
};

} // namespace mpilint::wrappers
