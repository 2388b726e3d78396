#include "runtime/paths/PythonLayout.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <sys/uio.h>

namespace mpilint::paths {
namespace {

// clang-format off
constexpr PythonLayout fixedLayouts[] = {
    {.minor = 10, .firstInterpreter = 32, .firstThread = 8, .collecting = 816, .threadHandle = 176,
     .frame = 24, .previous = 24, .code = 32, .instruction = 96,
     .file = 104, .name = 112, .firstLine = 40, .lines = 120, .asciiData = 48, .otherData = 72},
    {.minor = 11, .firstInterpreter = 40, .firstThread = 16, .collecting = 848, .systemId = 160,
     .cFrame = 56, .frame = 8, .previous = 48, .code = 32, .instruction = 56, .owner = 69,
     .file = 112, .name = 128, .firstLine = 72, .lines = 136, .bytecode = 184,
     .asciiData = 48, .otherData = 72},
    {.minor = 12, .firstInterpreter = 40, .firstThread = 72, .collecting = 312, .systemId = 144,
     .cFrame = 56, .frame = 0, .previous = 8, .code = 0, .instruction = 56, .owner = 70,
     .file = 112, .name = 128, .firstLine = 68, .lines = 136, .bytecode = 192},
};

/// From 3.13 on, `_PyRuntime` begins with a table of offsets for debuggers. Here each field tells
/// where in that table its offset is, which only a new minor version may change.
struct PublishedLayout {
  PythonLayout places;
  std::uint32_t collector; ///< Within the interpreter. `collecting` is within that.
};
constexpr PublishedLayout publishedLayouts[] = {
    {{.minor = 13, .firstInterpreter = 40, .nextInterpreter = 64, .firstThread = 72,
      .collecting = 576, .nextThread = 168, .interpreter = 176, .systemId = 200, .frame = 184,
      .previous = 232, .code = 240, .instruction = 248, .owner = 264,
      .file = 280, .name = 296, .firstLine = 312, .lines = 304, .bytecode = 344,
      .type = 360, .bytesSize = 520, .bytesData = 528,
      .textLength = 552, .textState = 544, .asciiData = 560}, 80},
    {{.minor = 14, .firstInterpreter = 40, .nextInterpreter = 64, .firstThread = 72,
      .collecting = 656, .nextThread = 192, .interpreter = 200, .systemId = 224, .frame = 208,
      .previous = 256, .code = 264, .instruction = 272, .owner = 288, .codeCopy = 304,
      .file = 320, .name = 336, .firstLine = 352, .lines = 344, .bytecode = 384, .codeCopies = 392,
      .type = 408, .bytesSize = 600, .bytesData = 608,
      .textLength = 632, .textState = 624, .asciiData = 640}, 88},
    {{.minor = 15, .firstInterpreter = 40, .nextInterpreter = 64, .firstThread = 72,
      .collecting = 760, .nextThread = 192, .interpreter = 200, .systemId = 248, .frame = 208,
      .previous = 320, .code = 328, .instruction = 336, .owner = 352, .codeCopy = 368,
      .file = 384, .name = 400, .firstLine = 416, .lines = 408, .bytecode = 448, .codeCopies = 456,
      .type = 472, .bytesSize = 696, .bytesData = 704,
      .textLength = 728, .textState = 720, .asciiData = 736}, 88},
};
// clang-format on

std::optional<PythonLayout> readPublished(pid_t process, std::uint64_t runtime,
                                          const PublishedLayout &published) {
  std::array<std::uint64_t, 128> table{};
  if (!readMemory(process, runtime, table.data(), sizeof table) ||
      std::memcmp(table.data(), "xdebugpy", sizeof table[0]) != 0)
    return std::nullopt;
  using L = PythonLayout;
  L layout = published.places;
  for (const auto field :
       {&L::firstInterpreter, &L::nextInterpreter, &L::firstThread, &L::collecting, &L::nextThread,
        &L::interpreter,      &L::systemId,        &L::frame,       &L::previous,   &L::code,
        &L::instruction,      &L::owner,           &L::codeCopy,    &L::file,       &L::name,
        &L::firstLine,        &L::lines,           &L::bytecode,    &L::codeCopies, &L::type,
        &L::bytesSize,        &L::bytesData,       &L::textLength,  &L::textState,  &L::asciiData})
    if (layout.*field != L::none)
      layout.*field = table[layout.*field / sizeof table[0]];
  layout.collecting += table[published.collector / sizeof table[0]];
  layout.otherData = layout.asciiData + 16;
  if (const bool freeThreaded = table[2] != 0; !freeThreaded)
    layout.codeCopy = L::none;
  else if (layout.minor >= 14)
    layout.kindShift = 8;
  return layout;
}

} // namespace

bool readMemory(pid_t process, std::uint64_t address, void *out, std::size_t size) {
  const iovec here{out, size};
  const iovec there{reinterpret_cast<void *>(address), size};
  const int savedError = errno;
  const bool whole = process_vm_readv(process, &here, 1, &there, 1, 0) == ssize_t(size);
  errno = savedError;
  return whole;
}

std::optional<PythonLayout> findPythonLayout(pid_t process, const SymbolFinder &find) {
  const std::uint64_t runtime = find("_PyRuntime");
  if (runtime == 0)
    return std::nullopt;
  // `Py_Version` is new in 3.11, and `PyIter_Send` in 3.10.
  std::uint64_t version = find("PyIter_Send") != 0 ? 0x030a0000 : 0;
  if (const std::uint64_t address = find("Py_Version");
      address != 0 && !readMemory(process, address, &version, sizeof version))
    return std::nullopt;
  const std::uint64_t minor = (version >> 16) - 0x300;

  std::optional<PythonLayout> layout;
  for (const PythonLayout &fixed : fixedLayouts)
    // A build that traces references has larger objects.
    if (fixed.minor == minor && find("_Py_ForgetReference") == 0)
      layout = fixed;
  // Before the final release, the table itself may still change.
  for (const PublishedLayout &published : publishedLayouts)
    if (published.places.minor == minor && (version & 0xf0) >= 0xc0)
      layout = readPublished(process, runtime, published);
  if (layout) {
    layout->runtime = runtime;
    layout->codeType = find("PyCode_Type");
  }
  return layout;
}

} // namespace mpilint::paths
