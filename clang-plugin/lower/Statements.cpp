// Lowers function bodies and statements: control flow, scopes and their destructors.
#include "clang-plugin/lower/FunctionLowering.h"

#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace mpilint {

FunctionLowering::FunctionLowering(ASTContext &context, Symbols &symbols, Unit &unit)
    : context_(context), symbols_(symbols), unit_(unit) {
  b_.addLocal("");
  b_.addLocal("this");
}

Function FunctionLowering::lowerFunction(const FunctionDecl &decl) {
  moveTo(decl.getLocation());
  b_.function.symbol = symbols_.function(decl);
  b_.function.where = b_.where;
  b_.function.implicit = decl.isImplicit() || decl.isDefaulted();
  b_.function.parameterCount = decl.getNumParams();
  for (const ParmVarDecl *parameter : decl.parameters())
    locals_[parameter] = b_.addLocal(parameter->getName().str());

  const auto *method = dyn_cast<CXXMethodDecl>(&decl);
  if (method && method->getParent()->isLambda())
    method->getParent()->getCaptureFields(captures_, capturedThis_);
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&decl))
    lowerMemberInitializers(*constructor);
  else if (isa<CXXDestructorDecl>(decl))
    scheduleMemberDestructors(*method->getParent());
  statement(decl.getBody());
  closeScope(0, decl.getBody()->getEndLoc());
  return b_.finish();
}

Function FunctionLowering::lowerInitializers(llvm::ArrayRef<const VarDecl *> globals) {
  const SourceManager &sources = context_.getSourceManager();
  moveTo(sources.getLocForStartOfFile(sources.getMainFileID()));
  b_.function.symbol = symbols_.invented(Symbol::Kind::Function, "static initializers",
                                         symbols_.keyOf(b_.where.file));
  b_.function.where = b_.where;
  b_.function.implicit = true;
  for (const VarDecl *global : globals) {
    moveTo(global->getLocation());
    initialize(b_.symbol(Expr::Kind::Global, symbols_.global(*global)), global->getInit());
  }
  return b_.finish();
}

void FunctionLowering::lowerMemberInitializers(const CXXConstructorDecl &constructor) {
  for (const CXXCtorInitializer *initializer : constructor.inits()) {
    moveTo(initializer->isWritten() ? initializer->getSourceLocation() : constructor.getLocation());
    ExprId target = b_.deref(thisPointer());
    if (const FieldDecl *member = initializer->getAnyMember())
      target = b_.field(target, symbols_.field(*member));
    // A base shares its place with the whole object, which it must not clear.
    else if (!isa<CXXConstructExpr, CXXInheritedCtorInitExpr>(
                 initializer->getInit()->IgnoreImplicit()))
      continue;
    initialize(target, initializer->getInit());
  }
  if (!constructor.getParent()->isPolymorphic())
    return;
  b_.assign(
      b_.field(b_.deref(thisPointer()), symbols_.invented(Symbol::Kind::Field, dynamicTypeField)),
      b_.symbol(Expr::Kind::Function, symbols_.dynamicType(*constructor.getParent())));
  // An object's virtual methods can be called although nothing names them.
  for (const CXXMethodDecl *method : constructor.getParent()->methods())
    if (method->isVirtual())
      symbols_.function(*method);
}

void FunctionLowering::scheduleMemberDestructors(const CXXRecordDecl &record) {
  const ExprId self = b_.deref(thisPointer());
  for (const CXXBaseSpecifier &base : record.bases())
    cleanups_.push_back({self, base.getType()});
  for (const FieldDecl *member : record.fields())
    if (member->getType().isDestructedType() && !record.isUnion())
      cleanups_.push_back({b_.field(self, symbols_.field(*member)), member->getType()});
}

void FunctionLowering::moveTo(SourceLocation location) {
  if (location.isValid() && !inDefaultArgument_)
    b_.where = symbols_.locate(location);
}

void FunctionLowering::leaveScopes(std::size_t depth, SourceLocation location) {
  if (cleanups_.size() > depth)
    moveTo(location);
  for (std::size_t i = cleanups_.size(); i > depth; --i)
    destroy(cleanups_[i - 1].place, cleanups_[i - 1].type);
}

void FunctionLowering::closeScope(std::size_t depth, SourceLocation location) {
  leaveScopes(depth, location);
  cleanups_.resize(depth);
}

