// The table of MPI calls as C++ data. It needs no mpi.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace mpilint {

enum class Role : std::uint8_t {
#define MPILINT_ROLE(Name, Text) Name,
#include <mpilint/Roles.def>
};

/// Ordered so that the predicates of `CallInfo` are ranges.
enum class Family : std::uint8_t {
  Barrier,
  Bcast,
  Gather,
  Scatter,
  Allgather,
  Alltoall,
  Reduce,
  Allreduce,
  ReduceScatter,
  Scan,
  Exscan,
  Neighbor,
  Duplicate,   ///< A communicator with the same members.
  Split,       ///< Disjoint communicators, each with some of the members.
  Topology,    ///< One communicator, perhaps reordered or without the surplus members.
  GroupCreate, ///< Collective over a group, not over the parent.
  Join,        ///< A communicator from two groups.
  Dynamic,     ///< A communicator that reaches outside this job.
  Open,        ///< A window or file.
  Configure,   ///< Any other collective call that moves no data.
  FileAccess,
  Free,  ///< Releases its object, and is expected not to wait.
  Close, ///< Releases its object, and may wait.
  Finalize,

  Send,
  SynchronousSend,
  BufferedSend,
  Recv,
  Sendrecv,
  Probe,
  MatchedRecv,
  Wait,
  Test,
  Start,
  OneSided,
  Init,
  Abort,
  Clock,
  Local,
  // The last parameter of these is the address of the handle that they make, or free.
  MakeType,
  MakeGroup,
  MakeOp,
  MakeInfo,
  FreeType,
  FreeGroup,
  FreeOp,
  FreeInfo,
};

constexpr bool reduces(Family family) {
  return family >= Family::Reduce && family <= Family::Exscan;
}

enum class Mode : std::uint8_t { Blocking, Nonblocking, Persistent };

enum class Call : std::uint16_t {
#define MPILINT_CALL(Number, Name, ...) Name = (Number),
#include <mpilint/Calls.def>
};

struct CallInfo {
  static constexpr std::size_t maxParameters = 13;

  constexpr CallInfo() = default;
  constexpr CallInfo(std::string_view name, Call base, Family family, Mode mode,
                     std::initializer_list<Role> parameters)
      : name(name), base(base), family(family), mode(mode) {
    for (const Role role : parameters)
      roles[parameterCount++] = role;
  }

  std::string_view name; ///< With `MPI_`.
  Call base{};
  Family family{};
  Mode mode{};
  std::uint8_t parameterCount = 0;
  std::array<Role, maxParameters> roles{};

  /// The position of the first parameter with this role.
  constexpr std::optional<std::size_t> find(Role role) const {
    for (std::size_t i = 0; i < parameterCount; ++i)
      if (roles[i] == role)
        return i;
    return std::nullopt;
  }
  constexpr bool has(Role role) const { return find(role).has_value(); }

  constexpr bool isCollective() const { return family <= Family::Finalize; }
  constexpr bool movesData() const { return family >= Family::Bcast && family <= Family::Neighbor; }
  constexpr bool isReduction() const { return reduces(family); }
  /// Whether all members get the same data in `Buffer` or `RecvBuffer`.
  constexpr bool hasUniformResult() const {
    return family == Family::Bcast || family == Family::Allgather || family == Family::Allreduce;
  }
};

namespace detail {
using enum Role;
inline constexpr std::pair<Call, CallInfo> callRows[] = {
#define MPILINT_CALL(Number, Name, Base, FamilyName, ModeName, Needs, ...)                         \
  {Call::Name, {"MPI_" #Name, Call::Base, Family::FamilyName, Mode::ModeName, {__VA_ARGS__}}},
#include <mpilint/Calls.def>
};

/// By number.
inline constexpr auto callTable = [] {
  std::array<CallInfo, std::size(callRows)> table{};
  for (const auto &[call, info] : callRows)
    table.at(static_cast<std::size_t>(call)) = info;
  return table;
}();
static_assert(std::ranges::none_of(callTable, [](const CallInfo &row) { return row.name.empty(); }),
              "two rows of Calls.def have one number");

inline constexpr std::string_view roleTexts[] = {
#define MPILINT_ROLE(Name, Text) Text,
#include <mpilint/Roles.def>
};
} // namespace detail

inline constexpr std::size_t callCount = std::size(detail::callTable);

constexpr const CallInfo &callInfo(Call call) {
  return detail::callTable[static_cast<std::size_t>(call)];
}

constexpr std::string_view roleText(Role role) {
  return detail::roleTexts[static_cast<std::size_t>(role)];
}

/// Looks up a function by its `MPI_`, `PMPI_` or `MPIX_` name.
inline std::optional<Call> findCall(std::string_view name) {
  if (!name.starts_with("MPI_") && !name.starts_with("PMPI_") && !name.starts_with("MPIX_"))
    return std::nullopt;
  const auto stem = [](std::string_view full) { return full.substr(full.find('_') + 1); };
  static const auto byStem = [&] {
    std::unordered_map<std::string_view, Call> calls;
    for (std::size_t i = 0; i < callCount; ++i)
      calls.emplace(stem(detail::callTable[i].name), static_cast<Call>(i));
    return calls;
  }();
  const auto found = byStem.find(stem(name));
  return found == byStem.end() ? std::nullopt : std::optional(found->second);
}

} // namespace mpilint
