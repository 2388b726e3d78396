// The list of checks that `--checks`, the project file and the plugin's argument share.
#pragma once

#include "clang-plugin/findings/Finding.h"

#include <llvm/Support/Error.h>

namespace mpilint {

/// Parses a list such as "all", "maybe-divergent,buffer-mismatch" or "default,-divergent-argument".
/// An empty list gives the defaults, and one that starts with a removal starts from them.
llvm::Expected<CheckSet> parseChecks(std::string_view list);

} // namespace mpilint
