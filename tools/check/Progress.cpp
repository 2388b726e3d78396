// A progress bar on stderr, drawn only on a terminal.
#include "tools/check/Progress.h"

#include "tools/support/System.h"

#include <fmt/format.h>

#include <sys/ioctl.h>

namespace mpilint {

ProgressBar::ProgressBar() : visible_(isTerminal(stderr)) {}

void ProgressBar::show(std::size_t done, std::size_t total, std::string_view activity) const {
  if (!visible_)
    return;
  constexpr std::size_t width = 24;
  std::string line = fmt::format("[{:<{}}] {}/{} {}", std::string(width * done / total, '='), width,
                                 done, total, activity);
  winsize window{};
  ioctl(fileno(stderr), TIOCGWINSZ, &window);
  fmt::print(stderr, "\r{:.{}}\033[K", line, window.ws_col > 1 ? window.ws_col - 1 : 79);
}

void ProgressBar::clear() const {
  if (visible_)
    fmt::print(stderr, "\r\033[K");
}

} // namespace mpilint