void FunctionLowering::scoped(const Stmt *stmt) {
  if (!stmt)
    return;
  const std::size_t depth = cleanups_.size();
  statement(stmt);
  if (cleanups_.size() > depth)
    closeScope(depth, stmt->getEndLoc());
}

Label FunctionLowering::labelOf(const void *target) {
  const auto [found, isNew] = labels_.try_emplace(target);
  if (isNew)
    found->second = b_.newLabel();
  return found->second;
}

void FunctionLowering::statement(const Stmt *stmt) {
  if (!stmt)
    return;
  if (const auto *expr = dyn_cast<clang::Expr>(stmt)) {
    moveTo(expr->getExprLoc());
    return discard(expr);
  }
  const std::size_t depth = cleanups_.size();
  switch (stmt->getStmtClass()) {
  case Stmt::DeclStmtClass:
    for (const Decl *decl : cast<DeclStmt>(stmt)->decls())
      if (const auto *declared = dyn_cast<VarDecl>(decl))
        declare(*declared);
    return;
  case Stmt::LabelStmtClass:
    b_.bind(labelOf(cast<LabelStmt>(stmt)->getDecl()));
    return statement(cast<LabelStmt>(stmt)->getSubStmt());
  case Stmt::CaseStmtClass:
  case Stmt::DefaultStmtClass:
    b_.bind(labelOf(stmt));
    return statement(cast<SwitchCase>(stmt)->getSubStmt());
  case Stmt::AttributedStmtClass:
    return statement(cast<AttributedStmt>(stmt)->getSubStmt());
  case Stmt::GotoStmtClass:
    moveTo(stmt->getBeginLoc());
    b_.jump(labelOf(cast<GotoStmt>(stmt)->getLabel()));
    b_.function.code.back().flags |= Instruction::Goto;
    return;
  case Stmt::BreakStmtClass:
  case Stmt::ContinueStmtClass:
    if (const Exit exit = isa<BreakStmt>(stmt) ? break_ : continue_; exit.label != none) {
      leaveScopes(exit.cleanups, stmt->getBeginLoc());
      moveTo(stmt->getBeginLoc());
      b_.jump(exit.label);
      b_.function.code.back().marks =
          isa<BreakStmt>(stmt) ? Instruction::Break : Instruction::Continue;
    }
    return;
  case Stmt::ReturnStmtClass:
    return lowerReturn(*cast<ReturnStmt>(stmt));
  case Stmt::CompoundStmtClass:
    for (const Stmt *child : cast<CompoundStmt>(stmt)->body())
      statement(child);
    break;
  case Stmt::IfStmtClass:
    lowerIf(*cast<IfStmt>(stmt));
    break;
  case Stmt::WhileStmtClass: {
    const auto *loop = cast<WhileStmt>(stmt);
    lowerLoop(loop->getConditionVariableDeclStmt(), loop->getCond(), nullptr, loop->getBody(),
              nullptr);
    break;
  }
  case Stmt::ForStmtClass: {
    const auto *loop = cast<ForStmt>(stmt);
    statement(loop->getInit());
    lowerLoop(loop->getConditionVariableDeclStmt(), loop->getCond(), nullptr, loop->getBody(),
              loop->getInc());
    break;
  }
  case Stmt::CXXForRangeStmtClass: {
    const auto *loop = cast<CXXForRangeStmt>(stmt);
    statement(loop->getInit());
    statement(loop->getRangeStmt());
    statement(loop->getBeginStmt());
    statement(loop->getEndStmt());
    lowerLoop(nullptr, loop->getCond(), loop->getLoopVarStmt(), loop->getBody(), loop->getInc());
    break;
  }
  case Stmt::DoStmtClass:
    lowerDo(*cast<DoStmt>(stmt));
    break;
  case Stmt::SwitchStmtClass:
    lowerSwitch(*cast<SwitchStmt>(stmt));
    break;
  case Stmt::CXXTryStmtClass:
    lowerTry(*cast<CXXTryStmt>(stmt));
    break;
  case Stmt::CapturedStmtClass:
    statement(cast<CapturedStmt>(stmt)->getCapturedStmt());
    break;
  case Stmt::CoroutineBodyStmtClass:
    statement(cast<CoroutineBodyStmt>(stmt)->getBody());
    break;
  default:
    lowerDirective(*stmt);
  }
  if (cleanups_.size() > depth)
    closeScope(depth, stmt->getEndLoc());
}

