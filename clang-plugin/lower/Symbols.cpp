// Gives declarations, files and MPI's named constants an identity that holds across units.
#include "clang-plugin/lower/Symbols.h"
#include "clang-plugin/versions/Versions.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

using namespace clang;

namespace mpilint {
namespace {

/// The top bit stays clear, since DenseMap reserves the highest keys.
std::uint64_t keyFrom(llvm::StringRef text, std::uint64_t scope) {
  return (llvm::xxh3_64bits(text) + scope * 0x9e3779b97f4a7c15U) >> 1;
}

std::string absolutePath(const SourceManager &sources, FileID file) {
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  if (!entry)
    return "<built-in>";
  llvm::SmallString<256> path(entry->getName());
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return std::string(path);
}

std::string ownName(const NamedDecl &decl) {
  if (const auto *record = dyn_cast<RecordDecl>(&decl)) {
    if (record->isLambda())
      return "lambda";
    if (const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl())
      return alias->getName().str();
  }
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(decl))
    return (isa<CXXDestructorDecl>(decl) ? "~" : "") +
           ownName(*cast<CXXMethodDecl>(decl).getParent());
  return decl.getIdentifier() ? decl.getName().str() : decl.getNameAsString();
}

void addAnnotations(const Decl &decl, std::uint32_t parameter, Symbol &symbol) {
  if (!decl.hasAttrs())
    return;
  for (const auto *attribute : decl.specific_attrs<AnnotateAttr>())
    if (attribute->getAnnotation().starts_with("mpilint"))
      symbol.annotations.push_back({parameter, attribute->getAnnotation().str()});
}

/// For preprocessed input, where no macro is left to name them.
llvm::StringRef communicatorByValue(const clang::Expr &operand) {
  if (const auto *literal = dyn_cast<IntegerLiteral>(&operand)) {
    const std::uint64_t value = literal->getValue().getLimitedValue();
    return value == 0x44000000 ? "MPI_COMM_WORLD" : value == 0x44000001 ? "MPI_COMM_SELF" : "";
  }
  const auto *reference =
      dyn_cast<DeclRefExpr>(cast<UnaryOperator>(operand).getSubExpr()->IgnoreParens());
  if (!reference || !reference->getDecl()->getIdentifier())
    return "";
  const llvm::StringRef name = reference->getDecl()->getName();
  return name == "ompi_mpi_comm_world"  ? "MPI_COMM_WORLD"
         : name == "ompi_mpi_comm_self" ? "MPI_COMM_SELF"
                                        : "";
}

} // namespace

std::string qualifiedName(const NamedDecl &decl) {
  std::string name = ownName(decl);
  for (const DeclContext *scope = decl.getDeclContext(); scope; scope = scope->getParent()) {
    const auto *named = dyn_cast<NamedDecl>(scope);
    if (!named || scope->isInlineNamespace())
      continue;
    if (const std::string outer = ownName(*named); !outer.empty())
      name = outer + "::" + name;
  }
  return name;
}

bool isInStd(const Decl &decl) {
  const NamespaceDecl *outermost = nullptr;
  for (const DeclContext *scope = decl.getDeclContext(); scope; scope = scope->getParent())
    if (const auto *space = dyn_cast<NamespaceDecl>(scope))
      outermost = space;
  return outermost && (outermost->getName() == "std" || outermost->getName() == "__gnu_cxx");
}

Place placeOf(const SourceManager &sources, SourceLocation location) {
  const auto [file, offset] = sources.getDecomposedLoc(sources.getFileLoc(location));
  return {absolutePath(sources, file), sources.getLineNumber(file, offset),
          sources.getColumnNumber(file, offset)};
}

llvm::StringRef handleName(const clang::Expr &expr, const ASTContext &context) {
  const auto *conversion = dyn_cast<ExplicitCastExpr>(expr.IgnoreParenImpCasts());
  if (!conversion)
    return "";
  const auto *alias = conversion->getTypeAsWritten()->getAs<TypedefType>();
  if (!alias || !alias->getDecl()->getName().starts_with("MPI_"))
    return "";
  const clang::Expr *operand = conversion->IgnoreParenCasts();
  const auto *address = dyn_cast<UnaryOperator>(operand);
  if (!isa<IntegerLiteral>(operand) && !(address && address->getOpcode() == UO_AddrOf))
    return "";
  const SourceManager &sources = context.getSourceManager();
  for (SourceLocation at = conversion->getBeginLoc(); at.isMacroID();) {
    if (sources.isMacroArgExpansion(at)) {
      at = sources.getImmediateSpellingLoc(at);
      continue;
    }
    const llvm::StringRef macro = Lexer::getImmediateMacroName(at, sources, context.getLangOpts());
    if (macro.starts_with("MPI_"))
      return macro;
    at = sources.getImmediateExpansionRange(at).getBegin();
  }
  return communicatorByValue(*operand);
}

