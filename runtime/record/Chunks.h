// Bounds-checked reading of a record, which may be changing, cut short or corrupt.
#pragma once

#include "runtime/record/Layout.h"

#include <optional>
#include <span>

namespace mpilint::record {

using ByteView = std::span<const std::byte>;

/// A copy of the object at that offset; what lies past the end reads as zero.
template <class T> T load(ByteView bytes, std::size_t offset = 0) {
  T value{};
  if (offset < bytes.size())
    std::memcpy(static_cast<void *>(&value), bytes.data() + offset,
                std::min(sizeof(T), bytes.size() - offset));
  return value;
}

template <class T, class Visit> void forEachElement(ByteView bytes, Visit visit) {
  for (std::size_t offset = 0; offset + sizeof(T) <= bytes.size(); offset += sizeof(T))
    visit(load<T>(bytes, offset));
}

/// As much of that range as there is.
inline ByteView slice(ByteView bytes, std::size_t offset, std::size_t size = SIZE_MAX) {
  offset = std::min(offset, bytes.size());
  return bytes.subspan(offset, std::min(size, bytes.size() - offset));
}

template <class T> ByteView bytesOf(const T &value) { return std::as_bytes(std::span(&value, 1)); }

inline ByteView bytesOfText(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view textOf(ByteView bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

constexpr std::size_t roundUp(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

struct Chunk {
  ChunkKind kind = ChunkKind::Unused;
  ByteView bytes;
};

/// Removes the first chunk from `rest`, unless it is cut short.
inline std::optional<Chunk> takeChunk(ByteView &rest) {
  const auto header = load<ChunkHeader>(rest);
  if (rest.size() < sizeof header + header.size || header.size % sizeof header != 0)
    return std::nullopt;
  const Chunk chunk{header.kind, rest.subspan(sizeof header, header.size)};
  rest = rest.subspan(sizeof header + header.size);
  return chunk;
}

/// The chunks of one rank of a live file.
inline ByteView chunksOfRank(ByteView file, int localRank) {
  const ByteView area = slice(file, rankAreaOffset(localRank), chunkCapacity);
  return slice(area, 0, load<std::uint32_t>(area, sizeof(ChunkHeader)));
}

} // namespace mpilint::record
