// Judges, from one rank's own paths and the others' IDs alone, whether two collectives have
// slipped.
#include "runtime/recorder/Slips.h"

#include "runtime/base/LoadedModules.h"
#include "runtime/paths/PathFrames.h"
#include "runtime/paths/PythonLayout.h"
#include "runtime/paths/SiteTables.h"
#include "runtime/recorder/FrameArray.h"
#include "runtime/recorder/Unwind.h"

#include <bitset>
#include <unistd.h>

namespace mpilint::recorder {
namespace {

const SiteTables &ownTables() {
  static auto *tables = new SiteTables; // Outlives the program's static destructors.
  tables->addLoadedModules();
  return *tables;
}

/// Two of this rank's paths, which part at a step that both have recorded.
struct Fork {
  const SiteTables *tables = nullptr;
  std::array<RawPath, 2> raw;
  std::array<std::vector<PathFrame>, 2> steps{};
  std::size_t shared = 0;

  [[nodiscard]] bool isInOneRoutine() const {
    return sameRoutine(steps[0][shared], steps[1][shared]);
  }
  [[nodiscard]] std::span<const PathFrame> tail(unsigned side) const {
    return std::span(steps[side]).subspan(shared + 1);
  }
};

std::optional<Fork> forkOf(PathId first, PathId second) {
  const RankPaths *paths = pathArea();
  const std::optional<RawPath> a = paths != nullptr ? findPath(*paths, first) : std::nullopt;
  const std::optional<RawPath> b = paths != nullptr ? findPath(*paths, second) : std::nullopt;
  if (!a || !b || a->frames.empty() || b->frames.empty())
    return std::nullopt;
  Fork fork{&ownTables(), {*a, *b}};
  fork.steps = {framesOf(*a, *fork.tables), framesOf(*b, *fork.tables)};
  fork.shared = sharedFrames(fork.steps[0], fork.steps[1]);
  for (const std::vector<PathFrame> &steps : fork.steps)
    if (fork.shared == steps.size() || steps[fork.shared].gapBelow)
      return std::nullopt;
  return fork;
}

/// Whether `other` is one side's path, but for the line from which it leaves the fork. Another
/// rank's path is only an ID here, so this tries each site that could stand in.
bool isTwin(const Fork &fork, unsigned side, PathId other) {
  RawPath twin = fork.raw[side];
  for (FrameWord &word : twin.frames) {
    const SiteTables::FunctionRef *found = fork.tables->findFunction(word.function);
    const std::uint16_t own = word.site;
    for (unsigned index = 0; found != nullptr && index < found->function->places.size(); ++index) {
      word.site = siteCode(index, callsMpi(own));
      if (idOfPath(twin.frames) != other)
        continue;
      const std::vector<PathFrame> steps = framesOf(twin, *fork.tables);
      return steps.size() == fork.steps[side].size() && areOppositeArms(steps, fork.steps[side]) &&
             sharedFrames(std::span(steps).subspan(fork.shared + 1), fork.tail(side)) ==
                 fork.tail(side).size();
    }
    word.site = own;
  }
  return false;
}

std::vector<std::uint64_t> ownCallers(PathId path) {
  if (const RankCallers *area = callerArea())
    for (const CallerNode &node : std::span(area->nodes).first(area->nodesUsed))
      if (node.endsPath != 0 && node.value == path)
        return callersOf(node, bytesOf(area->nodes));
  return {};
}

/// Only x86-64 has unwound paths. Bytes that may be a call by name, even through the GOT, are one.
bool followsIndirectCall(std::uint64_t returnAddress) {
  std::array<std::uint8_t, 6> code{};
  return readMemory(getpid(), returnAddress - code.size(), code.data(), code.size()) &&
         code[1] != 0xe8 && (code[0] != 0xff || code[1] != 0x15);
}

using TableSlots = std::bitset<512>;

/// The places that a function has in tables of virtual functions. Such a table
/// is constant, and starts with a zero. Sanitizers would object to reading between the tables.
[[gnu::no_sanitize("address")]] TableSlots virtualSlotsOf(std::uintptr_t function) {
  const LoadedModule module = moduleAt(function);
  TableSlots slots;
  for (const auto &segment : module.segments) {
    // Only where nothing is relocated do the tables lie among the other constants.
    if (segment.p_type != PT_GNU_RELRO &&
        (module.bias != 0 || segment.p_type != PT_LOAD || segment.p_flags != PF_R))
      continue;
    const std::uintptr_t begin = module.bias + segment.p_vaddr;
    std::size_t slot = 0;
    for (std::uintptr_t at = (begin + 7) / 8 * 8; at + 8 <= begin + segment.p_filesz; at += 8) {
      const std::uintptr_t word = *reinterpret_cast<const std::uintptr_t *>(at);
      slot = word == 0 ? 0 : slot + 1;
      if (word == function && slot < slots.size())
        slots.set(slot);
    }
  }
  return slots;
}

} // namespace

bool isLateArrival(Pairing earlier, Pairing now) {
  const std::optional<Fork> fork = forkOf(earlier.own, now.own);
  if (!fork)
    return false;
  if (fork->isInOneRoutine())
    return !areAlternatives(fork->steps[0], fork->steps[1], threadTrail());
  // A function that has slept may be missing from the other path.
  const Trail *trail = threadTrail();
  for (const std::vector<PathFrame> &steps : fork->steps)
    if (trail != nullptr && trail->hasLost(steps[fork->shared].function))
      return false;
  // One indirect call leads to both. Paths with nothing in common come from different threads.
  return fork->shared > 0 && earlier.own == now.other;
}

bool isSwap(Pairing earlier, Pairing now) {
  const std::optional<Fork> fork = forkOf(earlier.own, now.own);
  return fork && fork->isInOneRoutine() && !fork->tail(0).empty() && !fork->tail(1).empty() &&
         !sameRoutine(fork->tail(0).front(), fork->tail(1).front()) &&
         !areAlternatives(fork->steps[0], fork->steps[1]) && isTwin(*fork, 0, now.other) &&
         isTwin(*fork, 1, earlier.other);
}

bool isIndirectSwap(Pairing earlier, Pairing now) {
  if (earlier.own != now.other || earlier.other != now.own)
    return false;
  const std::vector<std::uint64_t> a = ownCallers(earlier.own);
  const std::vector<std::uint64_t> b = ownCallers(now.own);
  const auto [inA, inB] = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  if (inA == a.rbegin() || inA == a.rend() || inB == b.rend() ||
      ScriptPlace::isOne(inA[-1] | *inA | *inB))
    return false;
  // An optimiser makes the arms of a branch look like two functions too, when it turns their calls
  // into jumps or moves one to the cold code. But those do not override each other.
  return followsIndirectCall(inA[-1]) && functionAround(*inA) != functionAround(*inB) &&
         (virtualSlotsOf(functionAround(*inA)) & virtualSlotsOf(functionAround(*inB))).any();
}

} // namespace mpilint::recorder
