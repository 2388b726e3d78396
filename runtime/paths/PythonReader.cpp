#include "runtime/paths/PythonReader.h"

#include "runtime/base/Hash.h"

namespace mpilint::paths {
namespace {

/// Bounds the walk of a list that another thread is changing.
constexpr int mostLinks = 4096;

/// Where the GNU C library keeps a thread's ID, in what a `pthread_t` points to.
#ifdef __aarch64__
constexpr std::uint32_t idInThreadHandle = 208;
#else
constexpr std::uint32_t idInThreadHandle = 720;
#endif

/// Finds the line of an offset in the bytecode, from a code object's table. `next` gives its bytes,
/// and -1 at their end. The format of 3.10 is pairs of steps.
template <class Next> std::int64_t lineInPairs(Next next, std::int64_t line, std::int64_t offset) {
  for (int size = 0; offset >= 0 && (size = next()) >= 0; offset -= size)
    if (const auto step = static_cast<std::int8_t>(next()); step != INT8_MIN)
      line += step;
  return line;
}

/// The same from 3.11 on, where only the first byte of an entry has its top bit set.
template <class Next>
std::int64_t lineInEntries(Next next, std::int64_t line, std::int64_t offset) {
  for (int byte = 0; offset >= 0 && (byte = next()) >= 0;) {
    if (byte < 0x80)
      continue;
    offset -= std::int64_t{2} * ((byte & 7) + 1);
    if (const int form = byte >> 3 & 15; form >= 10 && form <= 12) {
      line += form - 10;
    } else if (form == 13 || form == 14) {
      std::int64_t step = 0;
      for (int shift = 0, digit = 64; (digit & 64) != 0 && shift < 36; shift += 6)
        step |= std::int64_t{(digit = next()) & 63} << shift;
      line += (step & 1) != 0 ? -(step >> 1) : step >> 1;
    }
  }
  return line;
}

} // namespace

struct PythonReader::Text {
  std::array<char, ScriptPlace::longestText> bytes;
  std::size_t size = 0;

  void put(std::uint32_t byte) {
    if (size < bytes.size())
      bytes[size++] = static_cast<char>(byte);
  }
  /// As UTF-8. Python keeps the bytes of a file name that it cannot decode as surrogates.
  void putCharacter(std::uint32_t character) {
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff))
      return put(character);
    int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    put(0xff80 >> more | character >> (6 * more));
    while (more-- > 0)
      put(0x80 | (character >> (6 * more) & 63));
  }
};

bool PythonReader::copy(std::uint64_t address, void *out, std::size_t size) const {
  if (process_ != 0)
    return readMemory(process_, address, out, size);
  std::memcpy(out, reinterpret_cast<const void *>(address), size);
  return true;
}

template <class T> [[gnu::always_inline]] inline T PythonReader::at(std::uint64_t address) const {
  if (process_ == 0)
    return *reinterpret_cast<const T *>(address);
  T value{};
  return copy(address, &value, sizeof value) ? value : T{};
}

std::uint64_t PythonReader::findThread(int systemId) const {
  int links = mostLinks;
  for (std::uint64_t interpreter = at(layout_.runtime + layout_.firstInterpreter);
       interpreter != 0 && --links > 0; interpreter = at(interpreter + layout_.nextInterpreter))
    for (std::uint64_t thread = at(interpreter + layout_.firstThread); thread != 0 && --links > 0;
         thread = at(thread + layout_.nextThread))
      if (systemId == (layout_.systemId != PythonLayout::none
                           ? static_cast<int>(at(thread + layout_.systemId))
                           : at<int>(at(thread + layout_.threadHandle) + idInThreadHandle)))
        return thread;
  return 0;
}

template <class Visit> void PythonReader::forEachFrame(std::uint64_t thread, Visit visit) const {
  constexpr std::uint8_t ownedByInterpreter = 3;
  constexpr std::uint64_t tagBits = 3;
  const std::uint64_t holder =
      thread != 0 && layout_.cFrame != PythonLayout::none ? at(thread + layout_.cFrame) : thread;
  int links = mostLinks;
  for (std::uint64_t frame = holder != 0 ? at(holder + layout_.frame) : 0;
       frame != 0 && --links > 0; frame = at(frame + layout_.previous)) {
    if (layout_.owner != PythonLayout::none &&
        at<std::uint8_t>(frame + layout_.owner) >= ownedByInterpreter)
      continue;
    const std::uint64_t code = at(frame + layout_.code) & ~tagBits;
    if (code == 0 || at(code + layout_.type) != layout_.codeType || !visit(Frame{frame, code}))
      return;
  }
}

