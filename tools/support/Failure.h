// The error that ends a command which cannot do its job.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace mpilint {

enum ExitStatus { Clean = 0, Findings = 1, Failed = 2 };

/// Its text names the cause and, where there is one, the fix.
class Failure : public std::runtime_error {
public:
  template <typename... Args>
  explicit Failure(fmt::format_string<Args...> text, Args &&...args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

} // namespace mpilint
