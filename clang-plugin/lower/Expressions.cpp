// Lowers expressions other than calls and operators. Side effects become instructions; the rest
// stays a tree.
#include "clang-plugin/lower/FunctionLowering.h"

#include <clang/AST/DeclTemplate.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

using namespace clang;

namespace mpilint {
namespace {

std::optional<std::int64_t> integerValue(const clang::Expr &expr, const ASTContext &context) {
  clang::Expr::EvalResult result;
  if (!expr.getType()->isIntegralOrEnumerationType() || !expr.EvaluateAsInt(result, context))
    return std::nullopt;
  return result.Val.getInt().extOrTrunc(64).getSExtValue();
}

/// The expression that a mere wrapper stands for, or null.
const clang::Expr *unwrap(const clang::Expr *expr) {
  if (const clang::Expr *inner = expr->IgnoreParens(); inner != expr)
    return inner;
  if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(expr))
    return argument->getExpr();
  if (const auto *initializer = dyn_cast<CXXDefaultInitExpr>(expr))
    return initializer->getExpr();
  if (const auto *bound = dyn_cast<CXXBindTemporaryExpr>(expr))
    return bound->getSubExpr();
  if (const auto *parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(expr))
    return parameter->getReplacement();
  if (const auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expr))
    return rewritten->getSemanticForm();
  if (const auto *list = dyn_cast<InitListExpr>(expr);
      list && list->getNumInits() == 1 &&
      (!list->getType()->isAggregateType() || list->isTransparent()))
    return list->getInit(0);
  return nullptr;
}

} // namespace

ExprId FunctionLowering::value(const clang::Expr *expr) { return asValue(lower(expr)); }

ExprId FunctionLowering::place(const clang::Expr *expr) {
  const ExprId lowered = lower(expr);
  if (b_.at(lowered).isPlace())
    return lowered;
  const ExprId held = b_.temporary();
  store(held, lowered, expr->getType());
  return held;
}

ExprId FunctionLowering::operand(const clang::Expr *expr) {
  if (expr->getType()->isFunctionType())
    return value(expr);
  if (expr->isGLValue())
    return b_.address(place(expr));
  if (!isObject(expr->getType()))
    return value(expr);
  const ExprId copy = b_.temporary();
  initialize(copy, expr);
  return b_.address(copy);
}

void FunctionLowering::store(ExprId target, ExprId lowered, QualType type) {
  if (lowered == target)
    return;
  if (!isObject(type))
    b_.assign(target, asValue(lowered));
  else if (b_.at(lowered).isPlace())
    b_.copy(target, lowered);
  else
    b_.fill(target, lowered);
}

void FunctionLowering::initialize(ExprId target, const clang::Expr *expr) {
  const Location where = b_.where;
  const bool bindsReference = expr->isGLValue() && !isa<StringLiteral>(expr->IgnoreParens());
  const ExprId lowered =
      bindsReference ? operand(expr) : lower(expr, isObject(expr->getType()) ? target : none);
  b_.where = where;
  if (bindsReference)
    b_.assign(target, lowered);
  else
    store(target, lowered, expr->getType());
}

void FunctionLowering::discard(const clang::Expr *expr) {
  const std::size_t depth = temporaries_.size();
  const auto *step = dyn_cast<UnaryOperator>(expr);
  if (step && step->isPostfix()) {
    const ExprId target = place(step->getSubExpr());
    return b_.assign(target, stepped(*step, b_.load(target)));
  }
  const ExprId lowered = lower(expr);
  if (expr->isPRValue() && expr->getType().isDestructedType() && b_.at(lowered).isPlace())
    destroy(lowered, expr->getType());
  temporaries_.resize(depth);
}

ExprId FunctionLowering::thisPointer() {
  if (listedObject_ != none)
    return b_.address(listedObject_);
  const ExprId self = b_.load(b_.local(Function::thisLocal));
  if (!capturedThis_)
    return self;
  const ExprId captured = b_.field(b_.deref(self), symbols_.field(*capturedThis_));
  return capturedThis_->getType()->isPointerType() ? b_.load(captured) : b_.address(captured);
}