bool PythonReader::isCollecting(std::uint64_t thread) const {
  return at<int>(at(thread + layout_.interpreter) + layout_.collecting) != 0;
}

std::int64_t PythonReader::offsetIn(Frame frame) const {
  if (layout_.bytecode == PythonLayout::none)
    return std::int64_t{2} * at<int>(frame.address + layout_.instruction);
  std::uint64_t start = frame.code + layout_.bytecode;
  // Without the global lock, each thread runs a copy of its own.
  if (layout_.codeCopy != PythonLayout::none)
    start = at(at(frame.code + layout_.codeCopies) +
               sizeof start * (1 + at<std::uint32_t>(frame.address + layout_.codeCopy)));
  return static_cast<std::int64_t>(at(frame.address + layout_.instruction) - start);
}

std::uint64_t PythonReader::hashFrames(std::uint64_t thread) const {
  std::uint64_t hash = 0;
  std::size_t count = 0;
  // New code can take the address of some that was freed, so its names count too.
  forEachFrame(thread, [&](Frame frame) {
    hash =
        mix(hash, mix(frame.code + offsetIn(frame), at(frame.code + layout_.name)) +
                      mix(at(frame.code + layout_.file), at<int>(frame.code + layout_.firstLine)));
    return ++count < stackCapacity;
  });
  return count == 0 ? 0 : mix(hash, isCollecting(thread) ? 1 : 0) | 1;
}

std::uint32_t PythonReader::lineOf(Frame frame) const {
  constexpr std::uint64_t largestTable = 1 << 24;
  const std::uint64_t table = at(frame.code + layout_.lines);
  const std::uint64_t size = std::min(at(table + layout_.bytesSize), largestTable);
  std::array<std::uint8_t, 256> piece{};
  std::uint64_t position = 0;
  const auto next = [&]() -> int {
    if (position >= size || (position % piece.size() == 0 &&
                             !copy(table + layout_.bytesData + position, piece.data(),
                                   std::min<std::uint64_t>(piece.size(), size - position))))
      return -1;
    return piece[position++ % piece.size()];
  };
  const int first = at<int>(frame.code + layout_.firstLine);
  return std::max<std::int64_t>(layout_.minor == 10 ? lineInPairs(next, first, offsetIn(frame))
                                                    : lineInEntries(next, first, offsetIn(frame)),
                                1);
}

bool PythonReader::append(Text &text, std::uint64_t string) const {
  const std::uint32_t state = at<std::uint32_t>(string + layout_.textState) >> layout_.kindShift;
  const std::size_t width = state & 7;
  const bool compact = (state & 8) != 0;
  const bool ascii = (state & 16) != 0;
  if (width != 1 && width != 2 && width != 4)
    return false;
  // An instance of a subclass of `str` keeps its characters elsewhere.
  const std::uint64_t data = !compact ? at(string + layout_.otherData)
                                      : string + (ascii ? layout_.asciiData : layout_.otherData);
  const std::size_t size =
      width * std::min<std::uint64_t>(at(string + layout_.textLength), text.bytes.size());
  std::array<std::uint8_t, 256> piece{};
  for (std::size_t position = 0; position < size; position += width) {
    if (position % piece.size() == 0 &&
        !copy(data + position, piece.data(), std::min(piece.size(), size - position)))
      return false;
    std::uint32_t character = 0;
    std::memcpy(&character, &piece[position % piece.size()], width);
    text.putCharacter(character);
  }
  return true;
}

std::size_t PythonReader::readFrames(std::uint64_t thread, std::span<std::uint64_t> out,
                                     const Namer &name) const {
  std::size_t count = 0;
  std::size_t withinCollector = 0;
  bool whole = true;
  forEachFrame(thread, [&](Frame frame) {
    Text text;
    whole = append(text, at(frame.code + layout_.name));
    const bool isDestructor = std::string_view(text.bytes.data(), text.size).ends_with("__del__");
    text.put('\n');
    whole = whole && append(text, at(frame.code + layout_.file));
    if (whole)
      out[count++] = name({text.bytes.data(), text.size}, lineOf(frame));
    withinCollector = isDestructor ? count : withinCollector;
    return whole && count + 1 < out.size();
  });
  if (!whole || count == 0)
    return 0;
  if (isCollecting(thread)) {
    std::ranges::copy_backward(out.subspan(withinCollector, count - withinCollector),
                               out.data() + count + 1);
    ++count;
    out[withinCollector] = name(collectorFrame, 0);
  }
  return count;
}

} // namespace mpilint::paths
