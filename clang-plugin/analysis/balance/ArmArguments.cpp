// Compares the arguments of the collectives that both arms of a branch make.
#include "clang-plugin/analysis/balance/Balance.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

constexpr std::size_t maxLeading = 8;

/// Positions in `comparedRoles`.
enum : std::size_t { Root, Op, Count, Type };

/// Where one call has a constant and the other a choice of two, takes the one that differs.
void pickDifferingAlternatives(Event &a, Event &b) {
  for (std::size_t i = 0; i < a.arguments.size(); ++i) {
    Event &chooser = a.alternatives[i].constant ? a : b;
    if (a.alternatives[i].constant && b.alternatives[i].constant)
      a.arguments[i] = b.arguments[i] = {};
    else if (chooser.alternatives[i].constant && a.arguments[i] == b.arguments[i])
      chooser.arguments[i] = chooser.alternatives[i];
  }
}

/// The position in `comparedRoles` of an argument in which the two calls cannot match.
std::optional<std::size_t> findMismatch(const Event &a, const Event &b) {
  const auto differ = [&](std::size_t i) {
    return a.arguments[i].constant && b.arguments[i].constant &&
           a.arguments[i].constant != b.arguments[i].constant;
  };
  const auto agree = [&](std::size_t i) {
    return (a.arguments[i].constant || a.arguments[i].entry != none) &&
           a.arguments[i] == b.arguments[i];
  };

  // The negative roots are those of intercommunicators.
  if (a.arguments[Root].constant.value_or(0) < 0 || b.arguments[Root].constant.value_or(0) < 0)
    return std::nullopt;
  if (differ(Root) || differ(Op))
    return differ(Root) ? Root : Op;
  // Outside reductions only the product of count and type matters.
  if (differ(Count) && (a.isReduction || agree(Type)))
    return Count;
  if (differ(Type) && (a.isReduction || agree(Count)) && a.arguments[Count].constant != 0)
    return Type;
  return std::nullopt;
}

} // namespace

bool Balance::collectLeading(BlockId start, BlockId stop, std::vector<Event> &events) {
  for (BlockId at = start; at != stop && at != flow_.end(); --budget_) {
    for (const Occurrence &occurrence : occurrencesIn(at)) {
      llvm::append_range(events, occurrence.collectives.leading);
      if (!occurrence.collectives.leadingIsAll || events.size() > maxLeading) {
        events.resize(std::min(events.size(), maxLeading));
        return false;
      }
    }
    const Block &block = flow_[at];
    const BlockId next = block.join;
    if (next == none || next <= at)
      return false;
    for (const BlockId side : block.successors)
      if (flow_.isKept(at, side) &&
          along(all_, at, side).value_or(Sequence()) != all_.from[next].value_or(Sequence()))
        return false;
    at = next;
  }
  return true;
}

void Balance::compareArguments(BlockId branch, std::vector<Imbalance> &found) {
  std::array<std::vector<Event>, 2> events;
  for (const std::size_t side : {0, 1})
    collectLeading(flow_[branch].successors[side], flow_[branch].join, events[side]);
  for (auto [a, b] : llvm::zip(events[0], events[1])) {
    if (a.kind != b.kind || paths_.members(a.comm) != paths_.members(b.comm))
      return;
    Sink sink;
    sink.kind = Sink::Kind::ArmArguments;
    sink.site = siteOf(branch);
    sink.chain = a.chain;
    sink.otherChain = b.chain;
    pickDifferingAlternatives(a, b);
    if (a.comm != b.comm) {
      if (!a.blocks)
        return;
      sink.role = Role::Comm;
    } else if (const std::optional<std::size_t> index = findMismatch(a, b)) {
      sink.role = comparedRoles[*index];
      sink.arguments = {a.arguments[*index], b.arguments[*index]};
    } else if (a.isReduction &&
               a.arguments[Count].constant.has_value() != b.arguments[Count].constant.has_value()) {
      // Had the variable always that value, the code would not need two calls.
      sink.role = Role::Count;

      sink.arguments = {a.arguments[Count], b.arguments[Count]};
    } else {
      continue;
    }
    found.push_back({.block = branch, .comm = a.comm, .sink = std::move(sink)});
    return;
  }
}

} // namespace mpilint