Symbols::Symbols(ASTContext &context, Unit &unit)
    : context_(context), unit_(unit), mangler_(context.createMangleContext()) {}

SymbolId Symbols::add(Symbol symbol) {
  const auto [found, isNew] = byKey_.try_emplace(symbol.key, unit_.symbols.size());
  if (isNew)
    unit_.symbols.push_back(std::move(symbol));
  return found->second;
}

SymbolId Symbols::invented(Symbol::Kind kind, llvm::StringRef name, std::uint64_t scope) {
  Symbol symbol;
  symbol.kind = kind;
  symbol.key = keyFrom(name, scope * 8 + static_cast<unsigned>(kind));
  symbol.name = name.str();
  return add(std::move(symbol));
}

Location Symbols::locate(SourceLocation location) {
  const SourceManager &sources = context_.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(sources.getFileLoc(location));
  if (file.isInvalid())
    return {invented(Symbol::Kind::File, "<built-in>"), 1, 1};
  const auto [found, isNew] = byFile_.try_emplace(file);
  if (isNew)
    found->second = invented(Symbol::Kind::File, absolutePath(sources, file));
  return {found->second, sources.getLineNumber(file, offset),
          sources.getColumnNumber(file, offset)};
}

// Two executables of one database may each have a class of some name. A copy of a header, as in an
// install tree, holds the same class.
std::uint64_t Symbols::classKey(const CXXRecordDecl &record) {
  const CXXRecordDecl *written = record.getTemplateInstantiationPattern();
  if (!written)
    written = record.hasDefinition() ? record.getDefinition() : &record;
  const Location begin = locate(written->getLocation());
  const Location end = locate(written->getEndLoc());
  return keyFrom(llvm::sys::path::filename(unit_.symbols[begin.file].name),
                 std::uint64_t{begin.line} << 24 | end.line);
}

std::uint64_t Symbols::linkageKey(const NamedDecl &decl, const std::string &name) {
  llvm::SmallString<256> text;
  llvm::raw_svector_ostream out(text);
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&decl))
    mangler_->mangleName(GlobalDecl(constructor, Ctor_Complete), out);
  else if (const auto *destructor = dyn_cast<CXXDestructorDecl>(&decl))
    mangler_->mangleName(GlobalDecl(destructor, Dtor_Complete), out);
  else if (!mangler_->shouldMangleDeclName(&decl))
    out << name;
  else if (const auto *function = dyn_cast<FunctionDecl>(&decl))
    mangler_->mangleName(GlobalDecl(function), out);
  else
    mangler_->mangleName(GlobalDecl(cast<VarDecl>(&decl)), out);
  if (const auto *owner = dyn_cast<CXXRecordDecl>(decl.getDeclContext());
      owner && decl.isExternallyVisible())
    return keyFrom(text, classKey(*owner));
  if (decl.isExternallyVisible() && name != "main")
    return keyFrom(text, 0);
  // A template instantiated with a private type is as private as that type, wherever it is written.
  const auto *function = dyn_cast<FunctionDecl>(&decl);
  const SourceManager &sources = context_.getSourceManager();
  const Location home = locate(function && function->isTemplateInstantiation()
                                   ? sources.getLocForStartOfFile(sources.getMainFileID())
                                   : decl.getLocation());
  // Its name is enough in the unit's own file, and lets its summary outlive an edit above it.
  const bool isUnique =
      decl.getDeclContext()->isFileContext() && sources.isInMainFile(decl.getLocation());
  return keyFrom(text, keyOf(home.file) + (isUnique ? 0 : home.line));
}

bool Symbols::isStandard(const FunctionDecl &decl) const {
  if (decl.getBuiltinID() != 0 || isInStd(decl))
    return true;
  const SourceManager &sources = context_.getSourceManager();
  const SourceLocation location = sources.getExpansionLoc(decl.getLocation());
  if (!sources.isInSystemHeader(location))
    return false;
  static constexpr llvm::StringRef headers[] = {
      "stdio.h", "stdio2.h", "stdlib.h", "string.h", "strings.h", "math.h", "mathcalls.h",
      "ctype.h", "unistd.h", "time.h",   "fcntl.h",  "complex.h", "new"};
  const llvm::StringRef header = llvm::sys::path::filename(sources.getFilename(location));
  return llvm::is_contained(headers, header) || header.ends_with("intrin.h");
}

