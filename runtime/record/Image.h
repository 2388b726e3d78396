// Packs a live record into an image.
#pragma once

#include "runtime/record/Chunks.h"

#include <functional>
#include <vector>

namespace mpilint::record {

using Image = std::vector<std::byte>;

enum class Detail : std::uint8_t {
  Outline, ///< Who waits for whom, without the counts of messages, which grow with the peers.
  Brief,   ///< What a proof of deadlock reads.
  Full,
};

Image packImage(ByteView liveFile, Detail detail, Form form = Form::Image);

using ImageSink = std::function<void(ByteView piece)>;

/// Gives the full image of a live file, or an image as it is, in pieces. Async-signal-safe.
void writeImage(ByteView record, Form form, const ImageSink &sink);

} // namespace mpilint::record
