// Tells the classes of the standard library apart by what they hold.
#pragma once

#include "clang-plugin/lower/Symbols.h"

#include <clang/AST/DeclTemplate.h>

namespace mpilint {

inline bool isOneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

/// Empty for a class of the user's.
inline llvm::StringRef libraryName(const clang::CXXRecordDecl *record) {
  return record && record->getIdentifier() && isInStd(*record) ? record->getName() : "";
}

inline llvm::StringRef libraryName(clang::QualType type) {
  return libraryName(type->getAsCXXRecordDecl());
}

inline bool isPointerLike(llvm::StringRef name) {
  return name.contains("iterator") || name.contains("_ptr") ||
         isOneOf(name, {"function", "reference_wrapper"});
}

inline bool isKeyed(llvm::StringRef name) { return name.ends_with("set") || name.ends_with("map"); }

inline bool isContainer(llvm::StringRef name) {
  return (isKeyed(name) && name != "bitset") ||
         isOneOf(name, {"vector", "deque", "list", "forward_list", "array", "basic_string",
                        "basic_string_view", "span", "valarray", "queue", "stack", "priority_queue",
                        "optional", "initializer_list"});
}

inline clang::QualType firstTypeArgument(const clang::CXXRecordDecl *record) {
  const auto *instance = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(record);
  if (!instance || instance->getTemplateArgs().size() == 0 ||
      instance->getTemplateArgs()[0].getKind() != clang::TemplateArgument::Type)
    return {};
  return instance->getTemplateArgs()[0].getAsType();
}

} // namespace mpilint
