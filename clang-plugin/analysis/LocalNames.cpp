// What the names in a condition say: authors call a count `nlocal` because each rank has its own.
#include "clang-plugin/analysis/LocalNames.h"

#include "clang-plugin/analysis/IndirectCalls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace mpilint {
namespace {

std::string_view nameRead(const Program &program, Site site, ExprId id) {
  const Function &function = program.functions[site.function];
  const Expr &expr = function.exprs[id];
  if (expr.kind == Expr::Kind::Binary) {
    const std::string_view left = nameRead(program, site, expr.a);
    return left.empty() ? nameRead(program, site, expr.b) : left;
  }
  if (expr.kind != Expr::Kind::Load)
    return {};
  const Expr &place = function.exprs[expr.a];
  SymbolId symbol = nameOf(place);
  std::string_view name;
  if (place.kind == Expr::Kind::Local) {
    name = function.locals[place.a];
    // A temporary holds the result of a call just before.
    const Instruction &before = function.code[std::max(site.position, 1U) - 1];
    if (name.empty() && before.kind == Instruction::Kind::Call && before.place == expr.a)
      symbol = namedCallee(function, before);
  }
  if (symbol != none) {
    name = program.symbols[symbol].name;
    name.remove_prefix(name.rfind(':') + 1);
  }
  return namesLocalCount(name) ? name : std::string_view();
}

} // namespace

bool namesLocalCount(std::string_view name) {
  const std::string lowered = llvm::convertToSnakeFromCamelCase(name);
  bool isLocal = false;
  bool counts = false;
  for (llvm::StringRef word : llvm::split(lowered, '_')) {
    if (llvm::is_contained({"max", "min", "global", "total", "all", "sum"}, word))
      return false;
    // As in `nblocal`.
    const bool isJoined =
        word.starts_with("n") && (word.consume_back("local") || word.consume_back("loc"));
    isLocal |= isJoined ? word.size() <= 3 && word != "non" : word == "local" || word == "loc";
    counts |= isJoined || llvm::is_contained({"n", "m", "num", "number", "nnz", "count", "size",
                                              "len", "length", "nrows", "ncols"},
                                             word);
  }
  return isLocal && counts;
}

std::string_view localCountTestedAt(const Program &program, Site site) {
  const Instruction &branch = program.functions[site.function].code[site.position];
  return branch.kind == Instruction::Kind::Branch ? nameRead(program, site, branch.value)
                                                  : std::string_view();
}

} // namespace mpilint
