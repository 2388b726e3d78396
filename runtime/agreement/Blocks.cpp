#include "runtime/agreement/Blocks.h"

namespace mpilint::agreement {
namespace {

struct Block {
  std::int64_t address = 0;
  std::int64_t count = 0;
  MPI_Datatype type{};
};

/// One side of a call, as blocks that each have their own place.
class Blocks {
public:
  Blocks(const DataCall &data, const BufferArguments &side, Call call) : side_(side) {
    const CallInfo &info = callInfo(call);
    const bool sends = &side == &data.send;
    if (!side.used || (side.hasCounts && side.displacements == nullptr && !info.isReduction()))
      return;
    extent_ = side.hasTypes ? 1 : side.facts.size;
    if (MPI_Count lowerBound = 0;
        !side.hasTypes && !side.facts.isDense() && side.facts.code != TypeCode::Null)
      PMPI(Type_get_extent_x)(side.type, &lowerBound, &extent_);
    size = 1;
    count_ = side.count * side.blocks;
    if (data.neighbors != nullptr && !(sends && info.name.find("allgather") != info.name.npos)) {
      neighbors_ = sends ? &data.neighbors->destinations : &data.neighbors->sources;
      size = static_cast<int>(neighbors_->size());
    } else if (side.displacements != nullptr) {
      size = side.blocks;
    } else if (side.hasCounts) {
      for (int block = 0; block < side.blocks; ++block)
        count_ += sends || data.inPlace || block == data.members->rank ? side.countOf(block) : 0;
    }
  }

  Block operator[](int index) const {
    const auto start = reinterpret_cast<std::intptr_t>(side_.buffer);
    if (neighbors_ != nullptr && (*neighbors_)[index] == MPI_PROC_NULL)
      return {};
    if (side_.displacements == nullptr)
      return {start + index * count_ * extent_, count_, side_.type};
    const std::int64_t displacement =
        side_.hasLargeDisplacements ? static_cast<const MPI_Aint *>(side_.displacements)[index]
                                    : static_cast<const int *>(side_.displacements)[index];
    return {start + displacement * extent_, side_.countOf(index),
            side_.hasTypes ? side_.types[index] : side_.type};
  }

  /// For a side that has a block for each rank.
  Block ofRank(int rank) const {
    if (side_.displacements != nullptr)
      return (*this)[rank];
    return {(*this)[0].address + rank * side_.count * extent_, side_.count, side_.type};
  }

  /// Calls `visit(ByteRange)` for each block whose type has no gaps.
  template <class Visit> void forEachDense(Visit visit) const {
    for (int index = 0; index < size; ++index)
      if (const Block block = (*this)[index]; block.count != 0)
        if (const TypeFacts facts = side_.factsOf(index); facts.isDense())
          visit(ByteRange{block.address, block.address + block.count * facts.size});
  }

  ByteRange denseHull() const {
    ByteRange hull{INT64_MAX, INT64_MIN};
    forEachDense([&](ByteRange range) {
      hull = {std::min(hull.begin, range.begin), std::max(hull.end, range.end)};
    });
    return hull;
  }

  Footprint denseFootprint() const {
    Footprint footprint;
    forEachDense([&](ByteRange range) { footprint.add(range); });
    footprint.normalize();
    return footprint;
  }

  int size = 0;

private:
  const BufferArguments &side_;
  const std::vector<int> *neighbors_ = nullptr;
  MPI_Count extent_ = 1;
  std::int64_t count_ = 0; ///< Of each block, if there are no displacements.
};

bool coincide(const Block &first, const Block &second) {
  return first.address == second.address && first.type == second.type && first.count != 0 &&
         second.count != 0 && typeFacts(first.type).size != 0;
}

} // namespace

Footprint footprintOf(const DataCall &data, const BufferArguments &side, Call call) {
  Footprint footprint;
  const Blocks blocks(data, side, call);
  for (int index = 0; index < blocks.size; ++index) {
    const Block block = blocks[index];
    addBuffer(footprint, reinterpret_cast<const void *>(block.address), block.count, block.type);
  }
  return footprint;
}

Footprint footprintInPlace(const DataCall &data, Call call) {
  const Family family = callInfo(call).family;
  if (family != Family::Gather && family != Family::Allgather)
    return footprintOf(data, data.recv, call);
  const Block own = Blocks(data, data.recv, call).ofRank(data.members->rank);
  Footprint footprint;
  addBuffer(footprint, reinterpret_cast<const void *>(own.address), own.count, own.type);
  return footprint;
}

[[gnu::flatten]] Aliasing findAliasing(const DataCall &data, Call call) {
  const Blocks sent(data, data.send, call);
  const Blocks received(data, data.recv, call);
  if (sent.size == 0 || received.size == 0)
    return Aliasing::None;
  const auto own = [&](const Blocks &blocks) {
    return blocks[blocks.size == 1 ? 0 : data.members->rank];
  };
  if (data.neighbors == nullptr && !data.members->isInter() && coincide(own(sent), own(received)))
    return Aliasing::OwnBlock;
  if (data.send.buffer == data.recv.buffer)
    for (int index = 0; index < std::min(sent.size, received.size); ++index)
      if (coincide(sent[index], received[index]))
        return Aliasing::Overlap;
  const ByteRange from = sent.denseHull();
  const ByteRange to = received.denseHull();
  return from.begin < to.end && to.begin < from.end &&
                 sent.denseFootprint().overlaps(received.denseFootprint())
             ? Aliasing::Overlap
             : Aliasing::None;
}

} // namespace mpilint::agreement
