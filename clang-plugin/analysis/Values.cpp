// The values of one function, and the search from one of them back to what it depends on.
#include "clang-plugin/analysis/Values.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace mpilint {
namespace {

constexpr unsigned maxFormulaDepth = 4;

std::uint64_t numberOf(Operator op, const Value &a, const Value &b) {
  const auto combined = [](Operator how, std::uint64_t x, std::uint64_t y) {
    return mixHash(mixHash(static_cast<unsigned>(how), x), y);
  };
  switch (op) {
  case Operator::Not:
    return ~a.number;
  case Operator::NotEqual:
    return ~numberOf(Operator::Equal, a, b);
  case Operator::Greater:
    return numberOf(Operator::Less, b, a);
  case Operator::GreaterEqual:
    return ~numberOf(Operator::Less, a, b);
  case Operator::LessEqual:
    return ~numberOf(Operator::Less, b, a);
  case Operator::Equal:
    if (a.known.constant == 0 || b.known.constant == 0)
      return ~(a.known.constant == 0 ? b : a).number;
    return combined(op, std::min(a.number, b.number), std::max(a.number, b.number));
  case Operator::Less:
    // Ranks and counts are never negative.
    return a.known.constant == 0 ? b.number : combined(op, a.number, b.number);
  default:
    return combined(op, a.number, b.number);
  }
}

} // namespace

ValueId Values::add(std::uint64_t number, llvm::ArrayRef<ValueId> inputs) {
  Value &value = values_.add();
  value.number = number;
  for (const ValueId input : inputs)
    if (input != none)
      value.inputs.push_back(input);
  return values_.size() - 1;
}

ValueId Values::constant(std::int64_t value) {
  const ValueId id = add(mixHash(0xc0, value));
  values_[id].known.constant = value;
  return id;
}

ValueId Values::pointerTo(PathId target) {
  const ValueId id = add(mixHash(0xadd, target));
  values_[id].known.target = target;
  return id;
}

ValueId Values::leaf(Leaf leaf, std::uint64_t number) {
  const ValueId id = add(number);
  values_[id].isLeaf = true;
  values_[id].leaf = leaf;
  return id;
}

ValueId Values::alias(ValueId value) {
  const ValueId id = add(values_[value].number, value);
  const Value &original = values_[value];
  Value &copy = values_[id];
  copy.known = original.known;
  copy.picker = original.picker;
  copy.pointsToMany = original.pointsToMany;
  copy.mayBeStale = original.mayBeStale;
  copy.mayBeInPlace = original.mayBeInPlace;
  copy.subject = original.subject;
  copy.meaning = original.meaning;
  copy.sum = original.sum;
  copy.start = original.start;
  copy.isOneOfSeveral = original.isOneOfSeveral;
  copy.commChooser = original.commChooser;
  inheritAgreement(id, value);
  return id;
}

void Values::inheritAgreement(ValueId to, ValueId from) {
  if (values_[from].agreement == Agreement::None)
    return;
  values_[to].agreement = values_[from].agreement;
  values_[to].sent = values_[from].sent;
  values_[to].agreedIn = values_[from].agreedIn;
}

ValueId Values::weighted(ValueId value, float weight) {
  const ValueId id = alias(value);
  values_[id].leaf.weight = weight;
  return id;
}

ValueId Values::mix(ValueId a, ValueId b) {
  if (a == none || b == none || a == b)
    return a == none ? b : a;
  return add(mixHash(values_[a].number, values_[b].number), {a, b});
}

ValueId Values::simplify(Operator op, ValueId a, ValueId b) {
  const Value &left = values_[a];
  const Value &right = values_[b];
  // With one rank nothing can diverge, so there are taken to be more.
  if (left.meaning == Meaning::RankCount && right.known.constant) {
    const std::int64_t count = *right.known.constant;
    if (const auto few = fold(op, 2, count); few && op <= Operator::GreaterEqual &&
                                             op != Operator::Not && count <= 2 &&
                                             few == fold(op, 3, count))
      return constant(*few);
  }
  if (left.meaning == Meaning::Rank && (op == Operator::Less || op == Operator::GreaterEqual)) {
    if (right.known.constant == 0)
      return constant(op == Operator::GreaterEqual);
    if (right.meaning == Meaning::RankCount)
      return add(mixHash(0x1e55, right.number), b);
  }
  // `(first + n) - first`, and a loop from `first` to `first + n`, depend on `n` alone.
  const ValueId sum = op == Operator::Subtract ? left.sum : op == Operator::Less ? right.sum : none;
  const ValueId first = op == Operator::Subtract ? b : left.start;
  if (sum != none && first != none)
    for (const std::size_t side : {0, 1})
      if (values_[values_[sum].inputs[side]].number == values_[first].number) {
        const ValueId length = values_[sum].inputs[1 - side];
        return op == Operator::Subtract ? length : add(numberOf(op, left, right), length);
      }
  return none;
}