SymbolId Symbols::function(const FunctionDecl &decl) {
  const FunctionDecl &first = *decl.getCanonicalDecl();
  if (const auto found = byDecl_.find(&first); found != byDecl_.end())
    return found->second;
  Symbol symbol;
  symbol.kind = Symbol::Kind::Function;
  symbol.name = qualifiedName(first);
  symbol.parameterCount = first.getNumParams();
  symbol.abstract = versions::isPureVirtual(first);
  symbol.standard = isStandard(first);
  symbol.key = symbol.standard ? keyFrom(symbol.name, symbol.parameterCount + 1)
                               : linkageKey(first, symbol.name);
  const FunctionDecl &latest = *first.getMostRecentDecl();
  addAnnotations(latest, none, symbol);
  for (unsigned i = 0; i < latest.getNumParams(); ++i)
    addAnnotations(*latest.getParamDecl(i), i, symbol);
  if (const auto *method = dyn_cast<CXXMethodDecl>(&first))
    for (const CXXMethodDecl *overridden : method->overridden_methods())
      symbol.overrides.push_back(function(*overridden));
  if (const FunctionDecl *body = nullptr; !symbol.standard && first.hasBody(body)) {
    bodies_.push_back(body);
    if (context_.getSourceManager().isInMainFile(body->getLocation()))
      symbol.home = locate(body->getLocation()).file;
  }
  const SymbolId id = add(std::move(symbol));
  byDecl_[&first] = id;
  return id;
}

SymbolId Symbols::homeOf(const VarDecl &decl) {
  const VarDecl *definition = decl.getDefinition();
  // With -fcommon several files may each say `int n;`, but only one of them has `main`.
  if (!definition &&
      !context_.getTranslationUnitDecl()->lookup(&context_.Idents.get("main")).empty())
    definition = decl.getActingDefinition();
  if (!definition || context_.GetGVALinkageForVariable(definition) != GVA_StrongExternal ||
      definition->isWeak() || !context_.getSourceManager().isInMainFile(definition->getLocation()))
    return none;
  return locate(definition->getLocation()).file;
}

SymbolId Symbols::global(const VarDecl &decl) {
  const VarDecl &first = *decl.getCanonicalDecl();
  if (const auto found = byDecl_.find(&first); found != byDecl_.end())
    return found->second;
  Symbol symbol;
  symbol.kind = Symbol::Kind::Global;
  symbol.name = qualifiedName(first);
  symbol.key = linkageKey(first, symbol.name);
  symbol.home = homeOf(first);
  addAnnotations(*first.getMostRecentDecl(), none, symbol);
  const SymbolId id = add(std::move(symbol));
  byDecl_[&first] = id;
  return id;
}

SymbolId Symbols::field(const ValueDecl &decl) {
  if (const auto found = byDecl_.find(&decl); found != byDecl_.end())
    return found->second;
  Symbol symbol;
  symbol.kind = Symbol::Kind::Field;
  symbol.name = qualifiedName(decl);
  const Location home = locate(decl.getLocation());
  const auto *member = dyn_cast<FieldDecl>(&decl);
  // Captures have no names, and those of one lambda may share a place.
  const unsigned position = member && !member->getIdentifier() ? member->getFieldIndex() : 0;
  symbol.key =
      keyFrom(symbol.name, keyFrom(llvm::sys::path::filename(unit_.symbols[home.file].name),
                                   std::uint64_t{home.line} << 16 | position));
  addAnnotations(decl, none, symbol);
  const SymbolId id = add(std::move(symbol));
  byDecl_[&decl] = id;
  return id;
}

SymbolId Symbols::dynamicType(const CXXRecordDecl &record) {
  const SymbolId id = invented(Symbol::Kind::Function, qualifiedName(record), classKey(record));
  if (!byDecl_.try_emplace(&record, id).second || !unit_.symbols[id].overrides.empty())
    return id;
  for (const CXXBaseSpecifier &base : record.bases())
    if (const CXXRecordDecl *parent = base.getType()->getAsCXXRecordDecl())
      if (const SymbolId inherited = dynamicType(*parent->getDefinition()); inherited != id)
        unit_.symbols[id].overrides.push_back(inherited);
  return id;
}

SymbolId Symbols::annotatedReader(const VarDecl &decl) {
  Symbol symbol;
  addAnnotations(decl, none, symbol);
  if (symbol.annotations.empty())
    return none;
  symbol.kind = Symbol::Kind::Function;
  symbol.name = decl.getName().str();
  symbol.key = keyFrom(symbol.name, keyFrom(symbol.annotations.front().text, 0));
  return add(std::move(symbol));
}

const FunctionDecl *Symbols::nextBody() {
  if (bodies_.empty())
    return nullptr;
  const FunctionDecl *body = bodies_.back();
  bodies_.pop_back();
  return body;
}

} // namespace mpilint
