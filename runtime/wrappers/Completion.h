// What the runtime does before and after a wait or a test, which the library carries out.
#pragma once

#include "runtime/waiting/RequestTable.h"

#include <span>

namespace mpilint::wrappers {

/// Uninitialised, and on the stack unless it is long.
template <class T> class Scratch {
public:
  explicit Scratch(std::size_t count) {
    if (count > few_.size()) [[unlikely]]
      many_ = std::make_unique_for_overwrite<T[]>(count);
  }
  T *data() { return many_ ? many_.get() : few_.data(); }

private:
  std::array<T, 64> few_;
  std::unique_ptr<T[]> many_;
};

/// One call that may complete requests, in the terms of the most general of them.
class Completion {
public:
  enum Shape : std::uint8_t { One, All, Any, Some };

  Completion(Shape shape, std::span<MPI_Request> requests);

  /// As they were before the call.
  std::span<const MPI_Request> handles() { return {handles_.data(), requests_.size()}; }
  Need need() const { return shape_ <= All ? Need::AllRequests : Need::AnyRequest; }

  /// Watches the requests, and consumes none, until the wait would return or is better left to the
  /// library. Only a thread that watches can tell which of several are done, or answer other nodes.
  void watch();

  /// `completed` is the flag of a test, or the count for `Some`. `statuses` may be null.
  /// False if all that it finished were null or inactive.
  bool finish(int result, int completed, const int *indices, const MPI_Status *statuses);

  /// Logs what a call that has succeeded has completed. It comes before `finish`.
  [[gnu::cold]] void digest(int completed, const int *indices, const MPI_Status *statuses,
                            Caller caller);

private:
  int countCompleted(int completed) const {
    return shape_ <= All ? static_cast<int>(requests_.size()) : shape_ == Any ? 1 : completed;
  }
  bool finishOne(int index, const MPI_Status *status);
  [[gnu::noinline]] void finishAfterError(int result, int completed, const int *indices,
                                          const MPI_Status *statuses);

  const Shape shape_;
  const std::span<MPI_Request> requests_;
  const std::uint64_t before_ = requestTable().now();
  Scratch<MPI_Request> handles_;
};

} // namespace mpilint::wrappers
