// Finds the collectives that a project has built from point-to-point calls.
#include "clang-plugin/analysis/program/HandMade.h"

#include "clang-plugin/project/Names.h"

namespace mpilint {
namespace {

std::optional<Family> familyNamed(llvm::StringRef name) {
  const std::string letters = plainLetters(name);
  for (const auto &word : collectiveWords)
    if (llvm::StringRef(letters).ends_with(word.text))
      return word.meaning;
  return std::nullopt;
}

} // namespace

llvm::DenseMap<FunctionId, Family>
findHandMadeCollectives(const Program &program, const Models &models, const CallGraph &calls) {
  const std::size_t count = program.functions.size();
  std::vector<bool> sends(count);
  std::vector<bool> receives(count);
  std::vector<bool> isCollective(count);
  for (FunctionId id = 0; id < count; ++id)
    for (const Expr &named : program.functions[id].exprs) {
      const CallInfo *info = named.kind == Expr::Kind::Function ? models.mpiCall(named.a) : nullptr;
      if (!info)
        continue;
      sends[id] = sends[id] || info->has(Role::Destination);
      receives[id] = receives[id] || info->has(Role::Source);
      isCollective[id] =
          isCollective[id] || (info->isCollective() && info->family <= Family::Neighbor);
    }
  for (std::vector<bool> *marks : {&sends, &receives, &isCollective})
    calls.markCallers(*marks);

  llvm::DenseMap<FunctionId, Family> found;
  for (FunctionId id = 0; id < count; ++id)
    if (sends[id] && receives[id] && !isCollective[id])
      if (const std::optional<Family> family = familyNamed(program.nameOf(id)))
        found[id] = *family;
  return found;
}

} // namespace mpilint
