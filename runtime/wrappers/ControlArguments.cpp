#include "runtime/recorder/Job.h"

#include "runtime/wrappers/ControlArguments.h"

#include <span>

namespace mpilint::wrappers {
namespace {

std::span<const int> listOf(Word address, Word length) {
  const int *items = fromWord<const int *>(address);
  return {items, items && length > 0 ? static_cast<std::size_t>(length) : 0};
}

std::string_view textOf(Word address) { return address ? fromWord<const char *>(address) : ""; }

std::int64_t hashOf(const auto &items) {
  std::uint64_t hash = 0;
  for (const auto item : items)
    hash = mix(hash, item);
  return static_cast<std::int64_t>(hash) | INT64_MIN;
}

/// In the form that `CollectiveCall::listItemBits` describes.
std::int64_t packList(std::span<const int> list, bool asFlags) {
  constexpr int bits = CollectiveCall::listItemBits;
  std::vector<int> items(list.begin(), list.end());
  if (asFlags)
    std::ranges::transform(items, items.begin(), [](int item) { return item != 0; });
  const auto fits = [](int item) { return item >= 0 && item < (1 << bits) - 1; };
  if (items.size() * bits >= 64 || !std::ranges::all_of(items, fits))
    return hashOf(items);
  std::int64_t packed = 0;
  for (std::size_t i = 0; i < items.size(); ++i)
    packed |= std::int64_t{items[i] + 1} << (i * bits);
  return packed;
}

int cartDimensions(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  int dimensions = 0;
  PMPI(Topo_test)(comm, &topology);
  if (topology == MPI_CART)
    PMPI(Cartdim_get)(comm, &dimensions);
  return dimensions;
}

std::int64_t extentOf(MPI_Datatype type) {
  MPI_Count lowerBound = 0;
  MPI_Count extent = 0;
  if (typeFacts(type).code != TypeCode::Null)
    PMPI(Type_get_extent_x)(type, &lowerBound, &extent);
  return extent;
}

std::int64_t settingOf(Role role, Word word, const Arguments &arguments) {
  switch (role) {
  case Role::SplitType:
    return word == MPI_UNDEFINED ? CollectiveCall::undefined : word;
  case Role::Extents:
  case Role::Periods:
    return packList(listOf(word, arguments.get<int>(Role::Dimensions)), role == Role::Periods);
  case Role::RemainDims:
    return packList(listOf(word, cartDimensions(arguments.get<MPI_Comm>(Role::Comm))), true);
  case Role::EdgeIndex:
    return hashOf(listOf(word, arguments.get<int>(Role::Nodes)));
  case Role::Edges: {
    const auto index =
        listOf(arguments.get<Word>(Role::EdgeIndex), arguments.get<int>(Role::Nodes));
    return hashOf(listOf(word, index.empty() ? 0 : index.back()));
  }
  case Role::Weights:
    return fromWord<const int *>(word) == MPI_UNWEIGHTED;
  case Role::Reorder:
  case Role::High:
  case Role::Atomicity:
    return word != 0;
  case Role::FenceAssert:
    return word & (MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
  case Role::ElementType:
    return extentOf(fromWord<MPI_Datatype>(word));
  case Role::Representation:
    return hashOf(textOf(word));
  default:
    return word;
  }
}

bool mustBeEqual(Role role, const Arguments &arguments) {
  // It is the extent in the file that must agree, and we know only the extent in memory.
  if (role == Role::ElementType)
    return textOf(arguments.get<Word>(Role::Representation)) == "native";
  // Any rank may pass MPI_UNDEFINED instead.
  return role != Role::SplitType;
}

/// Ranks may pass different groups, but all members of one must pass that one.
void addGroup(Signature &signature, MPI_Group group) {
  if (group == MPI_GROUP_NULL || handleBits(group) == 0)
    return;
  if (const GroupSample sample = sampleGroup(group); sample.rank != MPI_UNDEFINED)
    signature.requireEqualInGroup(hashOf(sample.worldRanks), sample.rank, sample.size);
}

bool exceeds(std::span<const int> extents, std::int64_t size) {
  std::int64_t product = 1;
  for (const int extent : extents)
    product = std::min(product * extent, size + 1);
  return product > size;
}

bool isSubgroup(MPI_Group group, const Members &members) {
  if (group == MPI_GROUP_NULL || handleBits(group) == 0)
    return false;
  std::vector<int> part = sampleGroup(group).worldRanks;
  std::vector<int> whole = members.worldRanks;
  std::ranges::sort(part);
  std::ranges::sort(whole);
  return std::ranges::includes(whole, part);
}

} // namespace

bool isRejectedLocally(const Arguments &arguments, const Members &members) {
  const auto isRejected = [&](Role role, Word word) {
    switch (role) {
    case Role::NewComm:
    case Role::NewWin:
      return word == 0;
    case Role::Root:
      return word < 0 || word >= members.groupSize;
    case Role::Dimensions:
    case Role::InDegree:
    case Role::OutDegree:
      return word < 0;
    case Role::Nodes:
      return word < 0 || word > members.groupSize;
    case Role::Extents:
      return exceeds(listOf(word, arguments.get<int>(Role::Dimensions)), members.groupSize);
    case Role::Group:
      return !isSubgroup(fromWord<MPI_Group>(word), members);
    default:
      return false;
    }
  };
  for (std::size_t i = 0; i < arguments.info.parameterCount; ++i)
    if (isRejected(arguments.info.roles[i], arguments.words[i]))
      return true;
  return false;
}

void addSettings(Signature &signature, const Arguments &arguments, const Members &members) {
  for (std::size_t i = 0; i < arguments.info.parameterCount; ++i) {
    const Role role = arguments.info.roles[i];
    const Word word = arguments.words[i];
    if (isSetting(role)) {
      const std::int64_t value = settingOf(role, word, arguments);
      signature.recordSetting(value);
      if (role == Role::High)
        signature.requireEqualInGroup(mix(value, members.groupBegin), members.rank,
                                      members.groupSize);
      else if (role == Role::Weights)
        signature.preferEqual(value != 0);
      else if (mustBeEqual(role, arguments))
        signature.requireEqual(value);
    } else if (role == Role::Root) {
      signature.addRoot(static_cast<int>(word));
    } else if (role == Role::Group) {
      addGroup(signature, fromWord<MPI_Group>(word));
    } else if (role == Role::Sources) {
      for (const int source : listOf(word, arguments.get<int>(Role::InDegree)))
        if (source != MPI_PROC_NULL)
          signature.addEdge(source, members.rank);
    } else if (role == Role::Destinations) {
      for (const int destination : listOf(word, arguments.get<int>(Role::OutDegree)))
        if (destination != MPI_PROC_NULL)
          signature.addEdge(members.rank, destination);
    }
  }
}

} // namespace mpilint::wrappers
