// Numbers for symbols and for code that stay the same from one check to the next, and that change
// with anything that the analysis of a function can see of them. Places in the source have no part.
#pragma once

#include "clang-plugin/ir/Program.h"

#include <llvm/ADT/DenseMap.h>

namespace mpilint {

struct PreparedProgram;

class Identities {
public:
  /// Reads all other members of `prepared`.
  explicit Identities(const PreparedProgram &prepared);

  std::uint64_t ofSymbol(SymbolId symbol) const { return symbols_[symbol]; }
  std::span<const std::uint64_t> ofSymbols() const { return symbols_; }
  /// `none` if this program has no such symbol.
  SymbolId symbolOf(std::uint64_t identity) const {
    const auto found = byIdentity_.find(identity);
    return found == byIdentity_.end() ? none : found->second;
  }
  std::uint64_t ofCode(FunctionId function) const { return code_[function]; }

private:
  std::vector<std::uint64_t> symbols_;
  std::vector<std::uint64_t> code_;
  llvm::DenseMap<std::uint64_t, SymbolId> byIdentity_;
};

} // namespace mpilint
