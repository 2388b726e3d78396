#include "runtime/agreement/RepeatedCalls.h"

#include <cstring>

namespace mpilint::agreement {

bool IndirectArguments::keep(const DataCall &data) {
  // With more peers than that, the call's messages cost far more than its check.
  constexpr std::size_t mostBytes = 4 * kibibyte;
  arrays_.clear();
  typesFreed_.reset();
  std::size_t bytes = 0;
  for (const BufferArguments *side : {&data.send, &data.recv}) {
    if (!side->used)
      continue;
    const auto add = [&](const void *array, std::size_t itemBytes) {
      if (array != nullptr && side->blocks != 0)
        bytes +=
            arrays_.emplace_back(static_cast<const std::byte *>(array), side->blocks * itemBytes)
                .size();
    };
    add(side->counts, side->hasLargeCounts ? sizeof(MPI_Count) : sizeof(int));
    add(side->displacements, side->hasLargeDisplacements ? sizeof(MPI_Aint) : sizeof(int));
    add(side->types, sizeof(MPI_Datatype));
    if (side->hasTypes || side->facts.kind >= TypeKind::Derived)
      typesFreed_ = Datatypes::get().freedCount();
  }
  if (bytes > mostBytes)
    return false;
  copies_.resize(bytes);
  for (auto copy = copies_.begin(); const auto array : arrays_)
    copy = std::copy_n(array.data(), array.size(), copy);
  opCode_ = data.opFacts.code;
  op_ = opCode_ >= OpCode::UserCommutative ? data.op : MPI_OP_NULL;
  exist_ = bytes != 0 || typesFreed_ || op_ != MPI_OP_NULL;
  return true;
}

bool IndirectArguments::compare() const {
  for (const std::byte *copy = copies_.data(); const auto array : arrays_) {
    if (std::memcmp(array.data(), copy, array.size()) != 0)
      return false;
    copy += array.size();
  }
  // MPI gives the handle of a freed type or op to the next one.
  return (!typesFreed_ || *typesFreed_ == Datatypes::get().freedCount()) &&
         (op_ == MPI_OP_NULL || opFacts(op_).code == opCode_);
}

void RepeatedCalls::add(std::span<const std::intptr_t> arguments, const DataCall &data,
                        const Signature &signature) {
  Entry &entry = placeOf(signature.call.path, arguments);
  // Counts that change at each call, and two calls that share a place, would replace it in vain.
  constexpr unsigned missesPerChange = 8;
  if (entry.misses++ % missesPerChange != 0)
    return;
  entry.signature.reset();
  if (!entry.indirect.keep(data))
    return;
  std::ranges::copy(arguments, entry.arguments.begin());
  entry.signature.emplace(signature);
}

} // namespace mpilint::agreement
