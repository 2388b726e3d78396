// Shows a test program its own frame array, through the runtime's capture and decoding.
#include "runtime/paths/PathFrames.h"
#include "runtime/paths/SiteTables.h"
#include "runtime/recorder/FrameArray.h"

#include <algorithm>
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>
#include <mutex>

using namespace mpilint;
using namespace mpilint::recorder;

namespace {

struct Probe {
  RankPaths paths;
  SiteTables tables;
  std::mutex lock;

  Probe() {
    usePathArea(&paths);
    dl_iterate_phdr(
        [](dl_phdr_info *module, std::size_t, void *tables) {
          const char *name = module->dlpi_name;
          static_cast<SiteTables *>(tables)->addModule(name[0] != '\0' ? name : "/proc/self/exe");
          return 0;
        },
        &tables);
  }
};

Probe &probe() {
  static auto *instance = new Probe;
  return *instance;
}

RawPath capture(Caller caller) {
  const std::lock_guard lock(probe().lock);
  return findPath(probe().paths, capturePath(caller)).value();
}

/// The exported functions on the stack from `main` in, without the innermost, which is ours.
[[gnu::always_inline]] inline std::vector<std::string> unwoundFunctions() {
  std::array<void *, 256> addresses{};
  const int depth = backtrace(addresses.data(), addresses.size());
  std::vector<std::string> names;
  for (int i = 1; i < depth && (names.empty() || names.front() != "main"); ++i) {
    Dl_info symbol{};
    dladdr(static_cast<char *>(addresses[i]) - 1, &symbol);
    names.insert(names.begin(), symbol.dli_sname != nullptr ? symbol.dli_sname : "?");
  }
  return names;
}

} // namespace

// Named like MPI's, so that the plugin takes a call to them for the end of a path.
#pragma GCC visibility push(default)
extern "C" {

/// Prints "label: inner:line < outer:line", with "..." for what is not recorded.
void MPIX_Show_path(const char *label) {
  const RawPath path = capture(MPILINT_CALLER());
  std::vector<std::string> words;
  if (path.returnAddress != 0)
    words.emplace_back("...");
  for (const SourceFrame &frame : decode(path, probe().tables)) {
    words.push_back(fmt::format("{}:{}", frame.function, frame.line));
    if (frame.gapBelow)
      words.emplace_back("...");
  }
  fmt::print("{}: {}.\n", label, fmt::join(words, " < "));
  std::fflush(stdout);
}

void MPIX_Show_path_id() {
  probe();
  fmt::print("{:x}\n", capturePath(MPILINT_CALLER()));
}

/// How many frames the array itself holds.
unsigned MPIX_Awake_frames() { return liveDepth(*frameThread.frames, MPILINT_CALLER().stackTop); }

/// Ends the program unless the frame array has these lines and the unwinder's functions.
void MPIX_Check_path(const unsigned *lines, unsigned depth) {
  std::vector<unsigned> recordedLines;
  std::vector<std::string> recorded;
  for (const PathFrame &step : framesOf(capture(MPILINT_CALLER()), probe().tables)) {
    recordedLines.push_back(step.line());
    if (step.gapBelow)
      recorded.emplace_back("...");
    if (step.function != 0)
      recorded.push_back(step.routine->name);
  }
  const std::span expected(lines, depth);
  const std::vector<std::string> unwound = unwoundFunctions();
  if (recorded == unwound && std::ranges::equal(recordedLines, expected))
    return;
  fmt::print(stderr, "array:    {}\nunwinder: {}\nlines:    {}\nexpected: {}\n",
             fmt::join(recorded, " "), fmt::join(unwound, " "), fmt::join(recordedLines, " "),
             fmt::join(expected, " "));
  std::_Exit(1);
}
}
#pragma GCC visibility pop