ExprId FunctionLowering::variable(const ValueDecl &decl) {
  QualType type = decl.getType();
  const auto *declared = dyn_cast<VarDecl>(&decl);
  ExprId slot = none;
  if (const FieldDecl *capture = captures_.lookup(&decl)) {
    type = capture->getType();
    slot = b_.field(b_.deref(b_.load(b_.local(Function::thisLocal))), symbols_.field(*capture));
  } else if (const auto *binding = dyn_cast<BindingDecl>(&decl); binding && binding->getBinding()) {
    return place(binding->getBinding());
  } else if (declared && declared->hasGlobalStorage()) {
    slot = b_.symbol(Expr::Kind::Global, symbols_.global(*declared));
  } else {
    const auto [found, isNew] = locals_.try_emplace(&decl);
    if (isNew)
      found->second = b_.addLocal(decl.getNameAsString());
    slot = b_.local(found->second);
    if (isa<ParmVarDecl>(decl) && isObject(type))
      return b_.deref(b_.load(slot));
  }
  return type->isReferenceType() ? b_.deref(b_.load(slot)) : slot;
}

ExprId FunctionLowering::lowerReference(const DeclRefExpr &expr) {
  const ValueDecl &decl = *expr.getDecl();
  if (const auto *function = dyn_cast<FunctionDecl>(&decl))
    return functionValue(*function);
  if (isa<EnumConstantDecl>(decl) || expr.isNonOdrUse() == NOUR_Constant)
    if (const auto known = integerValue(expr, context_))
      return b_.constant(*known);
  return isa<VarDecl, BindingDecl>(decl) ? variable(decl) : b_.opaque();
}

ExprId FunctionLowering::lowerMember(const MemberExpr &expr) {
  const ValueDecl &member = *expr.getMemberDecl();
  const ExprId owner = expr.isArrow() ? b_.deref(value(expr.getBase())) : place(expr.getBase());
  if (const auto *function = dyn_cast<FunctionDecl>(&member))
    return functionValue(*function);
  if (const auto known = isa<FieldDecl>(member) ? std::nullopt : integerValue(expr, context_))
    return b_.constant(*known);
  if (!isa<FieldDecl>(member))
    return isa<VarDecl>(member) ? variable(member) : b_.opaque();
  if (cast<FieldDecl>(member).isAnonymousStructOrUnion())
    return owner;
  const ExprId slot = b_.field(owner, symbols_.field(member));
  return member.getType()->isReferenceType() ? b_.deref(b_.load(slot)) : slot;
}

ExprId FunctionLowering::lowerCast(const CastExpr &expr, ExprId into) {
  const clang::Expr *inner = expr.getSubExpr();
  if (isa<ExplicitCastExpr>(expr))
    if (const llvm::StringRef name = handleName(expr, context_); !name.empty())
      return b_.symbol(Expr::Kind::Handle, symbols_.invented(Symbol::Kind::Handle, name));
  switch (expr.getCastKind()) {
  case CK_LValueToRValue: {
    const auto *reference = dyn_cast<DeclRefExpr>(inner->IgnoreParens());
    const auto *read = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
    if (read && read->hasAttrs() && read->hasLocalStorage() && read->getType()->isArithmeticType())
      if (const SymbolId reader = symbols_.annotatedReader(*read); reader != none)
        return emitCall(expr, b_.symbol(Expr::Kind::Function, reader), none, {}, none);
    return isObject(expr.getType()) ? place(inner) : value(inner);
  }
  case CK_ArrayToPointerDecay:
    return isa<StringLiteral, PredefinedExpr>(inner->IgnoreParens())
               ? value(inner)
               : b_.address(b_.item(place(inner)));
  case CK_NullToPointer:
    return b_.constant(0);
  case CK_ToVoid:
    discard(inner);
    return b_.opaque();
  case CK_IntegralToBoolean: {
    const ExprId number = value(inner);
    return b_.isConstant(number) ? b_.constant(b_.at(number).constant() != 0) : number;
  }
  default:
    return lower(inner, into);
  }
}

