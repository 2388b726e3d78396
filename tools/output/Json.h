// The JSON documents that docs/ci.md describes. The HTML pages are drawn from them too.
#pragma once

#include "tools/output/Formats.h"

#include <nlohmann/json.hpp>

namespace mpilint {

using Json = nlohmann::ordered_json;

Json checkDocument(const CheckOutcome &outcome, Sources &sources);
/// `withRanges` lists every range of every set of ranks, which can be long.
Json reportDocument(const Report &report, Sources &sources, bool withRanges);

/// Bytes that are not UTF-8, as in a Latin-1 comment, become U+FFFD.
inline std::string jsonText(const Json &document, int indent = 2) {
  return document.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace mpilint
