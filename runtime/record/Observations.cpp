#include "runtime/record/Observations.h"

#include "runtime/base/Hash.h"

namespace mpilint::record {
namespace {

struct ObservationCounts {
  std::int32_t worldSize;
  std::uint32_t sawSmallerCommunicator;
  std::uint32_t observations;
  std::uint32_t paths;
};

template <class T> T takeValue(ByteView &rest) {
  const T value = load<T>(rest);
  rest = slice(rest, sizeof value);
  return value;
}

ByteView takeCounted(ByteView &rest) {
  const auto size = takeValue<std::size_t>(rest);
  const ByteView bytes = slice(rest, 0, size);
  rest = slice(rest, size);
  return bytes;
}

} // namespace

std::uint64_t distanceOf(const Compared &compared) {
  // Subtracting reals could raise an exception in the program's floating-point environment.
  if (comparesReals(compared.id) && compared.left != compared.right)
    return mix(compared.left, compared.right);
  return static_cast<std::uint64_t>(compared.left) - compared.right;
}

bool Sample::differs() const {
  return collective != 0 && std::ranges::any_of(kept(), [&](const Operands &each) {
           return distanceOf(each.compared) != distanceOf(ranks[0].compared);
         });
}

void Sample::merge(const Sample &higher) {
  if (collective != higher.collective)
    collective = 0;
  for (const Operands &each : higher.kept())
    if (count < ranks.size())
      ranks[count++] = each;
    else if (!differs() && distanceOf(each.compared) != distanceOf(ranks[0].compared))
      ranks.back() = each;
}

void Observation::merge(const Observation &higher) {
  ranks += higher.ranks;
  collectivesDiffer |= higher.collectivesDiffer || collectives != higher.collectives;
  operandsDiffer |= higher.operandsDiffer || operands != higher.operands;
  roundsDiffer |= higher.roundsDiffer || rounds != higher.rounds;
  firstRoundsDiffer |= higher.firstRoundsDiffer || firstRound != higher.firstRound;
  hasSlept |= higher.hasSlept;
  choseMembers &= higher.choseMembers;
  first.merge(higher.first);
  last.merge(higher.last);
}

std::string Observations::encode() const {
  std::string bytes;
  const auto add = [&](const auto &value) { bytes += textOf(bytesOf(value)); };
  const auto addCounted = [&](ByteView content) {
    add(content.size());
    bytes += textOf(content);
  };
  add(ObservationCounts{worldSize, sawSmallerCommunicator, static_cast<std::uint32_t>(byKey.size()),
                        static_cast<std::uint32_t>(paths.size())});
  for (const auto &[key, observation] : byKey)
    add(observation);
  for (const auto &[id, frames] : paths) {
    add(id);
    addCounted(std::as_bytes(std::span(frames)));
  }
  for (const std::string &module : modules)
    addCounted(bytesOfText(module));
  return bytes;
}

void Observations::merge(ByteView higher) {
  const auto counts = takeValue<ObservationCounts>(higher);
  worldSize = counts.worldSize;
  sawSmallerCommunicator |= counts.sawSmallerCommunicator != 0;
  for (std::uint32_t i = 0; i < counts.observations; ++i) {
    const auto observation = takeValue<Observation>(higher);
    if (const auto [entry, isNew] = byKey.try_emplace(observation.key, observation); !isNew)
      entry->second.merge(observation);
  }
  for (std::uint32_t i = 0; i < counts.paths; ++i) {
    std::vector<FrameWord> &frames = paths[takeValue<PathId>(higher)];
    frames.clear();
    forEachElement<FrameWord>(takeCounted(higher), [&](FrameWord word) { frames.push_back(word); });
  }
  while (!higher.empty())
    modules.emplace(textOf(takeCounted(higher)));
}

} // namespace mpilint::record
