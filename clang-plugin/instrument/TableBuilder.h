// Builds a unit's site table from debug locations, and stores it in the module.
#pragma once

#include "clang-plugin/instrument/Survey.h"

#include <llvm/ADT/StringMap.h>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace mpilint {

class TableBuilder {
public:
  explicit TableBuilder(const Survey &survey) : survey_(survey) {}

  void beginFunction(const llvm::Function &function);
  /// Returns the site's index. Copies that the optimiser has made of a call share one.
  unsigned addSite(const llvm::CallBase &call, bool movesStack);
  FunctionId endFunction(const llvm::Function &function);

  /// Returns the table's size.
  std::size_t emit(llvm::Module &module);

private:
  std::uint32_t routineIndex(const llvm::DISubprogram &source);
  std::uint32_t placeIndex(const llvm::DILocation &location, std::optional<std::uint32_t> caller);

  using PlaceKey = std::tuple<const llvm::DISubprogram *, Survey::CallKey, std::uint32_t>;

  const Survey &survey_;
  SiteTable table_;
  llvm::StringMap<std::uint32_t> files_;
  llvm::DenseMap<const llvm::DISubprogram *, std::uint32_t> routines_;
  llvm::DenseMap<PlaceKey, std::uint32_t> places_; ///< Of the current function.
};

} // namespace mpilint
