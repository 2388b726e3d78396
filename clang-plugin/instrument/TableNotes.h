// Stores a table in an ELF note of the module, and spells the names in it.
#pragma once

#include <llvm/Support/Endian.h>
#include <llvm/Support/LEB128.h>

namespace llvm {
class DISubprogram;
class Module;
} // namespace llvm

namespace mpilint {

struct TableWriter {
  llvm::raw_ostream &out;

  void number(std::uint32_t value) { llvm::encodeULEB128(value, out); }
  void id(std::uint32_t value) {
    const llvm::support::ulittle32_t little(value);
    out.write(reinterpret_cast<const char *>(&little), sizeof little);
  }
  void text(const std::string &value) { out << value << '\0'; }
  template <class T> void count(const std::vector<T> &list) { number(list.size()); }
  void offset(std::uint32_t value, std::uint32_t near) {
    llvm::encodeSLEB128(static_cast<std::int32_t>(value - near), out);
  }
};

/// Returns the note's size.
std::size_t storeNote(llvm::Module &module, llvm::StringRef content, std::uint32_t type);

template <class Table>
std::size_t storeTable(llvm::Module &module, Table &table, std::uint32_t type) {
  std::string content;
  llvm::raw_string_ostream out(content);
  TableWriter writer{out};
  transfer(writer, table);
  return storeNote(module, content, type);
}

/// Drops template arguments and parameter lists.
std::string withoutBrackets(llvm::StringRef name);

/// The name, with its class or innermost namespace.
std::string displayName(const llvm::DISubprogram &source, const std::string &symbol);

} // namespace mpilint
