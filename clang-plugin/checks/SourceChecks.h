// The checks that read one function's AST. They run while a unit is lowered, on or off.
#pragma once

#include "clang-plugin/findings/Finding.h"

#include <vector>

namespace clang {
class FunctionDecl;
} // namespace clang

namespace mpilint {

class CallSite;

void checkSource(const clang::FunctionDecl &function, std::vector<Finding> &findings);

void checkArrivalOrderSum(const CallSite &call, std::vector<Finding> &findings);
void checkBufferMismatch(const CallSite &call, std::vector<Finding> &findings);

} // namespace mpilint
