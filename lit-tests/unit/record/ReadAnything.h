// Takes any bytes through the reader, the diagnosis and the text.
#pragma once

#include "runtime/diagnose/Diagnose.h"
#include "runtime/diagnose/SnapshotBuilder.h"
#include "runtime/diagnose/Text.h"

namespace mpilint {

inline std::string readAnything(record::ByteView bytes) {
  SnapshotBuilder builder;
  builder.add(bytes);
  const Report report = diagnose(std::move(builder).finish());
  return problemsText(report) + statusText(report, {.everything = true});
}

} // namespace mpilint
