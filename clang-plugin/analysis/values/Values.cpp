// Makes the values of one function, and reads the simple formulas among them.
#include "clang-plugin/analysis/values/Values.h"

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
  copy.sum = original.sum;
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
  if (left.meaning == Meaning::Rank && right.known.constant.value_or(0) < 0 &&
      (op == Operator::Equal || op == Operator::NotEqual))
    return constant(op == Operator::NotEqual);
  // `i - first`, in a loop from `first`, counts the passes.
  if (op == Operator::Subtract && left.start != none && !right.known.constant &&
      values_[left.start].number == right.number) {
    const ValueId passes = add(numberOf(op, left, right));
    values_[passes].start = constant(0);
    return passes;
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
      values_[condition].subject == none && op >= Operator::Equal && op <= Operator::GreaterEqual)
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

SymbolId Values::originOf(ValueId id) const {
  const Value &value = values_[original(id)];
  if (!value.isLeaf)
    return none;
  if (value.leaf.kind == Leaf::Kind::Source)
    return value.step.kind == Step::Kind::Named ? value.step.symbol : none;
  const Path &path = paths_[value.leaf.path == none ? paths_.world : value.leaf.path];
  return path.kind == Path::Kind::Field || path.kind == Path::Kind::Global ? path.index : none;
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
  if (test.op < Operator::Less || test.op > Operator::GreaterEqual || test.subject != none)
    return false;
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
