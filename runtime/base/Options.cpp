#include "runtime/base/Options.h"

#include "runtime/base/Spelling.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <limits>
#include <optional>

namespace mpilint::base {
namespace {

/// How values of one type are read and written. `parse` gives nothing for a bad value.
template <class Type> struct Syntax;

template <class Type> struct ChoiceSyntax {
  static std::vector<std::string_view> choices() { return splitWords(Syntax<Type>::values, "|"); }
  static std::optional<Type> parse(std::string_view text) {
    const auto all = choices();
    const auto found = std::ranges::find(all, lowerCase(text));
    return found == all.end() ? std::nullopt : std::optional(Type(found - all.begin()));
  }
  static std::string print(Type value) { return std::string(choices()[std::size_t(value)]); }
  static std::string advice(std::string_view text) {
    return fmt::format("did you mean '{}'? The values are {}",
                       nearestSpelling(lowerCase(text), choices()), Syntax<Type>::values);
  }
};

#define MPILINT_CHOICES(Type, Spellings, ...)                                                      \
  template <> struct Syntax<Type> : ChoiceSyntax<Type> {                                           \
    static constexpr std::string_view values = Spellings;                                          \
  };
#include <mpilint/Options.def>

template <class Choice> struct Syntax<SomeOf<Choice>> {
  using One = Syntax<Choice>;
  static constexpr std::string_view values = One::values;
  static std::uint32_t all() { return (1U << One::choices().size()) - 1; }
  static std::optional<SomeOf<Choice>> parse(std::string_view text) {
    if (lowerCase(text) == "all")
      return SomeOf<Choice>{all()};
    SomeOf<Choice> some;
    for (const std::string_view word : splitWords(text, ",")) {
      const std::optional<Choice> choice = One::parse(word);
      if (!choice)
        return std::nullopt;
      some.bits |= 1U << static_cast<unsigned>(*choice);
    }
    return some.bits != 0 ? std::optional(some) : std::nullopt;
  }
  static std::string print(SomeOf<Choice> some) {
    std::vector<std::string_view> words = One::choices();
    std::erase_if(words, [&](std::string_view word) { return !some.has(*One::parse(word)); });
    return some.bits == all() ? "all" : fmt::to_string(fmt::join(words, ","));
  }
  static std::string advice(std::string_view text) {
    for (const std::string_view word : splitWords(text, ","))
      if (!One::parse(word))
        return One::advice(word);
    return One::advice("all");
  }
};

template <> struct Syntax<bool> {
  static constexpr std::string_view values = "0|1";
  static std::optional<bool> parse(std::string_view text) {
    // The sanitizers take these words too.
    const std::string word = lowerCase(text);
    if (word == "1" || word == "true" || word == "yes")
      return true;
    if (word == "0" || word == "false" || word == "no")
      return false;
    return std::nullopt;
  }
  static std::string print(bool value) { return value ? "1" : "0"; }
  static std::string advice(std::string_view) { return "use 0 or 1"; }
};

template <> struct Syntax<Level> {
  static constexpr std::string_view values = "0|1|2";
  static std::optional<Level> parse(std::string_view text) {
    return text == "2" ? std::optional<Level>(2) : std::optional<Level>(Syntax<bool>::parse(text));
  }
  static std::string print(Level value) { return std::to_string(value); }
  static std::string advice(std::string_view) { return "use 0, 1 or 2"; }
};

template <class Number> std::optional<Number> parseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

template <> struct Syntax<Seconds> {
  static constexpr std::string_view values = "SECONDS";
  /// Longer than any job, and safe to add to a clock that counts nanoseconds.
  static constexpr double most = 1e9;
  static std::optional<Seconds> parse(std::string_view text) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string copy(text);
    char *end = nullptr;
    const double number = strtod_l(copy.c_str(), &end, plain);
    if (end == copy.data() + copy.size() && std::isfinite(number) && number > 0)
      return Seconds(std::max(std::llround(std::min(number, most) * 1e9), 1LL));
    return std::nullopt;
  }
  static std::string print(Seconds value) {
    constexpr int digits = 9;
    std::string text = fmt::format("{:0{}}", value.count(), digits + 1);
    text.insert(text.size() - digits, ".");
    text.erase(text.find_last_not_of('0') + 1);
    return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
  }
  static std::string advice(std::string_view) {
    return "use a number of seconds above 0, such as 60 or 0.5";
  }
};

template <> struct Syntax<Bytes> {
  static constexpr std::string_view values = "BYTES";
  static std::optional<Bytes> parse(std::string_view text) {
    const std::string word = lowerCase(text);
    const std::size_t unit =
        word.empty() ? std::string_view::npos : std::string_view("kmg").find(word.back());
    const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
    const auto number = parseNumber<Bytes>(text.substr(0, text.size() - (shift ? 1 : 0)));
    if (number && *number <= std::numeric_limits<Bytes>::max() >> shift)
      return *number << shift;
    return std::nullopt;
  }
  static std::string print(Bytes value) { return fmt::to_string(value); }
  static std::string advice(std::string_view) {
    return "use a number of bytes, such as 4096, 64k, 1m or 2g";
  }
};

template <> struct Syntax<std::string> {
  static constexpr std::string_view values = "TEXT";
  static std::optional<std::string> parse(std::string_view text) { return std::string(text); }
  static std::string print(const std::string &value) { return value; }
  static std::string advice(std::string_view) { return {}; }
};

template <class Type> void assign(Type &member, std::string_view name, std::string_view text) {
  auto value = Syntax<Type>::parse(text);
  if (!value)
    throw OptionError(fmt::format("bad value '{}' for '{}' in {}: {}", text, name, optionsVariable,
                                  Syntax<Type>::advice(text)));
  member = *std::move(value);
}

void set(Options &parsed, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  const std::string name = lowerCase(trim(setting.substr(0, equals)));
  const std::string_view text = equals == std::string_view::npos ? "" : setting.substr(equals + 1);
  std::vector<std::string_view> names;
#define MPILINT_OPTION(Type, Member, Name, Default, Help)                                          \
  if (name == names.emplace_back(Name))                                                            \
    return assign(parsed.Member, name, trim(text));
#include <mpilint/Options.def>
  throw OptionError(fmt::format("unknown option '{}' in {}: did you mean '{}'?", name,
                                optionsVariable, nearestSpelling(name, names)));
}

} // namespace

Options parseOptions(std::string_view text) {
  Options parsed;
#define MPILINT_OPTION(Type, Member, Name, Default, Help) assign(parsed.Member, Name, Default);
#include <mpilint/Options.def>
  for (const std::string_view setting : splitWords(text, ":\n"))
    set(parsed, setting);
  return parsed;
}

std::vector<OptionDescription> describeOptions(const Options &options) {
  return {
#define MPILINT_OPTION(Type, Member, Name, Default, Help)                                          \
  {Name, Syntax<Type>::values, Default, Help, Syntax<Type>::print(options.Member)},
#include <mpilint/Options.def>
  };
}

} // namespace mpilint::base
