// Names code addresses, from the symbols and debug information of the job's files.
#pragma once

#include "runtime/snapshot/Snapshot.h"
#include "tools/diagnosis/Report.h"

namespace mpilint::diagnosis {

class Symbols {
public:
  explicit Symbols(const std::vector<Module> &modules);
  ~Symbols();

  /// The call before that address, then the calls that it was inlined through.
  const Stack &framesAt(Address returnAddress);

  /// Whether the address lies in MPI, in a language's own library or interpreter, or in our
  /// runtime.
  bool isPlumbing(Address address) const;
  bool isScript(Address address) const;
  /// Of its module; empty if it has none.
  std::string_view pathOf(Address address) const;

  const std::vector<std::string> &gaps() const { return gaps_; }

private:
  class File;

  const std::vector<Module> &modules_;
  std::unordered_map<std::size_t, std::unique_ptr<File>> files_;
  std::unordered_map<Address, Stack> frames_;
  std::vector<std::string> gaps_;
};

/// A C++ symbol or type as source spells it, without a function's parameters.
std::string demangle(const char *name);

/// The same for a function's symbol in C, C++ or Fortran.
std::string symbolText(const std::string &symbol);

} // namespace mpilint::diagnosis
