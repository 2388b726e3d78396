// Building and writing text in a signal handler.
#pragma once

#include "runtime/base/Layers.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <poll.h>
#include <string_view>
#include <unistd.h>

namespace mpilint::base {

struct Hex {
  std::uint64_t value;
};

/// What does not fit is dropped.
class SafeText {
public:
  SafeText &operator<<(std::string_view text) {
    size_ += text.copy(bytes_.data() + size_, bytes_.size() - 1 - size_);
    return *this;
  }
  SafeText &operator<<(std::int64_t number) { return append(number, 10); }
  SafeText &operator<<(Hex number) { return (*this << "0x").append(number.value, 16); }

  const char *get() const { return bytes_.data(); }
  std::string_view view() const { return {bytes_.data(), size_}; }

private:
  template <class Integer> SafeText &append(Integer number, int base) {
    std::array<char, 24> digits{};
    const char *end = std::to_chars(digits.begin(), digits.end(), number, base).ptr;
    return *this << std::string_view(digits.data(), end - digits.data());
  }

  std::array<char, 768> bytes_{};
  std::size_t size_ = 0;
};

/// Whether that descriptor is a terminal, and NO_COLOR is not set.
inline bool wantsColour(int descriptor) {
  const char *noColour = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && (noColour == nullptr || *noColour == '\0');
}

inline bool writeAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0)
      text.remove_prefix(written);
    else if (pollfd room{descriptor, POLLOUT, 0}; errno == EAGAIN)
      poll(&room, 1, -1);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

} // namespace mpilint::base
