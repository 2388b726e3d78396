// The output formats of `check`, `report` and `status`.
#pragma once

#include "tools/diagnosis/Report.h"
#include "tools/output/Diagnostic.h"
#include "tools/support/CommandLine.h"

namespace mpilint {

using diagnosis::Report;

/// Whether the text that this invocation writes should be coloured.
bool useColor(const Invocation &invocation);

/// The findings or the functions, in the compiler's format.
std::string checkText(const CheckOutcome &outcome, Sources &sources, bool color);
/// The guards that no run saw on uneven data, a line for each file. Empty for `check`.
std::string evenGuardsText(const CheckOutcome &outcome, bool everything);
/// The closing count, as one line.
std::string checkSummary(const CheckOutcome &outcome);

std::string checkJson(const CheckOutcome &outcome, Sources &sources);
std::string checkSarif(const CheckOutcome &outcome, Sources &sources);
std::string checkHtml(const CheckOutcome &outcome, Sources &sources);
/// For `Format::GitHub` and `Format::GitLab`.
std::string checkAnnotations(const CheckOutcome &outcome, Sources &sources, Format format);

std::string reportJson(const Report &report, Sources &sources);
std::string reportSarif(const Report &report, Sources &sources);
std::string reportHtml(const Report &report, Sources &sources);
std::string reportAnnotations(const Report &report, Sources &sources, Format format);

/// At the place that stands for it, with its remarks as further lines of the message.
Diagnostic diagnosticOf(const diagnosis::Problem &problem);

} // namespace mpilint