ValueId Values::binary(Operator op, ValueId a, ValueId b) {
  const Value &left = values_[a];
  const Value &right = values_[b];
  if (left.known.constant && right.known.constant)
    if (const auto folded = fold(op, *left.known.constant, *right.known.constant)) {
      const ValueId id = constant(*folded);
      values_[id].mayBeStale = left.mayBeStale || right.mayBeStale;
      return id;
    }
  if (const ValueId simpler = simplify(op, a, b); simpler != none)
    return simpler;
  const ValueId id = add(numberOf(op, left, right), {a, b});
  if (op == Operator::Add)
    values_[id].sum = id;
  values_[id].op = op;
  if (left.known.constant || right.known.constant) {
    const ValueId other = right.known.constant ? a : b;
    Value &result = values_[id];
    if (op >= Operator::Not && op <= Operator::GreaterEqual)
      result.subject = values_[other].subject != none ? values_[other].subject : other;
    inheritAgreement(id, other);
  }
  return id;
}

PathId Values::commonTarget(PathId a, PathId b, std::uint64_t number) {
  const auto isNull = [&](PathId path) {
    return path == none || paths_[path].kind == Path::Kind::Handle;
  };
  if (a == b || isNull(a) || isNull(b))
    return !isNull(a) || a == b ? a : isNull(b) ? none : b;
  const auto isExact = [&](PathId path) {
    return paths_[path].kind == Path::Kind::Group || paths_[path].kind == Path::Kind::Function;
  };
  if (paths_.groupOf(a) && paths_.groupOf(b) && paths_.members(a) == paths_.members(b))
    return a;
  if (paths_.isSubgroup(a) || paths_.isSubgroup(b)) {
    const Group *first = paths_.groupOf(a);
    const Group *second = paths_.groupOf(b);
    // A handle that was not set before, or is set in each arm of a branch.
    if (!first || !second)
      return first ? a : b;
    return paths_.group(Group::Kind::Subset, paths_.world, number);
  }
  if (isExact(a) || isExact(b))
    return paths_.fresh(number);
  return paths_.rootKind(a) == Path::Kind::Fresh && paths_.rootKind(b) != Path::Kind::Fresh ? b : a;
}

ValueId Values::oneOf(llvm::ArrayRef<ValueId> choices, ValueId chooser, std::uint64_t number) {
  const ValueId id = add(number, choices);
  Value &result = values_[id];
  if (chooser != none)
    result.inputs.push_back(chooser);
  result.isChoice = true;
  result.known.target = values_[choices.front()].known.target;
  for (const ValueId choice : choices) {
    const Value &value = values_[choice];
    const PathId known = result.known.target;
    const PathId offered = value.known.target;
    if (known != offered && known != none && offered != none) {
      result.isOneOfSeveral = true;
      if (paths_.groupOf(known) && paths_.members(known) == paths_.members(offered))
        result.commChooser = chooser;
    }
    result.isOneOfSeveral |= value.isOneOfSeveral;
    result.known.target = commonTarget(result.known.target, value.known.target, number);
    result.picker = mix(result.picker, value.picker);
    result.pointsToMany |= value.pointsToMany;
    result.picksConstant |= value.known.constant.has_value();
    // A rank, or a mark such as -1 for those that have none.
    if (value.meaning == Meaning::Rank && chooser != none && choices.size() == 2 &&
        values_[choices[choice == choices[0]]].known.constant.value_or(0) < 0)
      result.meaning = Meaning::RankOrNone;
    result.mayBeInPlace |= value.mayBeInPlace || value.known.constant.value_or(0) != 0;
  }
  return id;
}

bool Values::isMadeFrom(ValueId value, ValueId part) const {
  constexpr std::size_t maxSteps = 96;
  llvm::SmallVector<ValueId, 8> choices{part};
  for (std::size_t i = 0; i < choices.size() && i < 8; ++i)
    for (const ValueId input : values_[choices[i]].inputs)
      if (!values_[input].known.constant &&
          (values_[choices[i]].isChoice || values_[input].number == values_[choices[i]].number))
        choices.push_back(input);
  llvm::SmallVector<ValueId, 16> found{value};
  for (std::size_t i = 0; i < found.size() && i < maxSteps; ++i) {
    for (const ValueId choice : choices)
      if (values_[found[i]].number == values_[choice].number)
        return true;
    llvm::append_range(found, values_[found[i]].inputs);
  }
  return false;
}

