#include "tools/diff/Values.h"

#include "runtime/record/CallText.h"

#include <cmath>
#include <fmt/format.h>
#include <variant>

namespace mpilint::diff {
namespace {

using Numbers = std::variant<std::vector<std::int32_t>, std::vector<std::int64_t>,
                             std::vector<float>, std::vector<double>, std::vector<long double>>;

template <class Number> Numbers listOf(ByteView data) {
  std::vector<Number> numbers;
  forEachElement<Number>(data, [&](Number number) { numbers.push_back(number); });
  return numbers;
}

Numbers numbersOf(const Event &event) {
  const std::string type = typeName(event.element);
  const auto isOneOf = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, std::string_view(type).substr(type.find('_') + 1)) != 0;
  };
  if (isOneOf({"DOUBLE", "DOUBLE_PRECISION", "REAL8", "C_DOUBLE_COMPLEX", "CXX_DOUBLE_COMPLEX",
               "DOUBLE_COMPLEX", "COMPLEX16"}))
    return listOf<double>(event.data());
  if (isOneOf({"FLOAT", "REAL", "REAL4", "C_FLOAT_COMPLEX", "CXX_FLOAT_COMPLEX", "COMPLEX",
               "COMPLEX8"}))
    return listOf<float>(event.data());
  if (isOneOf({"LONG_DOUBLE"}))
    return listOf<long double>(event.data());
  if (isOneOf({"INT", "INTEGER", "INT32_T"}))
    return listOf<std::int32_t>(event.data());
  if (isOneOf({"LONG", "LONG_LONG", "LONG_LONG_INT", "INTEGER8", "INT64_T"}))
    return listOf<std::int64_t>(event.data());
  return {};
}

} // namespace

std::string valuesOf(const Event &event) {
  return std::visit([](const auto &numbers) { return fmt::format("{}", fmt::join(numbers, ", ")); },
                    numbersOf(event));
}

bool differByRounding(const EventPair &pair) {
  if (pair.callsDiffer())
    return false;
  const Numbers others = numbersOf(*pair.sides[1]);
  const auto areClose = [&]<class Number>(const std::vector<Number> &own) {
    const long double tolerance = std::pow(std::numeric_limits<Number>::epsilon(), 0.75L);
    const auto *other = std::get_if<std::vector<Number>>(&others);
    return std::floating_point<Number> && !own.empty() && other != nullptr &&
           std::ranges::equal(own, *other, [&](long double a, long double b) {
             return std::abs(a - b) <=
                    (tolerance * std::abs(a)) + std::numeric_limits<Number>::min();
           });
  };
  return std::visit(areClose, numbersOf(*pair.sides[0]));
}

} // namespace mpilint::diff
