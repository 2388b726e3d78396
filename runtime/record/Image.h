// Packs a live record into an image, and saves images in a run folder.
#pragma once

#include "runtime/record/Chunks.h"

#include <vector>

namespace mpilint::record {

using Image = std::vector<std::byte>;

/// A brief image holds only what the search for deadlocks reads.
enum class Detail : std::uint8_t { Brief, Full };

Image packImage(ByteView liveFile, Detail detail, Form form = Form::Image);

/// A folder that only this user can enter. Everything here is async-signal-safe.
class RunFolder {
public:
  /// Makes it if need be. It refuses a link, and a folder that another user owns.
  explicit RunFolder(const char *path);
  ~RunFolder();
  RunFolder(const RunFolder &) = delete;
  RunFolder &operator=(const RunFolder &) = delete;

  explicit operator bool() const { return descriptor_ >= 0; }

  /// Writes a node's file, from a live file or an image. On failure an older file stays.
  bool save(ByteView record, Form form = Form::Image) const;

  /// False if a process on any node has claimed that number before.
  bool claim(std::uint64_t number) const;

private:
  int descriptor_ = -1;
};

} // namespace mpilint::record
