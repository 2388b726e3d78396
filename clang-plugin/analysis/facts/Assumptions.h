// The set of named assumptions that one way from a rank to a collective needs.
#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace mpilint {

enum class Assumption : std::uint8_t {
#define MPILINT_ASSUMPTION(Id, ...) Id,
#include "clang-plugin/analysis/facts/Assumptions.def"
};

struct AssumptionInfo {
  Assumption id;
  std::string_view name;
  std::string_view text;
};

inline constexpr AssumptionInfo allAssumptions[] = {
#define MPILINT_ASSUMPTION(Id, Name, Text) {Assumption::Id, Name, Text},
#include "clang-plugin/analysis/facts/Assumptions.def"
};
static_assert(std::size(allAssumptions) <= 64);

/// A set sorts before every set that includes it.
class Assumptions {
public:
  constexpr Assumptions() = default;
  constexpr Assumptions(Assumption one) : bits_(std::uint64_t{1} << static_cast<unsigned>(one)) {}
  constexpr Assumptions(std::initializer_list<Assumption> several) {
    for (const Assumption one : several)
      *this |= one;
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool includes(Assumptions other) const { return (other.bits_ & ~bits_) == 0; }
  constexpr bool hasAnyOf(Assumptions other) const { return (other.bits_ & bits_) != 0; }
  constexpr Assumptions without(Assumptions other) const {
    other.bits_ = bits_ & ~other.bits_;
    return other;
  }
  constexpr Assumptions &operator|=(Assumptions other) {
    bits_ |= other.bits_;
    return *this;
  }
  constexpr Assumptions operator|(Assumptions other) const { return other |= *this; }

  /// For two parts of one way. To go through a second field, join or branch assumes more.
  constexpr Assumptions then(Assumptions next) const {
    const Assumptions branches{Assumption::LocalBranch, Assumption::Counted};
    Assumptions both = *this | next;
    if (includes(Assumption::MergedField) && next.includes(Assumption::MergedField))
      both |= Assumption::FieldChain;
    if (includes(Assumption::OnePath) && next.includes(Assumption::OnePath))
      both |= Assumption::SeveralPaths;
    if (hasAnyOf(branches) && next.hasAnyOf(branches))
      both |= Assumption::BranchChain;
    return both;
  }

  std::vector<AssumptionInfo> list() const {
    std::vector<AssumptionInfo> held;
    for (const AssumptionInfo &info : allAssumptions)
      if (includes(info.id))
        held.push_back(info);
    return held;
  }

  auto operator<=>(const Assumptions &) const = default;

private:
  std::uint64_t bits_ = 0;
};

constexpr Assumptions assumeIf(bool needed, Assumptions assumptions) {
  return needed ? assumptions : Assumptions();
}

} // namespace mpilint
