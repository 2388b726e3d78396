#include "runtime/recorder/Callers.h"
#include "tools/attach/Stop.h"
#include "tools/diagnosis/FortranNames.h"

#include <alloca.h>
#include <gtest/gtest.h>
#include <map>
#include <random>

using namespace mpilint;
using namespace mpilint::recorder;

namespace {

std::mt19937 generator(17);
std::map<std::vector<std::uint64_t>, std::uint64_t> hashOfStack;
std::map<std::uint64_t, std::vector<std::uint64_t>> stackOfHash;
volatile int sink;

[[gnu::noinline]] void compareWithUnwinder() {
  const std::uint64_t hash = hashCallers(MPILINT_CALLER(), false, 0).value;
  std::array<std::uint64_t, stackCapacity> addresses{};
  const std::size_t depth = unwindCallers(MPILINT_CALLER(), false, addresses);
  const std::vector stack(addresses.data(), addresses.data() + depth);
  ASSERT_EQ(hashOfStack.try_emplace(stack, hash).first->second, hash);
  ASSERT_EQ(stackOfHash.try_emplace(hash, stack).first->second, stack);
}

/// Space from `alloca` keeps the return addresses of earlier calls, just where the cache looks.
template <int Variant> [[gnu::noinline]] void descend(int levels) {
  if constexpr (Variant == 2)
    asm volatile("" : : "r"(alloca(std::size_t{16} * (1 + generator() % 8))) : "memory");
  constexpr void (*next[])(int) = {descend<0>, descend<1>, descend<2>};
  if (levels == 0)
    compareWithUnwinder();
  else
    next[generator() % 3](levels - 1);
  sink = Variant;
}

#ifdef __x86_64__
TEST(Callers, TheCacheTellsApartJustWhatTheUnwinderDoes) {
  for (int round = 0; round < 40000 && !HasFailure(); ++round)
    descend<0>(static_cast<int>(generator() % 8));
  EXPECT_GT(hashOfStack.size(), 2000U);
}
#endif

TEST(FortranNames, OfEachCompiler) {
  const std::pair<const char *, const char *> names[] = {
      {"__linalg_MOD_global_dot", "linalg::global_dot"},
      {"__linalg_MOD_global_dot.constprop.0", "linalg::global_dot"},
      {"__linalg.dense_MOD_norm", "linalg::dense::norm"},
      {"_QMlinalgPglobal_dot", "linalg::global_dot"},
      {"_QMlinalgSdenseFnormPpart", "linalg::dense::norm::part"},
      {"_QFPinner", "inner"},
      {"linalg_mp_global_dot_", "linalg::global_dot"},
      {"mp_mp_mp_sum_", "mp::mp_sum"},
      {"solve_IP_inner_", "solve::inner"},
      {"_QQmain", ""},
      {"MAIN__", ""},
      {"use_mp_flag", ""},
      {"main", ""}};
  for (const auto &[symbol, name] : names)
    EXPECT_EQ(diagnosis::demangleFortran(symbol).value_or(""), name) << symbol;
}

TEST(Attach, ExplainsARefusal) {
  const auto says = [](const char *status, const char *scope, const char *part) {
    return attach::explainRefusal(status, scope).find(part) != std::string::npos;
  };
  EXPECT_TRUE(says("TracerPid:\t0\n", "1\n", "ptrace_scope is 1, so only its ancestors"));
  EXPECT_TRUE(says("TracerPid:\t0\n", "2\n", "only root"));
  EXPECT_TRUE(says("TracerPid:\t0\n", "3\n", "nobody"));
  EXPECT_TRUE(says("TracerPid:\t0\n", "", "SYS_PTRACE"));
  EXPECT_TRUE(says("TracerPid:\t4711\n", "1\n", "process 4711"));
}

} // namespace
