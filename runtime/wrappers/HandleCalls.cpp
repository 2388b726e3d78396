// Calls that make or free a datatype, a group, an op or an info.
#include "runtime/recorder/LiveHandles.h"
#include "runtime/wrappers/Intercepted.h"

namespace mpilint::wrappers {
namespace {

/// All four have one size, in either kind of MPI.
using AnyHandle = MPI_Group;

int onHandleCall(const Intercepted &intercepted) {
  const CallInfo &info = intercepted.arguments.info;
  const auto *handle = fromWord<AnyHandle *>(intercepted.arguments.words[info.parameterCount - 1]);
  const bool frees = info.family >= Family::FreeType;
  const auto kind =
      static_cast<HandleKind>(static_cast<int>(HandleKind::Type) + static_cast<int>(info.family) -
                              static_cast<int>(frees ? Family::FreeType : Family::MakeType));
  const CallScope scope(intercepted.call, intercepted.caller);
  // Before the library can give the handle to another thread.
  if (frees && handle != nullptr)
    LiveHandles::get().remove(kind, handleBits(*handle));
  const int result = intercepted.passOn();
  if (!frees && result == MPI_SUCCESS && isChecking() && *handle != MPI_GROUP_EMPTY)
    LiveHandles::get().add(kind, handleBits(*handle), capturePath(intercepted.caller));
  return result;
}

} // namespace
} // namespace mpilint::wrappers

#define MPILINT_HANDLE_CALL(...) MPILINT_INTERCEPT(onHandleCall, __VA_ARGS__)
#include <mpilint/Calls.def>