ValueId Values::reductionIn(ValueId value) const {
  constexpr std::size_t maxSteps = 48;
  llvm::SmallVector<ValueId, 16> found{value};
  for (std::size_t i = 0; i < found.size() && i < maxSteps; ++i) {
    if (values_[found[i]].agreement == Agreement::Reduction)
      return found[i];
    for (const ValueId input : values_[found[i]].inputs)
      if (values_[input].step.kind != Step::Kind::Chosen && !llvm::is_contained(found, input))
        found.push_back(input);
  }
  return none;
}

ValueId Values::original(ValueId value) const {
  constexpr unsigned maxAliases = 16;
  for (unsigned i = 0; i < maxAliases && values_[value].inputs.size() == 1 &&
                       values_[values_[value].inputs.front()].number == values_[value].number;
       ++i)
    value = values_[value].inputs.front();
  return value;
}

std::optional<std::pair<Known, Known>> Values::twoConstants(ValueId value) const {
  const Value &choice = values_[original(value)];
  if (!choice.picksConstant || choice.inputs.size() != 3)
    return std::nullopt;
  const Known &first = values_[choice.inputs[0]].known;
  const Known &second = values_[choice.inputs[1]].known;
  return first.constant && second.constant ? std::optional(std::pair(first, second)) : std::nullopt;
}

std::uint64_t Values::variableOf(ValueId formula,
                                 llvm::SmallVectorImpl<std::int64_t> &constants) const {
  for (unsigned depth = 0;; ++depth) {
    const Value &value = values_[original(formula)];
    if (value.op == Operator::Other || depth == maxFormulaDepth)
      return value.number;
    const bool isFirstConstant = values_[value.inputs[0]].known.constant.has_value();
    const std::optional<std::int64_t> constant =
        values_[value.inputs[!isFirstConstant]].known.constant;
    if (!constant)
      return value.number;
    constants.push_back(*constant);
    formula = value.inputs[isFirstConstant];
  }
}

std::optional<std::int64_t> Values::resultAt(ValueId formula, std::int64_t variable,
                                             unsigned depth) const {
  const Value &value = values_[original(formula)];
  if (value.op == Operator::Other || depth == maxFormulaDepth)
    return variable;
  std::optional<std::int64_t> left = values_[value.inputs[0]].known.constant;
  std::optional<std::int64_t> right = values_[value.inputs[1]].known.constant;
  if (!left && !right)
    return variable;
  (left ? right : left) = resultAt(value.inputs[left.has_value()], variable, depth + 1);
  return left && right ? fold(value.op, *left, *right) : std::nullopt;
}

std::vector<Colour> Values::settleColours() {
  constexpr std::size_t maxSteps = 32;
  std::vector<Colour> settled;
  for (const auto &[colour, comm] : pendingColours_) {
    llvm::SmallVector<ValueId, 8> found{colour};
    for (std::size_t i = 0; i < found.size() && i < maxSteps; ++i) {
      const Value &value = values_[found[i]];
      if (value.known.constant)
        continue;
      colours_[keyOf(value.number)] = comm;
      if (!llvm::any_of(settled, [&](const Colour &known) { return known.number == value.number; }))
        settled.push_back({value.number, value.known.entry, comm});
      // A choice among constants tells which way its branches went. A condition goes no further.
      const bool isChoice = value.picksConstant;
      for (const ValueId input : value.inputs)
        if (isChoice || keyOf(values_[input].number) == keyOf(value.number))
          found.push_back(input);
    }
  }
  for (const auto &[number, comm] : colours_)
    if (!llvm::any_of(settled, [&](const Colour &known) { return keyOf(known.number) == number; }))
      settled.push_back({number, none, comm});
  return settled;
}

void Values::markReduced(ValueId value, TrailId trail, BlockId testedAfter) {
  if (!values_[value].known.constant)
    reduced_.try_emplace(keyOf(values_[value].number), Reduction{trail, testedAfter});
}

TrailId Values::trailTo(std::uint32_t visit) {
  // Notes keep the steps nearest to the use and to the cause.
  constexpr std::size_t kept = 3;
  llvm::SmallVector<ValueId, 8> told;
  for (; visit != none; visit = visits_[visit].from) {
    const Value &value = values_[visits_[visit].value];
    if (value.step.site.function != none || value.leaf.trail != none)
      told.push_back(visits_[visit].value);
  }
  TrailId trail = none;
  for (std::size_t i = 0; i < told.size(); ++i) {
    const Value &value = values_[told[i]];
    if (i >= kept && i + kept < told.size())
      continue;
    trail = trails_.join(value.leaf.trail, trail);
    if (value.step.site.function == none)
      continue;
    if (stepTrails_[told[i]] == none)
      stepTrails_[told[i]] = trails_.single(value.step);
    trail = trails_.join(stepTrails_[told[i]], trail);
  }
  return trail;
}

