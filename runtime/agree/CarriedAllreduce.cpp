#include "runtime/agree/CarriedAllreduce.h"

#include "runtime/agree/HostMemory.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace mpilint {
namespace {

/// Each rank combines all operands, so with many members the library's tree is quicker.
constexpr int mostMembers = 16;
/// The last word of a payload says that it holds an operand.
constexpr std::size_t mostBytes = sizeof(Payload) - sizeof(std::uint32_t);

bool isCarriable(const Communicator &comm, const DataCall &data) {
  const TypeFacts &type = data.recv.facts;
  // Vector code in MPIs may saturate narrower integers, which depends on the order.
  if (!buffersAreOnHost || comm.company->seating.leaders.size() != 1 ||
      comm.members.size() > mostMembers || (type.size != 4 && type.size != 8) ||
      data.recv.count * type.size > std::int64_t{mostBytes} ||
      data.opFacts.code >= OpCode::UserCommutative || !data.opFacts.fits(type.kind))
    return false;
  const bool rounds = data.op != MPI_MIN && data.op != MPI_MAX && comm.members.size() > 2;
  return type.kind == TypeKind::Integer || (type.kind == TypeKind::Floating && !rounds);
}

/// Which NaN or zero an op returns depends on the order of its operands, and a processor may be
/// set to read subnormals as zeros.
template <class Number> bool areOrdinary(const Payload &payload) {
  for (std::size_t at = 0; at + sizeof(Number) <= mostBytes; at += sizeof(Number)) {
    Number number;
    std::memcpy(&number, &payload.bytes[at], sizeof number);
    if (!std::isnormal(number) && std::memcmp(&number, Payload{}.bytes.data(), sizeof number) != 0)
      return false;
  }
  return true;
}

} // namespace

Payload offerOperand(const Communicator &comm, const DataCall &data) {
  Payload payload{};
  if (!isCarriable(comm, data))
    return payload;
  const TypeFacts &type = data.recv.facts;
  // In whole words, since reading a word back right after writing part of it stalls.
  std::array<std::uint32_t, 4> words{};
  const auto *operand =
      static_cast<const std::byte *>(data.inPlace ? data.recv.buffer : data.send.buffer);
  for (std::size_t i = 0; i < words.size() - 1; ++i)
    if (std::int64_t(i * sizeof words[i]) < data.recv.count * type.size)
      std::memcpy(&words[i], operand + i * sizeof words[i], sizeof words[i]);
  payload = std::bit_cast<Payload>(words);
  if (type.kind == TypeKind::Floating &&
      !(type.size == sizeof(float) ? areOrdinary<float>(payload) : areOrdinary<double>(payload)))
    return {};
  words.back() = UINT32_MAX;
  return std::bit_cast<Payload>(words);
}

bool combineOperands(const Communicator &comm, const DataCall &data) {
  for (int rank = 0; rank < comm.members.size(); ++rank)
    if (!holdsOperand(comm.rounds.payloadOf(rank)))
      return false;
  Payload result = comm.rounds.payloadOf(0);
  for (int rank = 1; rank < comm.members.size(); ++rank)
    PMPI_Reduce_local(&comm.rounds.payloadOf(rank), &result, static_cast<int>(data.recv.count),
                      data.recv.type, data.op);
  std::memcpy(const_cast<void *>(data.recv.buffer), &result,
              data.recv.count * data.recv.facts.size);
  return true;
}

} // namespace mpilint
