// What the names in a condition say: authors write `nlocal` or `myrank` because each rank has its
// own.
#include "clang-plugin/analysis/program/TellingNames.h"

#include "clang-plugin/project/Names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace mpilint {
namespace {

/// Whether it has a word for "local" and one for a count, as `num_local_rows` and `nloc` do.
bool namesLocalCount(llvm::StringRef lowered) {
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

TellingName classify(std::string_view name) {
  const std::string lowered = llvm::convertToSnakeFromCamelCase(name);
  llvm::StringRef rest = lowered;
  for (const llvm::StringRef prefix : {"get_", "d_", "g_", "m_"})
    rest.consume_front(prefix);
  // A rank with a qualifier, as `row_rank`, is often the same on a whole communicator.
  for (const auto &word : rankWords)
    if (word.text == plainLetters(rest))
      return {TellingName::Kind::Rank, name, !word.meaning};
  return namesLocalCount(lowered) ? TellingName{TellingName::Kind::LocalCount, name}
                                  : TellingName();
}

TellingName nameRead(const Program &program, Site site, ExprId id, SymbolId origin) {
  const Function &function = program.functions[site.function];
  const Expr &expr = function.exprs[id];
  if (expr.kind == Expr::Kind::Binary) {
    const Expr &bound = function.exprs[expr.b];
    const bool isConstant = bound.kind == Expr::Kind::Constant;
    TellingName found = nameRead(program, site, expr.a, origin);
    if (found.name.empty())
      found = nameRead(program, site, expr.b, origin);
    // A negative value stands for "not set", or "not a member".
    if (isConstant &&
        (bound.constant() < 0 || (bound.constant() == 0 && (expr.op == Operator::Less ||
                                                            expr.op == Operator::GreaterEqual))))
      return {};
    // An array has a rank too, but it is not 0.
    found.isAmbiguous |= llvm::StringRef(found.name).equals_insensitive("rank") &&
                         (!isConstant || bound.constant() != 0);
    return found;
  }
  if (expr.kind != Expr::Kind::Load)
    return {};
  const Expr &place = function.exprs[expr.a];
  if (place.kind == Expr::Kind::Local && !function.locals[place.a].empty()) {
    const TellingName own = classify(function.locals[place.a]);
    return own.name.empty() && origin != none ? tellingName(program.symbols[origin]) : own;
  }
  // A temporary holds the result of a call just before.
  const Instruction &before = function.code[std::max(site.position, 1U) - 1];
  const SymbolId symbol = before.kind == Instruction::Kind::Call && before.place == expr.a
                              ? namedCallee(function, before)
                              : nameOf(place);
  return symbol == none ? TellingName() : tellingName(program.symbols[symbol]);
}

} // namespace

TellingName tellingName(const Symbol &symbol) {
  return classify(std::string_view(symbol.name).substr(symbol.name.rfind(':') + 1));
}

TellingName nameTestedAt(const Program &program, Site site, SymbolId origin) {
  const Instruction &branch = program.functions[site.function].code[site.position];
  return branch.kind == Instruction::Kind::Branch ? nameRead(program, site, branch.value, origin)
                                                  : TellingName();
}

} // namespace mpilint
