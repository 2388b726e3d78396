#include "tools/diagnosis/ScriptFrames.h"

#include <utility>

namespace mpilint::diagnosis {
namespace {

bool hasPart(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool isInMpi4py(const Symbols &symbols, Address address) {
  return hasPart(symbols.pathOf(address), "/mpi4py/MPI.");
}

/// Python's own tracebacks leave out the first, and the others only start the script.
bool isStartUpCode(const StackFrame &frame) {
  return frame.file.starts_with("<frozen importlib") || frame.file == "<frozen runpy>" ||
         frame.file.ends_with("/runpy.py") || frame.file.ends_with("/mpi4py/run.py") ||
         frame.file.ends_with("/mpi4py/__main__.py");
}

} // namespace

bool isPythonGlue(Symbols &symbols, Address address) {
  const std::string_view path = symbols.pathOf(address);
  if (symbols.isScript(address) || (!hasPart(path, ".cpython-3") && !path.ends_with(".abi3.so")))
    return false;
  if (isInMpi4py(symbols, address))
    return true;
  const std::string &function = symbols.framesAt(address).back().function;
  return function.empty() || function.starts_with("__pyx") || function.starts_with("__Pyx") ||
         hasPart(function, "pybind11::");
}

std::vector<Address> libraryEntries(Symbols &symbols, std::span<const Address> native) {
  std::vector<Address> entries;
  for (const Address address : native) {
    if (symbols.isPlumbing(address) || isPythonGlue(symbols, address))
      continue;
    if (!entries.empty() && moduleOf(entries.back()) == moduleOf(address) &&
        symbols.framesAt(entries.back()).front().line == 0)
      entries.pop_back();
    entries.push_back(address);
  }
  return entries;
}

void appendScriptFrames(Symbols &symbols, std::span<const Address> native,
                        std::span<const Address> script, Stack &stack) {
  const auto caller =
      std::ranges::find_if(native, [&](Address address) { return !symbols.isPlumbing(address); });
  bool callsMpi4py = caller != native.end() && isInMpi4py(symbols, *caller);
  for (const Address address : script) {
    for (StackFrame frame : symbols.framesAt(address)) {
      frame.callsMpi4py = std::exchange(callsMpi4py, false);
      if (!isStartUpCode(frame))
        stack.push_back(std::move(frame));
    }
  }
}

} // namespace mpilint::diagnosis
