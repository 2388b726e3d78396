// Finds the definitions that a unit owns, and lowers them with all that they reach.
#include "clang-plugin/lower/Lower.h"

#include "clang-plugin/lower/FunctionLowering.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace mpilint {
namespace {

class RootFinder {
public:
  RootFinder(ASTContext &context, Symbols &symbols)
      : sources_(context.getSourceManager()), symbols_(symbols) {}

  void visit(const DeclContext &scope) {
    for (const Decl *decl : scope.decls())
      if (decl->getLocation().isValid() && !sources_.isInSystemHeader(decl->getLocation()))
        visitDecl(*decl);
  }

  std::vector<const VarDecl *> globals;

private:
  void visitDecl(const Decl &decl) {
    if (const auto *function = dyn_cast<FunctionDecl>(&decl)) {
      if (function->doesThisDeclarationHaveABody() && !function->isTemplated() && isOwn(*function))
        symbols_.function(*function);
    } else if (const auto *variable = dyn_cast<VarDecl>(&decl)) {
      if (variable->hasInit() && !variable->isTemplated() && !variable->isConstexpr())
        globals.push_back(variable);
    } else if (const auto *pattern = dyn_cast<FunctionTemplateDecl>(&decl)) {
      for (const FunctionDecl *instance : pattern->specializations())
        visitDecl(*instance);
    } else if (const auto *classPattern = dyn_cast<ClassTemplateDecl>(&decl)) {
      if (classPattern->isCanonicalDecl())
        for (const ClassTemplateSpecializationDecl *instance : classPattern->specializations())
          if (instance->getSpecializationKind() == TSK_ExplicitInstantiationDefinition)
            visit(*instance);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl) && !decl.isTemplated()) {
      visit(*cast<DeclContext>(&decl));
    }
  }

  /// Inline functions of headers wait until something calls them.
  bool isOwn(const FunctionDecl &function) const {
    if (function.isImplicit())
      return false;
    const TemplateSpecializationKind kind = function.getTemplateSpecializationKind();
    return sources_.isInMainFile(function.getLocation()) ||
           kind == TSK_ExplicitInstantiationDefinition ||
           (!function.isInlined() && function.isExternallyVisible() &&
            kind != TSK_ImplicitInstantiation);
  }

  const SourceManager &sources_;
  Symbols &symbols_;
};

} // namespace

Unit lowerUnit(ASTContext &context, SourceCheck checkSource) {
  Unit unit;
  Symbols symbols(context, unit);
  RootFinder roots(context, symbols);
  roots.visit(*context.getTranslationUnitDecl());
  if (!roots.globals.empty())
    unit.functions.push_back(
        FunctionLowering(context, symbols, unit).lowerInitializers(roots.globals));
  while (const FunctionDecl *body = symbols.nextBody())
    if (body->getBody() && !body->isDependentContext()) {
      unit.functions.push_back(FunctionLowering(context, symbols, unit).lowerFunction(*body));
      checkSource(*body, unit.localFindings);
    }
  return unit;
}

} // namespace mpilint
