// What the guard pass needs to know of the source, and LLVM's IR has lost.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Path.h>

#include <map>
#include <optional>
#include <set>
#include <string>

namespace mpilint {

struct SourceFacts {
  /// As debug locations give it. All of a macro's expansion has one place.
  struct Spot {
    Spot(llvm::StringRef path, unsigned line, unsigned column = 0)
        : line(line), column(column), file(llvm::sys::path::filename(path)) {}
    unsigned line;
    unsigned column;
    std::string file;
    auto operator<=>(const Spot &) const = default;
  };

  /// A comparison, a number that is used as a condition, or a call of `empty`.
  struct Test {
    std::string left;
    std::string right;
    unsigned orders = 0;               ///< As in a guard table.
    std::optional<std::int64_t> bound; ///< The right operand, if it is a constant integer.
    bool isUnsigned = false;
    /// It compares handles, codes or characters, or values that the user calls uniform.
    bool isExempt = false;
    /// If it compares two positions in one array or container: the size of an element.
    unsigned elementBytes = 0;
    bool operator==(const Test &) const = default;
  };

  /// Where a standard container keeps its size, or the two pointers that give it.
  struct SizeLayout {
    unsigned offset = 0;
    std::optional<unsigned> beginOffset;
    unsigned elementBytes = 1;
  };

  struct Callee {
    bool endsJob = false;
    bool isCollective = false;
    bool isUniform = false;
    std::optional<SizeLayout> tellsIfEmpty;
    bool comparesIterators = false; ///< It takes two references to objects that hold a pointer.
  };

  std::map<Spot, llvm::SmallVector<Test, 1>> tests;
  llvm::StringMap<Callee> callees; ///< By symbol.
  /// Lines that hand an error to the caller: with a value, or else by `return` or `goto` alone.
  /// The closing brace after such a jump counts too.
  std::set<Spot> errorReturns;
  std::set<Spot> errorJumps;
  /// Lines on which a macro returns a number of its own choice, and not one that it was given.
  std::set<Spot> macroReturns;
  std::set<Spot> ignoredLines;
  std::set<std::string> excludedFiles; ///< By absolute path.
};

} // namespace mpilint