void FunctionLowering::declare(const VarDecl &declared) {
  moveTo(declared.getLocation());
  const clang::Expr *initializer = declared.getInit();
  if (declared.hasGlobalStorage()) {
    if (!initializer)
      return;
    const SymbolId symbol = symbols_.global(declared);
    const ExprId target = b_.symbol(Expr::Kind::Global, symbol);
    const bool isConstant =
        !context_.getLangOpts().CPlusPlus || declared.hasConstantInitialization();
    if (isConstant && declared.getType()->getBaseElementTypeUnsafe()->isArithmeticType())
      return;
    const ExprId guard =
        b_.symbol(Expr::Kind::Global, symbols_.invented(Symbol::Kind::Global, declared.getName(),
                                                        symbols_.keyOf(symbol)));
    const Label first = b_.newLabel();
    const Label done = b_.newLabel();
    b_.branch(isConstant ? b_.opaque() : b_.load(guard), done, first);
    b_.bind(first);
    initialize(target, initializer);
    if (!isConstant)
      b_.assign(guard, b_.constant(1));
    return b_.bind(done);
  }

  const std::uint32_t index = b_.addLocal(declared.isImplicit() ? "" : declared.getName().str());
  locals_[&declared] = index;
  const ExprId target = b_.local(index);
  if (initializer)
    initialize(target, initializer);
  else if (isObject(declared.getType()))
    b_.fill(target, b_.opaque());
  if (declared.getType().isDestructedType() && !declared.isNRVOVariable())
    cleanups_.push_back({target, declared.getType()});
  if (const auto *decomposition = dyn_cast<DecompositionDecl>(&declared))
    for (const BindingDecl *binding : decomposition->bindings())
      if (const VarDecl *holder = binding->getHoldingVar())
        declare(*holder);
}

void FunctionLowering::lowerIf(const IfStmt &stmt) {
  statement(stmt.getInit());
  if (stmt.isConsteval())
    return scoped(stmt.isNegatedConsteval() ? stmt.getThen() : stmt.getElse());
  statement(stmt.getConditionVariableDeclStmt());
  if (const auto kept = stmt.getNondiscardedCase(context_))
    return scoped(*kept);
  const Label then = b_.newLabel();
  const Label otherwise = b_.newLabel();
  branchOn(stmt.getCond(), then, otherwise, stmt.getIfLoc().isMacroID() ? Instruction::InMacro : 0);
  b_.bind(then);
  scoped(stmt.getThen());
  if (!stmt.getElse())
    return b_.bind(otherwise);
  const Label end = b_.newLabel();
  b_.jump(end);
  b_.bind(otherwise);
  scoped(stmt.getElse());
  b_.bind(end);
}

void FunctionLowering::lowerLoop(const Stmt *conditionVariable, const clang::Expr *condition,
                                 const Stmt *element, const Stmt *body, const clang::Expr *step) {
  const Label top = b_.newLabel();
  const Label inside = b_.newLabel();
  const Label next = b_.newLabel();
  const Label end = b_.newLabel();
  b_.bind(top);
  statement(conditionVariable);
  if (condition)
    branchOn(condition, inside, end, Instruction::Loop);
  b_.bind(inside);
  const std::size_t depth = cleanups_.size();
  const llvm::SaveAndRestore outerBreak(break_, {end, depth});
  const llvm::SaveAndRestore outerContinue(continue_, {next, depth});
  statement(element);
  statement(body);
  if (cleanups_.size() > depth)
    closeScope(depth, body->getEndLoc());
  b_.bind(next);
  statement(step);
  b_.jump(top);
  b_.bind(end);
}

void FunctionLowering::lowerDo(const DoStmt &stmt) {
  const Label top = b_.newLabel();
  const Label next = b_.newLabel();
  const Label end = b_.newLabel();
  const llvm::SaveAndRestore outerBreak(break_, {end, cleanups_.size()});
  const llvm::SaveAndRestore outerContinue(continue_, {next, cleanups_.size()});
  b_.bind(top);
  scoped(stmt.getBody());
  b_.bind(next);
  branchOn(stmt.getCond(), top, end, Instruction::Loop);
  b_.bind(end);
}

