// The pass before optimisation: notes each call's guards, and counts the outcomes of chosen
// branches.
#pragma once

#include "clang-plugin/instrument/Instrument.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <mpilint/SiteTable.h>
#include <tuple>

namespace llvm {
class DILocation;
class DISubprogram;
class Module;
} // namespace llvm

namespace mpilint {

/// What the source said, kept for the pass after optimisation. Debug locations link the two.
struct Survey {
  using CallKey = std::pair<unsigned, unsigned>; ///< Line and discriminator.

  struct Routine {
    std::string symbol;
    BranchId firstBranch = 0;
    std::vector<SiteTable::Branch> branches;
    llvm::DenseMap<CallKey, std::vector<SiteTable::Guard>> guards;
  };

  static CallKey keyOf(const llvm::DILocation &call);

  llvm::MapVector<const llvm::DISubprogram *, Routine> routines;
  llvm::DenseSet<const llvm::DISubprogram *> inert;      ///< They cannot lead to MPI.
  llvm::DenseSet<const llvm::DISubprogram *> collective; ///< They lead to a collective, or seem to.
  llvm::DenseSet<const llvm::DISubprogram *> standard;   ///< The standard library's.
};

Survey surveyUnit(llvm::Module &module, const BranchPlaces &rankDependent);

} // namespace mpilint
