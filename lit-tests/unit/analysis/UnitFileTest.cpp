// A unit survives the cache, and a damaged one is refused.
#include "clang-plugin/ir/UnitFile.h"

#include "clang-plugin/lower/Builder.h"

#include <gtest/gtest.h>

namespace mpilint {
namespace {

Unit sample() {
  Unit unit;
  unit.symbols.resize(2);
  unit.symbols[0].name = "/a b/é.c";
  unit.symbols[1].kind = Symbol::Kind::Function;
  unit.symbols[1].annotations.push_back({none, "mpilint:collective"});
  Builder builder;
  builder.function.symbol = 1;
  builder.function.locals.resize(Function::firstParameter);
  builder.where = {0, 3, 4};
  builder.assign(builder.temporary(), builder.constant(-7));
  unit.functions.push_back(builder.finish());
  const Place place{"a.c", 1, 2};
  const Place earlier{"b.c", 3, 4};
  unit.localFindings.push_back(
      {place, Check::BufferMismatch, "what", {{earlier, "why", true}}, "f", "fix"});
  return unit;
}

TEST(UnitFile, KeepsEverything) {
  const std::string bytes = writeUnit(sample());
  const std::optional<Unit> unit = readUnit(bytes);
  ASSERT_TRUE(unit);
  EXPECT_EQ(unit->localFindings, sample().localFindings);
  EXPECT_EQ(unit->symbols[0].name, "/a b/é.c");
  const Function &function = unit->functions[0];
  EXPECT_EQ(function.exprs[function.code[0].value].constant(), -7);
  EXPECT_EQ(writeUnit(*unit), bytes);
}

TEST(UnitFile, RefusesAnyOtherLength) {
  const std::string bytes = writeUnit(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(readUnit(bytes.substr(0, size))) << size;
  EXPECT_FALSE(readUnit(bytes + '\0'));
}

TEST(UnitFile, RefusesIndicesOfTheWrongRangeOrKind) {
  using Damage = void (*)(Function &);
  for (const Damage damage : std::initializer_list<Damage>{
           [](Function &f) { f.symbol = 0; }, [](Function &f) { f.locals.pop_back(); },
           [](Function &f) { f.code.pop_back(); }, [](Function &f) { f.code[0].jump = 2; },
           [](Function &f) { f.code[0].where.file = 1; },
           [](Function &f) { f.code[0].argumentCount = 1; },
           [](Function &f) { f.code[0].value = f.code[0].place; },
           [](Function &f) { f.exprs.push_back({.kind = Expr::Kind::Deref, .a = 2}); }}) {
    Unit unit = sample();
    damage(unit.functions[0]);
    EXPECT_FALSE(readUnit(writeUnit(unit)));
  }
}

} // namespace
} // namespace mpilint
