#include "runtime/base/Options.h"

#include <gtest/gtest.h>

using namespace mpilint;
using namespace mpilint::base;

namespace {

std::string errorOf(std::string_view text) {
  try {
    parseOptions(text);
  } catch (const OptionError &error) {
    return error.what();
  }
  return "no error";
}

TEST(Options, DefaultsAreThoseOfTheContract) {
  const Options parsed = parseOptions("");
  EXPECT_TRUE(parsed.check);
  EXPECT_EQ(parsed.timeout, std::chrono::seconds(60));
  EXPECT_EQ(parsed.onTimeout, OnTimeout::Warn);
  EXPECT_EQ(parsed.reproducible, Reproducible::Off);
}

TEST(Options, TakesThemAsPeopleTypeThem) {
  const Options parsed = parseOptions(
      ":timeout=9: TIMEOUT = 0.5 ::On_Timeout=Abort:check=false\r\nreproducible=exact\r");
  EXPECT_EQ(parsed.timeout, std::chrono::milliseconds(500));
  EXPECT_EQ(parsed.onTimeout, OnTimeout::Abort);
  EXPECT_FALSE(parsed.check);
  EXPECT_EQ(parsed.reproducible, Reproducible::Exact);
}

TEST(Options, OffersTheNearestSpelling) {
  EXPECT_EQ(errorOf("timout=3"),
            "unknown option 'timout' in MPILINT_OPTIONS: did you mean 'timeout'?");
  EXPECT_EQ(errorOf("reproducible=orderd"),
            "bad value 'orderd' for 'reproducible' in MPILINT_OPTIONS: did you mean 'ordered'? "
            "The values are off|ordered|exact");
}

TEST(Options, RefusesBadValues) {
  for (const char *text :
       {"timeout", "timeout=", "timeout=0", "timeout=-1", "timeout=3s", "timeout=nan",
        "timeout=3,check=0", "check=3", "barrier=2", "on_timeout="})
    EXPECT_TRUE(errorOf(text).starts_with("bad value")) << text;
}

TEST(Options, SpellsEqualValuesAlike) {
  const auto first = describeOptions(parseOptions("timeout=3.0:check=yes"));
  const auto second = describeOptions(parseOptions("timeout=3"));
  for (std::size_t i = 0; i < first.size(); ++i)
    EXPECT_EQ(first[i].value, second[i].value);
}

} // namespace
