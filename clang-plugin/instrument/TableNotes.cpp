// Stores a table in an ELF note of the module, and spells the names in it.
#include "clang-plugin/instrument/TableNotes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Compression.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <mpilint/SiteTable.h>

using namespace llvm;

namespace mpilint {
namespace {

std::string asNote(StringRef content, std::uint32_t type, bool isLittleEndian) {
  SmallVector<std::uint8_t> packed;
  compression::zlib::compress(arrayRefFromStringRef(content), packed);
  const StringRef owner(siteNoteOwner, std::strlen(siteNoteOwner) + 1);
  std::string note;
  raw_string_ostream out(note);
  for (const std::uint32_t word : {owner.size(), packed.size() + 4, std::size_t{type}})
    TableWriter{out}.id(isLittleEndian ? word : byteswap(word));
  out << owner;
  TableWriter{out}.id(content.size());
  out << toStringRef(packed);
  note.resize(alignTo(note.size(), 4));
  return note;
}

} // namespace

std::size_t storeNote(Module &module, StringRef content, std::uint32_t type) {
  const std::string text = asNote(content, type, module.getDataLayout().isLittleEndian());
  Constant *bytes = ConstantDataArray::getString(module.getContext(), text, false);
  auto *note = new GlobalVariable(module, bytes->getType(), true, GlobalValue::PrivateLinkage,
                                  bytes, "mpilint.sites");
  note->setSection(siteNoteSection);
  note->setAlignment(Align(4));
  GlobalValue::SanitizerMetadata unpadded;
  unpadded.NoAddress = true;
  unpadded.NoHWAddress = true;
  note->setSanitizerMetadata(unpadded);
  appendToCompilerUsed(module, {note});
  return bytes->getType()->getArrayNumElements();
}

std::string withoutBrackets(StringRef name) {
  std::string plain;
  int depth = 0;
  for (const char c : name) {
    depth += c == '<' || c == '(';
    if (depth == 0)
      plain += c;
    depth -= c == '>' || c == ')';
  }
  return plain;
}

std::string displayName(const DISubprogram &source, const std::string &symbol) {
  const StringRef own = source.getName();
  if (symbol.find(".omp_outlined") != std::string::npos)
    return "(OpenMP region)";
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction())
    return own.empty() ? symbol : own.str();
  using Text = std::unique_ptr<char, decltype(&std::free)>;
  const Text context(demangler.getFunctionDeclContextName(nullptr, nullptr), std::free);
  const Text base(demangler.getFunctionBaseName(nullptr, nullptr), std::free);
  const std::string scopes = "::" + withoutBrackets(context.get());
  const StringRef scope = StringRef(scopes).rsplit("::").second;
  if (scope.starts_with("$_") || scope.starts_with("'lambda"))
    return "(lambda)";
  return scope.empty() ? std::string(base.get()) : (scope + "::" + base.get()).str();
}

} // namespace mpilint
