#include "runtime/record/CallText.h"

#include <fmt/format.h>
#include <optional>
#include <span>

namespace mpilint::record {
namespace {

using NumberedName = std::pair<std::size_t, std::string_view>;

constexpr NumberedName typeNames[] = {
#define MPILINT_TYPE(Number, Name, Kind) {Number, "MPI_" #Name},
#include "runtime/record/Predefined.def"
};

constexpr NumberedName opNames[] = {
#define MPILINT_OP(Number, Name, ...) {Number, "MPI_" #Name},
#include "runtime/record/Predefined.def"
};

std::string nameAt(std::span<const NumberedName> names, std::size_t code) {
  const auto found = std::ranges::find(names, code, &NumberedName::first);
  return std::string(found != names.end() ? found->second : "unknown");
}

std::string rootText(std::int32_t root) {
  if (root == CollectiveCall::rootHere)
    return "MPI_ROOT";
  return root == CollectiveCall::rootNearby ? "MPI_PROC_NULL" : fmt::to_string(root);
}

std::string hashText(std::int64_t value) { return fmt::format("#{:06x}", value & 0xffffff); }

std::string listText(std::int64_t value) {
  if (value < 0)
    return hashText(value);
  std::vector<std::int64_t> items;
  for (; value != 0; value >>= CollectiveCall::listItemBits)
    items.push_back((value & ((1 << CollectiveCall::listItemBits) - 1)) - 1);
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::string settingText(Role role, std::int64_t value) {
  switch (role) {
  case Role::Extents:
  case Role::Periods:
  case Role::RemainDims:
    return listText(value);
  case Role::EdgeIndex:
  case Role::Edges:
  case Role::Representation:
    return hashText(value);
  default:
    return value == CollectiveCall::undefined ? "MPI_UNDEFINED" : fmt::to_string(value);
  }
}

std::optional<std::string> countText(const CollectiveCall &call, bool sends) {
  if ((sends ? call.sendType : call.recvType) == TypeCode::None)
    return std::nullopt;
  const auto count = call.values[sends ? CollectiveCall::SendCount : CollectiveCall::RecvCount];
  return count == CollectiveCall::perPeer ? "per rank" : fmt::to_string(count);
}

std::optional<std::string> typeText(const CollectiveCall &call, bool sends) {
  const TypeCode type = sends ? call.sendType : call.recvType;
  if (type == TypeCode::None)
    return std::nullopt;
  const auto count = call.values[sends ? CollectiveCall::SendCount : CollectiveCall::RecvCount];
  const auto bytes = call.values[sends ? CollectiveCall::SendBytes : CollectiveCall::RecvBytes];
  if (type == TypeCode::Derived && count > 0 && call.oddSender == CollectiveCall::noRank)
    return fmt::format("a derived type of {} bytes", bytes / count);
  return typeName(type);
}

std::optional<std::string> argumentText(const CollectiveCall &call, Role role) {
  const bool sends = call.sendType != TypeCode::None;
  switch (role) {
  case Role::SendBuffer:
  case Role::RecvBuffer:
    if (call.inPlace &&
        (role == Role::RecvBuffer) == (callInfo(call.call).family == Family::Scatter))
      return "MPI_IN_PLACE";
    return std::nullopt;
  case Role::Count:
    return countText(call, sends);
  case Role::SendCount:
  case Role::SendCounts:
    return countText(call, true);
  case Role::RecvCount:
  case Role::RecvCounts:
    return countText(call, false);
  case Role::Type:
    return typeText(call, sends);
  case Role::SendType:
    return typeText(call, true);
  case Role::RecvType:
    return typeText(call, false);
  case Role::Op:
    return call.op == OpCode::None ? std::nullopt : std::optional(opName(call.op));
  case Role::Root:
    return rootText(call.root);
  default:
    return std::nullopt;
  }
}

bool speaksForItself(Role role) {
  return role == Role::SendBuffer || role == Role::RecvBuffer || role == Role::Type ||
         role == Role::SendType || role == Role::RecvType || role == Role::Op;
}

} // namespace

std::string typeName(TypeCode type) {
  if (type == TypeCode::Null)
    return "MPI_DATATYPE_NULL";
  return type == TypeCode::Derived ? "a derived type" : nameAt(typeNames, std::size_t(type));
}

std::string opName(OpCode op) {
  if (op == OpCode::Null)
    return "MPI_OP_NULL";
  if (op == OpCode::UserCommutative)
    return "a commutative user op";
  return op == OpCode::UserOrdered ? "a non-commutative user op" : nameAt(opNames, std::size_t(op));
}

std::vector<ArgumentText> describeArguments(const CollectiveCall &call) {
  std::vector<ArgumentText> arguments;
  if (std::size_t(call.call) >= callCount)
    return arguments;
  const CallInfo &info = callInfo(call.call);
  std::size_t settings = 0;
  for (const Role role : std::span(info.roles).first(info.parameterCount)) {
    if (isSetting(role))
      arguments.push_back({role, settingText(role, call.values[settings++])});
    else if (auto text = argumentText(call, role))
      arguments.push_back({role, *std::move(text)});
  }
  return arguments;
}

std::string describeCall(const CollectiveCall &call) {
  if (std::size_t(call.call) >= callCount)
    return "an unknown call";
  std::vector<std::string> texts;
  for (const auto &[role, value] : describeArguments(call))
    texts.push_back(speaksForItself(role) ? value : fmt::format("{}={}", roleText(role), value));
  return fmt::format("{}({})", callInfo(call.call).name, fmt::join(texts, ", "));
}

std::string durationText(std::uint32_t milliseconds) {
  if (milliseconds < 950)
    return fmt::format("0.{} s", (milliseconds + 50) / 100);
  const std::uint64_t seconds = (milliseconds + std::uint64_t{500}) / 1000;
  return seconds < 180 ? fmt::format("{} s", seconds) : fmt::format("{} min", seconds / 60);
}

} // namespace mpilint::record