void FunctionLowering::lowerSwitch(const SwitchStmt &stmt) {
  statement(stmt.getInit());
  statement(stmt.getConditionVariableDeclStmt());
  moveTo(stmt.getCond()->getBeginLoc());
  ExprId subject = value(stmt.getCond());
  const Expr computed = b_.at(subject);
  if (!b_.isConstant(subject) && computed.kind != Expr::Kind::Load)
    subject = b_.hold(subject);
  moveTo(stmt.getCond()->getBeginLoc());
  const Label end = b_.newLabel();
  std::vector<const CaseStmt *> cases;
  Label fallback = end;
  for (const SwitchCase *arm = stmt.getSwitchCaseList(); arm; arm = arm->getNextSwitchCase()) {
    if (const auto *labelled = dyn_cast<CaseStmt>(arm))
      cases.push_back(labelled);
    else
      fallback = labelOf(arm);
  }
  // No value is left for the way around the cases, which would look like an arm without calls.
  const bool coversRemainders = computed.op == Operator::Remainder && b_.isConstant(computed.b) &&
                                b_.at(computed.b).constant() == std::ssize(cases);
  if (fallback == end && !cases.empty() && (stmt.isAllEnumCasesCovered() || coversRemainders)) {
    fallback = labelOf(cases.back());
    cases.pop_back();
  }
  for (const CaseStmt *arm : llvm::reverse(cases)) {
    const Label next = b_.newLabel();
    b_.branch(b_.binary(arm->caseStmtIsGNURange() ? Operator::Other : Operator::Equal, subject,
                        value(arm->getLHS())),
              labelOf(arm), next);
    b_.bind(next);
  }
  b_.jump(fallback);
  const llvm::SaveAndRestore outerBreak(break_, {end, cleanups_.size()});
  scoped(stmt.getBody());
  b_.bind(end);
}

void FunctionLowering::lowerTry(const CXXTryStmt &stmt) {
  const Label handlers = b_.newLabel();
  const Label end = b_.newLabel();
  {
    const llvm::SaveAndRestore outer(handler_, handlers);
    statement(stmt.getTryBlock());
  }
  b_.jump(end);
  b_.bind(handlers);
  for (unsigned i = 0; i < stmt.getNumHandlers(); ++i) {
    const CXXCatchStmt &handler = *stmt.getHandler(i);
    const Label inside = b_.newLabel();
    const Label next = b_.newLabel();
    moveTo(handler.getCatchLoc());
    if (i + 1 < stmt.getNumHandlers())
      b_.branch(b_.opaque(), inside, next);
    b_.bind(inside);
    statement(handler.getHandlerBlock());
    b_.jump(end);
    b_.bind(next);
  }
  b_.bind(end);
}

void FunctionLowering::lowerReturn(const ReturnStmt &stmt) {
  moveTo(stmt.getReturnLoc());
  const ExprId result = b_.local(Function::resultLocal);
  const VarDecl *named = stmt.getNRVOCandidate();
  if (named && named->isNRVOVariable() && isObject(named->getType()))
    b_.copy(result, variable(*named));
  else if (const clang::Expr *returned = stmt.getRetValue())
    returned->getType()->isVoidType() ? discard(returned) : initialize(result, returned);
  leaveScopes(0, stmt.getReturnLoc());
  b_.emit(Instruction::Kind::Return);
}

void FunctionLowering::lowerDirective(const Stmt &stmt) {
  const auto *directive = dyn_cast<OMPExecutableDirective>(&stmt);
  if (!directive || !directive->hasAssociatedStmt())
    return;
  const OpenMPDirectiveKind kind = directive->getDirectiveKind();
  const std::uint16_t outer = b_.flags;
  if (isa<OMPSingleDirective, OMPMasterDirective, OMPMaskedDirective, OMPParallelMasterDirective,
          OMPParallelMaskedDirective, OMPOrderedDirective>(stmt))
    b_.flags &= ~Instruction::Concurrent;
  else if (isOpenMPTaskingDirective(kind))
    b_.flags |= Instruction::Concurrent | Instruction::InTask;
  else if (isOpenMPParallelDirective(kind))
    b_.flags |= Instruction::Concurrent;
  statement(directive->getRawStmt());
  b_.flags = outer;
}

} // namespace mpilint