ExprId FunctionLowering::lowerList(QualType type, Arguments elements, const FieldDecl *unionField,
                                   ExprId into) {
  if (!isObject(type))
    return b_.constant(0);
  const ExprId target = orTemporary(into);
  b_.fill(target, b_.opaque());
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record) {
    for (const auto [index, element] : llvm::enumerate(elements))
      if (element && !isa<IntegerLiteral, FloatingLiteral, StringLiteral, ImplicitValueInitExpr>(
                         element->IgnoreParenImpCasts()))
        initialize(b_.deref(b_.offset(b_.address(b_.item(target)),
                                      b_.constant(static_cast<std::int64_t>(index)))),
                   element);
    return target;
  }
  const auto *classRecord = dyn_cast<CXXRecordDecl>(record);
  std::size_t next = 0;
  for (; classRecord && next < classRecord->getNumBases() && next < elements.size(); ++next)
    initialize(target, elements[next]);
  for (const FieldDecl *member : record->fields()) {
    if ((member->isBitField() && !member->getDeclName()) ||
        (record->isUnion() && member != unionField))
      continue;
    if (next == elements.size())
      break;
    const clang::Expr *element = elements[next++];
    if (!element || isa<ImplicitValueInitExpr, NoInitExpr>(element))
      continue;
    const llvm::SaveAndRestore self(listedObject_,
                                    isa<CXXDefaultInitExpr>(element) ? target : listedObject_);
    // The one member of std::array is its elements.
    const bool isStorage = isInStd(*record) && member->getType()->isArrayType();
    initialize(isStorage ? target : b_.field(target, symbols_.field(*member)), element);
  }
  return target;
}

ExprId FunctionLowering::lowerLambda(const LambdaExpr &expr, ExprId into) {
  const ExprId closure = orTemporary(into);
  const FunctionDecl *body = expr.getCallOperator();
  if (const FunctionTemplateDecl *generic = expr.getDependentCallOperator())
    body = generic->specializations().empty() ? nullptr : *generic->spec_begin();
  b_.fill(closure, body && body->hasBody() ? functionValue(*body) : b_.opaque());
  auto initializer = expr.capture_init_begin();
  for (const FieldDecl *capture : expr.getLambdaClass()->fields())
    if (const clang::Expr *captured = *initializer++)
      initialize(b_.field(closure, symbols_.field(*capture)), captured);
  return closure;
}

ExprId FunctionLowering::lowerTemporary(const MaterializeTemporaryExpr &expr) {
  const ExprId object = b_.temporary();
  initialize(object, expr.getSubExpr());
  // The standard library's temporaries are nearly always moved from.
  const CXXRecordDecl *record = expr.getType()->getAsCXXRecordDecl();
  if (record && expr.getType().isDestructedType() && !isInStd(*record))
    (expr.getStorageDuration() == SD_Automatic ? cleanups_ : temporaries_)
        .push_back({object, expr.getType()});
  return object;
}

ExprId FunctionLowering::lowerBlock(const StmtExpr &expr) {
  const CompoundStmt &block = *expr.getSubStmt();
  const std::size_t depth = cleanups_.size();
  const ExprId result = b_.temporary();
  for (const Stmt *child : block.body()) {
    const auto *last = child == block.body_back() ? dyn_cast<clang::Expr>(child) : nullptr;
    if (last && !expr.getType()->isVoidType())
      store(result, lower(last), last->getType());
    else
      statement(child);
  }
  closeScope(depth, block.getEndLoc());
  return result;
}

ExprId FunctionLowering::constantOrOpaque(const clang::Expr &expr) {
  const auto known = integerValue(expr, context_);
  return known ? b_.constant(*known) : b_.opaque();
}

