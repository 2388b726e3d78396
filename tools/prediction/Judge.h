// Tells which guards the ranks passed together only by luck.
#pragma once

#include "runtime/record/Chunks.h"
#include "runtime/record/DiagnosisRequest.h"
#include "runtime/record/Suppressions.h"

namespace mpilint::diagnosis {

/// The warnings for a job's encoded observations. It saves the evidence too, if the job asks.
std::string predictionText(record::ByteView observations, const record::Suppressions &suppressions,
                           const record::DiagnosisRequest &request);

} // namespace mpilint::diagnosis
