// Runs the passes over the whole program's code, in their order.
#include "clang-plugin/analysis/program/PreparedProgram.h"

#include "clang-plugin/analysis/program/ErrorExits.h"
#include "clang-plugin/analysis/program/IndirectCalls.h"
#include "clang-plugin/analysis/program/SerialFunctions.h"

namespace mpilint {

PreparedProgram::PreparedProgram(Program &linked, const Project &project)
    : serial([&] {
        markErrorExits(linked);
        std::vector<bool> found = findSerialFunctions(linked);
        resolveIndirectCalls(linked, found);
        return found;
      }()),
      program(linked), models(program, project), calls(program, models),
      rankVariables(program, models), handMade(findHandMadeCollectives(program, models, calls)),
      identities(*this) {}

} // namespace mpilint
