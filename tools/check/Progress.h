// A progress bar on stderr, drawn only on a terminal.
#pragma once

#include <string_view>

namespace mpilint {

class ProgressBar {
public:
  ProgressBar();
  ~ProgressBar() { clear(); }

  void show(std::size_t done, std::size_t total, std::string_view activity) const;
  /// Call before printing anything else.
  void clear() const;

private:
  bool visible_;
};

} // namespace mpilint