Leaves Values::leavesOf(ValueId start, Use use) {
  if (values_[start].known.constant)
    return {};
  // Most searches are for stores and summaries, and those can afford to miss the far ends.
  const std::size_t maxVisits = use.comm != none ? 600 : 96;
  const std::size_t maxLeaves = use.comm != none ? 12 : 8;
  seenIn_.resize(values_.size());
  stepTrails_.resize(values_.size(), none);
  ++search_;
  visits_.assign({{start, 1, none, none}});
  const auto isLater = [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(visits_[a].weight, b) < std::pair(visits_[b].weight, a);
  };
  const auto reach = [&](ValueId id, float weight, std::uint32_t from, PathId uniformOn) {
    const Value &value = values_[id];
    weight *= value.leaf.weight;
    // Every member of a communicator holds a handle to it, and most likely the object around it.
    if (const PathId target = value.known.target; use.comm != none && target != none)
      if (paths_.isAncestor(target, paths_.members(use.comm)) ||
          (paths_.groupOf(target) && paths_.members(target) == paths_.members(use.comm)))
        weight *= paths_[target].length == paths_[paths_.members(use.comm)].length
                      ? 0
                      : confidence::doubtful;
    if (uniformOn == none)
      uniformOn = value.leaf.uniformOn;
    if (const auto colour = colours_.find(keyOf(value.number));
        uniformOn == none && colour != colours_.end())
      uniformOn = colour->second;
    const bool isCounted = from != none && visits_[from].countsPasses;
    return Visit{id,
                 weight,
                 from,
                 uniformOn,
                 (value.leaf.isImplicit && !isCounted) ||
                     (from != none && visits_[from].isImplicit),
                 value.countsPasses || (isCounted && value.loopBegin != none)};
  };
  visits_.front() = reach(start, 1, none, none);

  Leaves leaves;
  bool hasBelief = false;
  llvm::SmallVector<std::uint32_t, 32> queue{0};
  while (!queue.empty() && visits_.size() < maxVisits + values_[start].inputs.size()) {
    std::pop_heap(queue.begin(), queue.end(), isLater);
    const std::uint32_t index = queue.pop_back_val();
    const Visit visit = visits_[index];
    const Value &value = values_[visit.value];
    if (visit.weight < confidence::negligible || value.known.constant ||
        (use.block >= value.loopBegin && use.block <= value.loopEnd) ||
        (use.comm != none && visit.uniformOn != none && paths_.isWithin(use.comm, visit.uniformOn)))
      continue;
    // A value that is reached both as a colour and as itself counts as itself.
    const std::uint32_t mark = 2 * search_ + (visit.uniformOn == none);
    if (seenIn_[visit.value] >= mark)
      continue;
    seenIn_[visit.value] = mark;

    if (const auto reduced = reduced_.find(keyOf(value.number));
        reduced != reduced_.end() && !hasBelief && use.comm != none) {
      hasBelief = true;
      const bool ignoresCopy = use.block >= reduced->second.testedAfter;
      leaves.push_back(
          {.uniformOn = visit.uniformOn,
           .weight = visit.weight * (ignoresCopy ? confidence::received : confidence::doubtful),
           .trail = trails_.join(trailTo(visit.from), reduced->second.trail)});
    }
    const auto isSame = [&](const Leaf &leaf) {
      return leaf.kind == value.leaf.kind && leaf.path == value.leaf.path &&
             leaf.uniformOn == visit.uniformOn && leaf.weight >= visit.weight;
    };
    if (value.isLeaf && (leaves.size() < maxLeaves || value.leaf.kind == Leaf::Kind::Source) &&
        llvm::none_of(leaves, isSame))
      leaves.push_back({value.leaf.kind, value.leaf.path, visit.uniformOn, visit.weight,
                        trailTo(index), visit.isImplicit});
    for (const ValueId input : value.inputs) {
      if (seenIn_[input] > 2 * search_ || values_[input].known.constant)
        continue;
      visits_.push_back(reach(input, visit.weight, index, visit.uniformOn));
      queue.push_back(visits_.size() - 1);
      std::push_heap(queue.begin(), queue.end(), isLater);
    }
  }
  return leaves;
}

} // namespace mpilint
