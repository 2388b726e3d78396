// Makes the values of one function, and reads the simple formulas among them.
#include "clang-plugin/analysis/values/Values.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>

namespace mpilint {
namespace {

constexpr unsigned maxFormulaDepth = 4;

bool isComparison(Operator op) { return op >= Operator::Equal && op <= Operator::GreaterEqual; }

/// The same comparison, with its operands swapped.
Operator mirrored(Operator op) {
  switch (op) {
  case Operator::Less:
    return Operator::Greater;
  case Operator::LessEqual:
    return Operator::GreaterEqual;
  case Operator::Greater:
    return Operator::Less;
  case Operator::GreaterEqual:
    return Operator::LessEqual;
  default:
    return op;
  }
}

/// The outcome of `x op bound`, if that is the same for every `x` from `least` on.
std::optional<bool> outcomeFrom(Operator op, std::int64_t least, std::int64_t bound) {
  const std::optional<std::int64_t> first = fold(op, least, bound);
  return bound <= least && first == fold(op, least + 1, bound) ? std::optional(first != 0)
                                                               : std::nullopt;
}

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
  values_[id].mayBeNegative = value < 0;
  return id;
}

ValueId Values::pointerTo(PathId target) {
  const ValueId id = add(mixHash(0xadd, paths_.hashOf(target)));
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
  copy.element = original.element;
  copy.mayBeStale = original.mayBeStale;
  copy.mayBeInPlace = original.mayBeInPlace;
  copy.mayBeNegative = original.mayBeNegative;
  copy.isNewOrNull = original.isNewOrNull;
  copy.isPossibleStore = original.isPossibleStore;
  copy.subject = original.subject;
  copy.meaning = original.meaning;
  copy.accumulates = original.accumulates;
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

ValueId Values::assuming(ValueId value, Assumptions assumes) {
  const ValueId id = alias(value);
  values_[id].leaf.assumes = assumes;
  return id;
}

// An array with an element for each rank is there because they differ.
ValueId Values::asPicker(ValueId index) {
  return index == none || values_[index].dependsOnRankAlone()
             ? index
             : assuming(index, Assumption::PickedElement);
}

ValueId Values::counting(ValueId chooser) {
  const ValueId id = add(mixHash(0xc07, values_[chooser].number), chooser);
  values_[id].countsPasses = true;
  values_[id].picksConstant = values_[chooser].picksConstant;
  return id;
}

ValueId Values::mix(ValueId a, ValueId b) {
  if (a == none || b == none || a == b)
    return a == none ? b : a;
  return add(mixHash(values_[a].number, values_[b].number), {a, b});
}

std::pair<ValueId, std::int64_t> Values::splitOffset(ValueId id) const {
  const Value &value = values_[original(id)];
  if (value.op != Operator::Add && value.op != Operator::Subtract)
    return {id, 0};
  const bool isFirst = value.op == Operator::Add && values_[value.inputs[0]].known.constant;
  const std::optional<std::int64_t> offset = values_[value.inputs[!isFirst]].known.constant;
  if (!offset || *offset < INT32_MIN || *offset > INT32_MAX)
    return {id, 0};
  return {value.inputs[isFirst], value.op == Operator::Add ? *offset : -*offset};
}

// A rank lies between 0 and the number of ranks less one.
ValueId Values::compareWithRange(Operator op, ValueId a, ValueId b) {
  const auto [left, added] = splitOffset(a);
  const Meaning meaning = values_[left].meaning;
  if (const std::optional<std::int64_t> bound = values_[b].known.constant) {
    // With one rank nothing can diverge, so there are taken to be more.
    const std::optional<bool> outcome = meaning == Meaning::Rank ? outcomeFrom(op, added, *bound)
                                        : meaning == Meaning::RankCount
                                            ? outcomeFrom(op, added + 2, *bound)
                                            : std::nullopt;
    return outcome ? constant(*outcome) : none;
  }
  const auto [count, offset] = splitOffset(b);
  // It may count the ranks of another communicator, so the outcome is uniform but not known.
  if ((meaning == Meaning::Rank || meaning == Meaning::RankOrNone) &&
      values_[count].meaning == Meaning::RankCount && outcomeFrom(mirrored(op), offset + 1, added))
    return add(numberOf(op, values_[a], values_[b]), count);
  return none;
}

ValueId Values::advanceOf(ValueId counter) {
  counter = original(counter);
  if (!advances_.contains(counter)) {
    const ValueId advance = add(mixHash(0xad7, values_[counter].number));
    advances_[counter] = advance;
    updateAdvance(counter);
  }
  return advances_[counter];
}

void Values::updateAdvance(ValueId counter) {
  const auto found = advances_.find(counter);
  if (found == advances_.end())
    return;
  auto &steps = values_[found->second].inputs;
  steps.clear();
  llvm::SmallSetVector<ValueId, 8> parts;
  parts.insert(std::next(values_[counter].inputs.begin()), values_[counter].inputs.end());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Value &part = values_[original(parts[i])];
    if (part.number == values_[counter].number)
      continue;
    if (part.op == Operator::Add || part.op == Operator::Subtract || part.alternatives != 0)
      parts.insert(part.inputs.begin(), part.inputs.end());
    else
      steps.push_back(parts[i]);
  }
}

// `(rank + 1) * n - rank * n`, and a loop from the one to the other, depend on `n` alone. Both
// sides are read as polynomials, and a term cancels if another number for it leaves their
// difference.
ValueId Values::cancelTerms(Operator op, ValueId a, ValueId b) {
  const auto isFormula = [&](ValueId id) {
    const Operator inner = values_[original(id)].op;
    return inner >= Operator::Add && inner <= Operator::Multiply;
  };
  if (values_[a].known.constant || values_[b].known.constant || (!isFormula(a) && !isFormula(b)))
    return none;
  llvm::SmallVector<ValueId, 8> terms;
  std::uint64_t changed = 0;
  const auto evaluate = [&](auto &self, ValueId id, unsigned depth) -> std::int64_t {
    const Value &value = values_[id];
    if (value.known.constant)
      return *value.known.constant;
    if (value.start != none && depth == 0 && isComparison(op))
      return self(self, value.start, 1);
    if (const Value &formula = values_[original(id)]; isFormula(id) && depth <= maxFormulaDepth) {
      const std::int64_t first = self(self, formula.inputs[0], depth + 1);
      return fold(formula.op, first, self(self, formula.inputs[1], depth + 1)).value_or(0);
    }
    if (llvm::none_of(terms, [&](ValueId term) { return values_[term].number == value.number; }))
      terms.push_back(id);
    return static_cast<std::int64_t>(mixHash(value.number, value.number == changed));
  };
  const auto difference = [&] {
    const std::int64_t first = evaluate(evaluate, a, 0);
    return fold(Operator::Subtract, first, evaluate(evaluate, b, 0));
  };
  const std::optional<std::int64_t> before = difference();
  llvm::SmallVector<ValueId, 8> kept;
  for (const ValueId term : llvm::to_vector(terms)) {
    changed = values_[term].number;
    if (difference() != before)
      kept.push_back(term);
  }
  if (kept.size() == terms.size())
    return none;
  if (op == Operator::Subtract && kept.size() == 1 &&
      before == static_cast<std::int64_t>(mixHash(values_[kept[0]].number, 0)))
    return kept[0];
  for (const ValueId side : {a, b})
    if (values_[side].start != none && isComparison(op))
      kept.push_back(advanceOf(side));
  const ValueId rest = add(numberOf(op, values_[a], values_[b]), kept);
  values_[rest].mayBeNegative = op == Operator::Subtract;
  return rest;
}

ValueId Values::simplify(Operator op, ValueId a, ValueId b) {
  const Value &left = values_[a];
  const Value &right = values_[b];
  if (isComparison(op))
    for (const ValueId settled : {compareWithRange(op, a, b), compareWithRange(mirrored(op), b, a)})
      if (settled != none)
        return settled;
  // `i - first`, in a loop from `first`, counts the passes.
  if (op == Operator::Subtract && left.start != none && !right.known.constant &&
      values_[left.start].number == right.number) {
    const ValueId zero = constant(0);
    const ValueId passes = add(numberOf(op, left, right), {zero, advanceOf(a)});
    values_[passes].start = zero;
    return passes;
  }
  return op == Operator::Subtract || isComparison(op) ? cancelTerms(op, a, b) : none;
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
  values_[id].op = op;
  values_[id].accumulates = op == Operator::Add || op == Operator::Subtract;
  const bool compares = op >= Operator::Not && op <= Operator::GreaterEqual;
  if ((left.dependsOnRankAlone() && (compares || right.known.constant)) ||
      (right.dependsOnRankAlone() && compares))
    values_[id].meaning = Meaning::OfRank;
  values_[id].leaf.isCoordinate = left.dependsOnRankAlone() && !right.known.constant &&
                                  (op == Operator::Divide || op == Operator::Remainder);
  values_[id].mayBeNegative = op == Operator::Subtract && !right.known.constant;
  // Sizes and ranks are never negative, so a test that only a negative value passes is for a
  // marker.
  if (compares && right.known.constant &&
      (!left.mayBeNegative || left.meaning == Meaning::RankOrNone)) {
    const std::int64_t bound = *right.known.constant;
    if (bound < 0 || (bound == 0 && (op == Operator::Less || op == Operator::GreaterEqual)))
      values_[id].leaf.assumes = Assumption::Marker;
  }
  if (left.known.constant || right.known.constant) {
    const ValueId other = right.known.constant ? a : b;
    Value &result = values_[id];
    if (compares)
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
  if (paths_.members(a) == paths_.members(b))
    return paths_.groupOf(a) ? a : b;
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
    if (known != offered && known != none && offered != none &&
        paths_[known].kind != Path::Kind::Handle && paths_[offered].kind != Path::Kind::Handle) {
      result.isOneOfSeveral = true;
      if (paths_.groupOf(known) && paths_.members(known) == paths_.members(offered))
        result.commChooser = chooser;
    }
    result.isOneOfSeveral |= value.isOneOfSeveral;
    result.known.target = commonTarget(result.known.target, value.known.target, number);
    result.picker = mix(result.picker, value.picker);
    result.pointsToMany |= value.pointsToMany;
    result.accumulates |= value.accumulates;
    result.mayBeNegative |= value.mayBeNegative;
    result.isPossibleStore |= value.isPossibleStore;
    result.isNewOrNull |=
        value.isNewOrNull ||
        (value.meaning == Meaning::NewObject &&
         llvm::any_of(choices, [&](ValueId other) { return values_[other].known.constant == 0; }));
    result.picksConstant |= value.known.constant.has_value();
    // A rank, or a mark such as -1 for those that have none.
    if (value.meaning == Meaning::Rank && chooser != none && choices.size() == 2 &&
        values_[choices[choice == choices[0]]].known.constant.value_or(0) < 0)
      result.meaning = Meaning::RankOrNone;
    result.mayBeInPlace |= value.mayBeInPlace || value.known.constant.value_or(0) != 0;
  }
  const auto isRank = [&](ValueId choice) { return values_[choice].meaning == Meaning::Rank; };
  if (choices.size() > 1 && llvm::all_of(choices, isRank))
    result.meaning = Meaning::Rank;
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

bool Values::isUpdateOf(ValueId value, ValueId before) const {
  constexpr std::size_t maxSteps = 32;
  llvm::SmallVector<ValueId, maxSteps> found{value};
  for (std::size_t i = 0; i < found.size() && i < maxSteps; ++i) {
    const Value &step = values_[found[i]];
    if (step.number == values_[before].number)
      return !step.known.constant;
    if (!step.isChoice && !step.leaf.assumes.includes(Assumption::OnePath))
      llvm::append_range(found, step.inputs);
  }
  return false;
}

ValueId Values::reductionIn(ValueId value) const {
  constexpr std::size_t maxSteps = 48;
  llvm::SmallVector<ValueId, 16> found{value};
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (values_[found[i]].agreement == Agreement::Reduction)
      return found[i];
    for (const ValueId input : values_[found[i]].inputs)
      if (found.size() < maxSteps && values_[input].step.kind != Step::Kind::Chosen &&
          !llvm::is_contained(found, input))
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

std::optional<bool> Values::outcomeIfZero(ValueId condition) const {
  if (const Operator op = values_[original(condition)].op;
      values_[condition].subject == none && isComparison(op))
    return std::nullopt;
  const std::uint64_t subject = values_[subjectOf(condition)].number;
  if (keyOf(values_[condition].number) == keyOf(subject))
    return values_[condition].number != subject;
  const std::optional<std::int64_t> atZero = resultAt(condition, 0);
  const std::optional<std::int64_t> atOne = resultAt(condition, 1);
  if (!atZero || atZero == atOne || atOne != resultAt(condition, 2))
    return std::nullopt;
  return *atZero != 0;
}

std::optional<bool> Values::outcomeUnlessNegative(ValueId condition) const {
  const Value &test = values_[original(condition)];
  if (!isComparison(test.op) || !values_[test.inputs[1]].known.constant)
    return std::nullopt;
  return outcomeFrom(test.op, splitOffset(test.inputs[0]).second,
                     *values_[test.inputs[1]].known.constant);
}

Values::Index Values::readIndex(ValueId index) {
  constexpr std::size_t maxSteps = 24;
  Index read;
  llvm::SmallVector<ValueId, maxSteps> found{index};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Value &part = values_[found[i]];
    if (part.known.constant)
      continue;
    if (part.start != none) {
      read.counters.push_back(part.number);
      found.push_back(part.start);
    } else if (part.isLeaf || part.isChoice || part.picker != none || found.size() >= maxSteps ||
               !part.leaf.assumes.empty() || part.leaf.isCoordinate ||
               part.leaf.uniformOn != none || part.inputs.empty()) {
      read.rest = mix(read.rest, found[i]);
    } else {
      llvm::append_range(found, part.inputs);
    }
  }
  return read;
}

SymbolId Values::originOf(ValueId id) const {
  const Value &value = values_[original(id)];
  if (!value.isLeaf)
    return none;
  if (value.leaf.kind == Leaf::Kind::Source)
    return value.step.kind == Step::Kind::Named ? value.step.symbol : none;
  const Path &path = paths_[value.leaf.path == none ? paths_.world : value.leaf.path];
  return path.kind == Path::Kind::Field || path.kind == Path::Kind::Global ? path.index : none;
}

bool Values::isPickedHandle(ValueId handle) const {
  const Value &choice = values_[original(handle)];
  return choice.isOneOfSeveral ||
         llvm::any_of(
             llvm::ArrayRef(choice.inputs).take_front(choice.alternatives),
             [&](ValueId one) { return values_[one].known.target != choice.known.target; });
}

bool Values::isCoordinate(ValueId id) const {
  const auto isOne = [&](ValueId one) { return values_[original(one)].leaf.isCoordinate; };
  const Value &value = values_[original(id)];
  return isOne(id) ||
         llvm::any_of(llvm::ArrayRef(value.inputs).take_front(value.alternatives), isOne);
}

bool Values::picksRangeOfRanks(ValueId condition) const {
  const Value &test = values_[original(condition)];
  return test.dependsOnRankAlone() && test.op >= Operator::Less &&
         test.op <= Operator::GreaterEqual && test.subject == none;
}

bool Values::dealsOutShares(ValueId condition) const {
  const Value &test = values_[original(condition)];
  if (!isComparison(test.op) || test.subject != none)
    return false;
  // As in `owner[i] == rank`.
  if (test.op <= Operator::NotEqual)
    return test.dependsOnRankAlone() && llvm::any_of(test.inputs, [&](ValueId input) {
             return values_[input].picker != none || values_[input].start != none;
           });
  return (test.dependsOnRankAlone() && test.op == Operator::Less) ||
         llvm::any_of(test.inputs, [&](ValueId input) {
           return values_[original(input)].op == Operator::Remainder;
         });
}

bool Values::isAmongConstants(ValueId id) const {
  const Value &value = values_[original(id)];
  return value.known.constant || value.meaning == Meaning::NewObject || value.isNewOrNull ||
         (value.isChoice && value.picksConstant);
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

} // namespace mpilint
