#include "runtime/recorder/Python.h"

#include "runtime/base/Files.h"
#include "runtime/base/Hash.h"
#include "runtime/base/LoadedModules.h"
#include "runtime/paths/PythonReader.h"
#include "runtime/recorder/LiveRecord.h"

#include <dlfcn.h>
#include <unistd.h>
#include <utility>

namespace mpilint::recorder {
namespace {

constinit PythonLayout pythonLayout;
constinit LoadedModule interpreterModule;
/// It reads only the thread's own storage, and gives null once the interpreter is gone.
void *(*ownThreadState)() = nullptr;

std::size_t readPythonFrames(std::span<std::uint64_t> out, int systemId) {
  const PythonReader reader(pythonLayout, systemId != 0 ? getpid() : 0);
  return reader.readFrames(systemId != 0 ? reader.findThread(systemId)
                                         : reinterpret_cast<std::uintptr_t>(ownThreadState()),
                           out, nameScriptPlace);
}

} // namespace

void findPython() {
  const auto find = [](const char *name) {
    return reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, name));
  };
  const std::optional<PythonLayout> layout = findPythonLayout(getpid(), find);
  ownThreadState = reinterpret_cast<void *(*)()>(find("PyGILState_GetThisThreadState"));
  // The program must not come upon the error of a search that it did not make.
  dlerror();
  if (!layout || ownThreadState == nullptr)
    return;
  pythonLayout = *layout;
  interpreterModule = moduleAt(ownThreadState);
  hasPython = true;
  watchPythonExceptions();
}

bool isInInterpreter(std::uint64_t address) { return interpreterModule.holds(address); }

std::uint64_t hashPythonFrames() {
  return PythonReader(pythonLayout, 0)
      .hashFrames(reinterpret_cast<std::uintptr_t>(ownThreadState()));
}

std::size_t addPythonFrames(std::span<std::uint64_t, stackCapacity> stack, std::size_t depth,
                            int systemId) {
  std::array<std::uint64_t, stackCapacity> frames;
  const std::size_t count = hasPython ? readPythonFrames(frames, systemId) : 0;
  if (count == 0)
    return depth;
  depth = std::find_if(stack.data(), stack.data() + depth, isInInterpreter) - stack.data();
  // Of a library's frames, those nearest to the script say most.
  const std::size_t kept = std::min(depth, std::max(stackCapacity - count, stackCapacity / 4));
  std::memmove(stack.data(), stack.data() + (depth - kept), kept * sizeof stack[0]);
  const std::size_t added = std::min(count, stackCapacity - kept);
  std::copy_n(frames.begin(), added, stack.data() + kept);
  return kept + added;
}

std::uint64_t nameScriptPlace(std::string_view text, std::uint32_t line) {
  return ScriptPlace{live().internText(text.substr(0, ScriptPlace::longestText)), line}.address();
}

std::uint64_t stableScriptPlace(std::uint64_t address) {
  const ScriptPlace place = ScriptPlace::of(address);
  const std::string_view text =
      textOf(slice(live().file->bytes(), textOffset + place.text.offset, place.text.size));
  const std::hash<std::string_view> hash;
  return mix(hash(text.substr(0, text.find('\n'))), hash(fileNameOf(text)), place.line);
}

void samplePythonThreads() {
  struct Sampled {
    std::uint64_t callsBefore = UINT64_MAX;
    ScriptStack *sample = nullptr;
  };
  static auto &threads = *new std::map<int, Sampled>;
  live().forEach<ThreadRecord>(placement().localRank, ChunkKind::Thread, [](ThreadRecord &thread) {
    const std::uint64_t calls = thread.calls;
    const int systemId = thread.systemId;
    auto &[callsBefore, sample] = threads[thread.index];
    if (std::exchange(callsBefore, calls) != calls || systemId == 0 ||
        thread.current.phase != Phase::Outside)
      return;
    std::array<std::uint64_t, stackCapacity> frames{};
    const std::size_t depth = readPythonFrames(frames, systemId);
    if (depth == 0)
      return;
    if (sample == nullptr)
      sample = live().allocateChunk<ScriptStack>(ChunkKind::ScriptSample);
    if (sample->calls == calls && sample->stack == frames)
      return;
    shared(sample->depth).store(0);
    sample->thread = thread.index;
    sample->calls = calls;
    sample->stack = frames;
    shared(sample->depth).store(depth);
  });
}

} // namespace mpilint::recorder
