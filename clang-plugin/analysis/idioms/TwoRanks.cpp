// Code with one part for rank 0 and one for rank 1 is written for two ranks.
#include "clang-plugin/analysis/idioms/Idioms.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

Assumptions twoRanks(const IdiomScope &scope, const Imbalance &imbalance) {
  if (!imbalance.suitsTwoRanks)
    return {};
  const auto hasCall = [&](Family family, std::uint32_t begin, std::uint32_t end) {
    return llvm::any_of(llvm::ArrayRef(scope.function.code).slice(begin, end - begin),
                        [&](const Instruction &call) {
                          const CallInfo *info =
                              call.kind == Instruction::Kind::Call
                                  ? scope.models.mpiCall(namedCallee(scope.function, call))
                                  : nullptr;
                          return info && info->family == family && info->mode == Mode::Blocking;
                        });
  };
  // A blocking send just before a collective and a receive just after one may hang on two ranks
  // too.
  bool sends = false;
  bool receives = false;
  for (const Occurrence &call : scope.occurrences) {
    sends |= hasCall(Family::Send, scope.flow[call.block].begin, call.position);
    receives |= hasCall(Family::Recv, call.position, scope.flow[call.block].end);
  }
  return assumeIf(!sends || !receives, Assumption::TwoRanks);
}

} // namespace mpilint
