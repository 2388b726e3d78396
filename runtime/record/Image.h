// Packs a live record into an image.
#pragma once

#include "runtime/record/Chunks.h"

#include <functional>
#include <vector>

namespace mpilint::record {

using Image = std::vector<std::byte>;

/// A brief image holds only what the search for deadlocks reads.
enum class Detail : std::uint8_t { Brief, Full };

Image packImage(ByteView liveFile, Detail detail, Form form = Form::Image);

using ImageSink = std::function<void(ByteView piece)>;

/// Gives the full image of a live file, or an image as it is, in pieces. Async-signal-safe.
void writeImage(ByteView record, Form form, const ImageSink &sink);

} // namespace mpilint::record
