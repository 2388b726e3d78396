// The run-time options: their values, their parser and their help.
#pragma once

#include "runtime/base/Layers.h"

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mpilint::base {

/// Given in seconds, and kept as an integer for the reason that Clock.h gives.
using Seconds = std::chrono::nanoseconds;
using Bytes = std::uint64_t;
/// 0, 1 or 2.
using Level = std::uint8_t;

#define MPILINT_CHOICES(Type, Spellings, ...) enum class Type : std::uint8_t { __VA_ARGS__ };
#include <mpilint/Options.def>

/// A set of an enumeration's values.
template <class Choice> struct SomeOf {
  std::uint32_t bits = 0;

  bool has(Choice choice) const { return (bits >> static_cast<unsigned>(choice) & 1) != 0; }
};

struct Options {
#define MPILINT_OPTION(Type, Member, Name, Default, Help) Type Member{};
#include <mpilint/Options.def>
};

inline constexpr const char *optionsVariable = "MPILINT_OPTIONS";

struct OptionError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The defaults, overridden by `text`. Throws an OptionError that offers the nearest spelling.
Options parseOptions(std::string_view text);

struct OptionDescription {
  std::string_view name;
  std::string_view values; ///< Such as `SECONDS` or `warn|abort`.
  std::string_view defaultValue;
  std::string_view help;
  std::string value; ///< In `options`, spelled the same for equal values.
};

std::vector<OptionDescription> describeOptions(const Options &options = parseOptions(""));

} // namespace mpilint::base
