// Faults that a rank can find in its own arguments.
#pragma once

#include "runtime/agreement/Blocks.h"
#include "runtime/recorder/Capture.h"

#include <string>

namespace mpilint::agreement {

struct LocalFault {
  enum Kind : std::uint8_t {
    None,
    // MPI rejects these, or crashes.
    BadRoot,
    NoTopology,
    MisplacedInPlace,
    NullArray,
    NegativeCount,
    NullType,
    NullOp,
    NullBuffer,
    // MPI may carry on after these.
    OpMisfit,
    SameBuffer,
    Overlap,
    Overrun,
  };

  Kind kind = None;
  const BufferArguments *side = nullptr;
  std::int64_t detail = 0; ///< The block, or the bytes that the call touches.

  explicit operator bool() const { return kind != None; }
};

namespace detail {

/// The bytes that a side touches, if its type is dense. With `counts`, the least that it may.
template <Family TheFamily>
std::int64_t bytesTouched(const DataCall &data, const BufferArguments &side,
                          std::int64_t elements) {
  if (!side.facts.isDense())
    return 0;
  if (TheFamily == Family::ReduceScatter && side.hasCounts && &side == &data.recv && !data.inPlace)
    elements = side.countOf(data.members->rank);
  return elements * side.facts.size;
}

template <Family TheFamily>
inline LocalFault inspectSide(const DataCall &data, const BufferArguments &side,
                              std::int64_t &bytes) {
  if (!side.used)
    return {};
  if (side.buffer == MPI_IN_PLACE && side.blocks != 0)
    return {LocalFault::MisplacedInPlace, &side};
  if ((side.hasCounts && !side.counts) || (side.hasTypes && !side.types))
    return {LocalFault::NullArray, &side};
  std::int64_t elements = 0;
  for (int block = 0; block < (side.hasCounts ? side.blocks : 1); ++block) {
    const std::int64_t count = side.countOf(block);
    if (count < 0)
      return {LocalFault::NegativeCount, &side, block};
    if (count != 0 && side.factsOf(block).code == TypeCode::Null)
      return {LocalFault::NullType, &side, block};
    elements += side.hasCounts ? count : count * side.blocks;
  }
  bytes = bytesTouched<TheFamily>(data, side, elements);
  // MPI_BOTTOM is null too, and makes sense with a derived type or with byte displacements.
  return !side.buffer && bytes != 0 ? LocalFault{LocalFault::NullBuffer, &side} : LocalFault{};
}

} // namespace detail

/// The gravest fault in a resolved call.
template <Family TheFamily>
inline LocalFault findLocalFault(const DataCall &data, Call call, BufferSizes known) {
  if (isRooted(TheFamily) && (data.root < 0 || data.root >= data.members->peerCount) &&
      !(data.members->isInter() && (data.root == MPI_ROOT || data.root == MPI_PROC_NULL)))
    return {LocalFault::BadRoot};
  if (TheFamily == Family::Neighbor && !data.neighbors)
    return {LocalFault::NoTopology};
  std::int64_t sent = 0;
  std::int64_t received = 0;
  if (const LocalFault fault = detail::inspectSide<TheFamily>(data, data.send, sent))
    return fault;
  if (const LocalFault fault = detail::inspectSide<TheFamily>(data, data.recv, received))
    return fault;
  if constexpr (reduces(TheFamily)) {
    const BufferArguments &side = data.recv.used ? data.recv : data.send;
    if (data.opFacts.code == OpCode::Null)
      return {LocalFault::NullOp};
    if (!data.opFacts.fits(side.facts.kind))
      return {LocalFault::OpMisfit, &side};
  }

  if (data.send.hasCounts || data.recv.hasCounts) {
    if (const Aliasing aliasing = findAliasing(data, call); aliasing != Aliasing::None)
      return {aliasing == Aliasing::OwnBlock ? LocalFault::SameBuffer : LocalFault::Overlap};
  } else if (sent != 0 && received != 0 && data.send.buffer == data.recv.buffer) {
    return {LocalFault::SameBuffer};
  }
  if (TheFamily == Family::Bcast)
    known.receive = known.send;
  // Blocks that are only read may overlap, so their sum says nothing of the buffer's size.
  if (known.send != 0 && sent > known.send && !data.send.hasCounts)
    return {LocalFault::Overrun, &data.send, sent};
  if (known.receive != 0 && received > known.receive && TheFamily != Family::Neighbor)
    return {LocalFault::Overrun, &data.recv, received};
  const auto from = reinterpret_cast<std::uintptr_t>(data.send.buffer);
  const auto to = reinterpret_cast<std::uintptr_t>(data.recv.buffer);
  if (from < to + received && to < from + sent && sent != 0 && received != 0 &&
      TheFamily != Family::Neighbor && !data.send.hasCounts && !data.recv.hasCounts)
    return {LocalFault::Overlap};
  return {};
}

/// Such as "the send count is -1".
std::string describeFault(const LocalFault &fault, Call call, const DataCall &data,
                          BufferSizes known);

/// Whether this MPI refuses the call, or crashes in it, before it communicates.
bool isRejected(const LocalFault &fault, Call call, const DataCall &data);

} // namespace mpilint::agreement
