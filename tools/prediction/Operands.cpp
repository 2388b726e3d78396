#include "tools/prediction/Operands.h"

#include <bit>
#include <fmt/format.h>

namespace mpilint::diagnosis {
namespace {

using Comparison = GuardTable::Comparison;
using enum Comparison::Order;

/// No count hits a number this large exactly, so it stands for something: `npos`, a null handle.
constexpr long double leastMarker = 1 << 24;

} // namespace

Operands::Operands(GuardTables::ComparisonRef source, const Observation &observation)
    : table_(*source.table), comparison_(*source.comparison),
      sample_(observation.first.differs() || !observation.last.differs() ? observation.first
                                                                         : observation.last),
      members_(observation.members) {
  const Compared &first = sample_.ranks[0].compared;
  const long double left = valueOf(first, true), right = valueOf(first, false);
  const bool holds = (comparison_.orders & (left < right    ? Less
                                            : left == right ? Equal
                                                            : Greater)) != 0;
  otherOrders_ = holds ? ~comparison_.orders & (Less | Equal | Greater) : comparison_.orders;
  bound_ = right;
  if (rightVaries_ && !leftVaries_) {
    bound_ = left;
    otherOrders_ = Comparison::mirrored(otherOrders_);
  }
}

long double Operands::valueOf(const Compared &compared, bool isLeft) const {
  const std::int64_t bits = isLeft ? compared.left : compared.right;
  if (comparesReals(compared.id))
    return std::bit_cast<double>(bits);
  if (comparison_.isUnsigned && comparison_.unit == 1)
    return static_cast<std::uint64_t>(bits);
  const std::int64_t elements = bits / std::int64_t{comparison_.unit};
  return elements;
}

std::string Operands::textOf(long double value) const {
  if (!comparesReals(comparison_.id))
    return fmt::format("{:.0f}", value);
  // Short, unless that would hide the difference.
  const auto lookAlike = [&](bool isLeft) {
    std::set<std::string> texts;
    for (const Sample::Operands &each : sample_.kept())
      texts.insert(fmt::format("{:g}", valueOf(each.compared, isLeft)));
    return varies(isLeft) && texts.size() == 1;
  };
  return lookAlike(true) || lookAlike(false) ? fmt::format("{}", static_cast<double>(value))
                                             : fmt::format("{:g}", value);
}

bool Operands::varies(bool isLeft) const {
  const auto bitsOf = isLeft ? &Compared::left : &Compared::right;
  return sample_.collective != 0 &&
         std::ranges::any_of(sample_.kept(), [&](const Sample::Operands &each) {
           return each.compared.*bitsOf != sample_.ranks[0].compared.*bitsOf;
         });
}

bool Operands::canChangeOutcome() const {
  if (leftVaries_ && rightVaries_)
    return true;
  const bool isSigned = std::ranges::any_of(sample_.kept(), [&](const Sample::Operands &each) {
    return valueOf(each.compared, !rightVaries_) < 0;
  });
  const bool isLargest = bound_ == INT32_MAX || bound_ == UINT32_MAX || bound_ >= INT64_MAX;
  return ((otherOrders_ & Less) != 0 && (bound_ > 0 || isSigned)) ||
         ((otherOrders_ & Equal) != 0 && (bound_ >= 0 || isSigned) && bound_ < leastMarker) ||
         ((otherOrders_ & Greater) != 0 && !(isLargest && (otherOrders_ & Equal) != 0));
}

std::vector<std::string> Operands::valueLines() const {
  const auto nameOf = [&](bool isLeft) {
    const std::string &name = table_.texts[isLeft ? comparison_.left : comparison_.right];
    return !name.empty() ? name : isLeft ? "the left operand" : "the right operand";
  };
  if (!sample_.differs())
    return {fmt::format("the comparison of {} with {} differed between ranks at times, though not "
                        "at the first or last collective",
                        nameOf(true), nameOf(false))};
  std::vector<std::string> lines;
  for (const bool isLeft : {true, false}) {
    if (!varies(isLeft))
      continue;
    std::vector<std::string> values;
    for (const Sample::Operands &each : sample_.kept())
      values.push_back(
          fmt::format("{} on rank {}", textOf(valueOf(each.compared, isLeft)), each.rank));
    lines.push_back(fmt::format("{} was {}{}", nameOf(isLeft), fmt::join(values, ", "),
                                members_ > sample_.count ? ", ..." : ""));
  }
  return lines;
}

std::string Operands::condition() const {
  if (leftVaries_ == rightVaries_)
    return "the comparison goes the other way";
  static constexpr const char *words[] = {"",      "under ", "",          "at most ",
                                          "over ", "not ",   "at least ", ""};
  const bool isEmptiness = bound_ == 0 && otherOrders_ == (Less | Equal);
  return fmt::format("it is {}{}", isEmptiness ? "" : words[otherOrders_], textOf(bound_));
}

} // namespace mpilint::diagnosis
