// direct-mpi-call: an MPI call outside the files or class that the project names as its wrapper.
#include "clang-plugin/checks/DirectMpiCall.h"

#include <fmt/format.h>
#include <mpilint/Calls.h>

namespace mpilint {

void checkDirectMpiCall(const Program &program, const Project &project,
                        std::vector<Finding> &findings) {
  if (!project.hasWrapper())
    return;
  for (const Function &function : program.functions) {
    const std::string &caller = program.symbols[function.symbol].name;
    for (const Instruction &call : function.code) {
      if (call.kind != Instruction::Kind::Call ||
          function.exprs[call.value].kind != Expr::Kind::Function)
        continue;
      const std::string &callee = program.symbols[function.exprs[call.value].a].name;
      if (!findCall(callee))
        continue;
      Place place = program.place(call.where);
      if (!project.isWrapper(place.file, caller))
        findings.push_back({std::move(place),
                            Check::DirectMpiCall,
                            fmt::format("'{}' is called outside the project's MPI wrapper", callee),
                            {},
                            caller,
                            "Call the wrapper, or name this file with wrapper-file in .mpi-lint."});
    }
  }
}

} // namespace mpilint