ExprId FunctionLowering::lower(const clang::Expr *expr, ExprId into) {
  while (const clang::Expr *inner = unwrap(expr))
    expr = inner;
  if (const auto *conversion = dyn_cast<CastExpr>(expr))
    return lowerCast(*conversion, into);
  if (const auto *call = dyn_cast<CallExpr>(expr))
    return lowerCall(*call, into);
  if (const auto *binary = dyn_cast<BinaryOperator>(expr))
    return lowerBinary(*binary, into);
  if (const auto *construct = dyn_cast<CXXConstructExpr>(expr))
    return lowerConstruct(*construct, into);
  if (const auto *conditional = dyn_cast<AbstractConditionalOperator>(expr))
    return lowerConditional(*conditional, into);

  switch (expr->getStmtClass()) {
  case Stmt::DeclRefExprClass:
    return lowerReference(*cast<DeclRefExpr>(expr));
  case Stmt::MemberExprClass:
    return lowerMember(*cast<MemberExpr>(expr));
  case Stmt::UnaryOperatorClass:
    return lowerUnary(*cast<UnaryOperator>(expr));
  case Stmt::CXXThisExprClass:
    return thisPointer();
  case Stmt::ArraySubscriptExprClass: {
    const auto *subscript = cast<ArraySubscriptExpr>(expr);
    const ExprId base = value(subscript->getBase());
    return b_.deref(b_.offset(base, value(subscript->getIdx())));
  }
  case Stmt::IntegerLiteralClass:
    return b_.constant(cast<IntegerLiteral>(expr)->getValue().getLimitedValue());
  case Stmt::FloatingLiteralClass: {
    const llvm::APFloat number = cast<FloatingLiteral>(expr)->getValue();
    const std::uint64_t bits = *number.bitcastToAPInt().getRawData();
    return number.isZero() ? b_.constant(0) : b_.opaque((bits ^ bits >> 32) | 1);
  }
  case Stmt::StringLiteralClass:
    return b_.opaque(llvm::xxh3_64bits(cast<StringLiteral>(expr)->getBytes()) | 1);
  case Stmt::CXXNullPtrLiteralExprClass:
  case Stmt::GNUNullExprClass:
  case Stmt::CXXScalarValueInitExprClass:
  case Stmt::ImplicitValueInitExprClass:
    return b_.constant(0);
  case Stmt::ConstantExprClass:
    return expr->getType()->isIntegralOrEnumerationType() && expr->isPRValue()
               ? constantOrOpaque(*expr)
               : lower(cast<ConstantExpr>(expr)->getSubExpr(), into);
  case Stmt::ExprWithCleanupsClass: {
    const std::size_t depth = temporaries_.size();
    ExprId result = lower(cast<ExprWithCleanups>(expr)->getSubExpr(), into);
    if (temporaries_.size() > depth && !b_.at(result).isPlace())
      result = b_.hold(result);
    for (; temporaries_.size() > depth; temporaries_.pop_back())
      destroy(temporaries_.back().place, temporaries_.back().type);
    return result;
  }
  case Stmt::MaterializeTemporaryExprClass:
    return lowerTemporary(*cast<MaterializeTemporaryExpr>(expr));
  case Stmt::InitListExprClass: {
    const auto *list = cast<InitListExpr>(expr);
    return lowerList(list->getType(), {list->getInits(), list->getNumInits()},
                     list->getInitializedFieldInUnion(), into);
  }
  case Stmt::CXXParenListInitExprClass: {
    const auto *list = cast<CXXParenListInitExpr>(expr);
    const std::vector<const clang::Expr *> elements(list->getInitExprs().begin(),
                                                    list->getInitExprs().end());
    return lowerList(list->getType(), elements, list->getInitializedFieldInUnion(), into);
  }
  case Stmt::CXXStdInitializerListExprClass:
    return place(cast<CXXStdInitializerListExpr>(expr)->getSubExpr());
  case Stmt::CompoundLiteralExprClass:
    return place(cast<CompoundLiteralExpr>(expr)->getInitializer());
  case Stmt::LambdaExprClass:
    return lowerLambda(*cast<LambdaExpr>(expr), into);
  case Stmt::StmtExprClass:
    return lowerBlock(*cast<StmtExpr>(expr));
  case Stmt::OpaqueValueExprClass: {
    const auto found = opaqueValues_.find(cast<OpaqueValueExpr>(expr));
    return found == opaqueValues_.end() ? b_.opaque() : found->second;
  }
  case Stmt::CXXNewExprClass:
    return lowerNew(*cast<CXXNewExpr>(expr));
  case Stmt::CXXDeleteExprClass: {
    const auto *deletion = cast<CXXDeleteExpr>(expr);
    const ExprId pointer = value(deletion->getArgument());
    destroyPointee(pointer, deletion->getDestroyedType());
    return b_.opaque();
  }
  case Stmt::CXXInheritedCtorInitExprClass:
    return lowerInheritedConstruct(*cast<CXXInheritedCtorInitExpr>(expr), into);
  case Stmt::CXXThrowExprClass:
    if (const clang::Expr *thrown = cast<CXXThrowExpr>(expr)->getSubExpr())
      lower(thrown);
    moveTo(expr->getBeginLoc());
    b_.emit(Instruction::Kind::Throw).jump = handler_;
    return b_.opaque();
  case Stmt::CharacterLiteralClass:
  case Stmt::CXXBoolLiteralExprClass:
  case Stmt::UnaryExprOrTypeTraitExprClass:
  case Stmt::SizeOfPackExprClass:
  case Stmt::TypeTraitExprClass:
  case Stmt::OffsetOfExprClass:
    return constantOrOpaque(*expr);
  default:
    return b_.opaque();
  }
}

} // namespace mpilint
