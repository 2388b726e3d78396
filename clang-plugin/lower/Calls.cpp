// Lowers calls, constructions and destructions.
#include "clang-plugin/lower/FunctionLowering.h"
#include "clang-plugin/versions/Versions.h"

#include <clang/Basic/Builtins.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace mpilint {
namespace {

std::uint32_t useOf(const clang::Expr &argument) {
  const QualType type = argument.getType();
  if (!argument.isGLValue() && !type->isPointerType())
    return type->isRecordType() ? std::uint32_t{Argument::Points} : 0;
  const QualType pointee = argument.isGLValue() ? type : type->getPointeeType();
  const bool isBuffer = pointee->isVoidType() || pointee->isArithmeticType();
  return Argument::Points | (pointee.isConstQualified() ? 0 : std::uint32_t{Argument::Writes}) |
         (isBuffer ? std::uint32_t{Argument::Buffer} : 0);
}

/// A member that the compiler wrote to copy field by field.
bool copiesMembers(const CXXMethodDecl &method) {
  const auto *constructor = dyn_cast<CXXConstructorDecl>(&method);
  return !method.isUserProvided() &&
         (constructor ? constructor->isCopyOrMoveConstructor()
                      : method.isCopyAssignmentOperator() || method.isMoveAssignmentOperator());
}

} // namespace

bool FunctionLowering::isBranchHint(const CallExpr &call) {
  return call.getBuiltinCallee() == Builtin::BI__builtin_expect;
}

ExprId FunctionLowering::objectPlace(const clang::Expr *object) {
  return object->getType()->isPointerType() ? b_.deref(value(object)) : place(object);
}

std::vector<Argument> FunctionLowering::lowerArguments(Arguments arguments) {
  std::vector<Argument> lowered;
  lowered.reserve(arguments.size());
  for (const clang::Expr *argument : arguments) {
    const llvm::SaveAndRestore outer(inDefaultArgument_,
                                     inDefaultArgument_ || isa<CXXDefaultArgExpr>(argument));
    lowered.push_back({operand(argument), useOf(*argument)});
  }
  return lowered;
}

void FunctionLowering::emitCall(ExprId result, ExprId callee, ExprId object,
                                const std::vector<Argument> &arguments, std::uint16_t flags) {
  Instruction &call = b_.emit(Instruction::Kind::Call, result, callee);
  call.object = object;
  call.flags |= flags;
  call.jump = handler_;
  call.firstArgument = b_.function.arguments.size();
  call.argumentCount = arguments.size();
  llvm::append_range(b_.function.arguments, arguments);
}

ExprId FunctionLowering::emitCall(const clang::Expr &call, ExprId callee, ExprId object,
                                  const std::vector<Argument> &arguments, ExprId into,
                                  std::uint16_t flags) {
  moveTo(call.getExprLoc());
  if (call.getType()->isVoidType()) {
    emitCall(none, callee, object, arguments, flags);
    return b_.opaque();
  }
  if (call.isPRValue() && isObject(call.getType())) {
    const ExprId result = orTemporary(into);
    emitCall(result, callee, object, arguments, flags | Instruction::ReturnsObject);
    return result;
  }
  const ExprId result = b_.temporary();
  emitCall(result, callee, object, arguments, flags);
  return call.isGLValue() ? b_.deref(b_.load(result)) : b_.load(result);
}

ExprId FunctionLowering::lowerCall(const CallExpr &call, ExprId into) {
  const FunctionDecl *callee = call.getDirectCallee();
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  const clang::Expr *target = call.getCallee()->IgnoreParens();
  Arguments arguments(call.getArgs(), call.getNumArgs());
  const clang::Expr *object = nullptr;
  if (const auto *member = dyn_cast<CXXMemberCallExpr>(&call)) {
    object = member->getImplicitObjectArgument();
  } else if (method && isa<CXXOperatorCallExpr>(call) && !versions::hasExplicitThis(*method)) {
    object = arguments.front();
    arguments = arguments.drop_front();
  }

  if (!callee) {
    if (isa<CXXPseudoDestructorExpr>(target))
      return b_.opaque();
    const auto *memberPointer = dyn_cast<BinaryOperator>(target);
    const ExprId pointer =
        value(memberPointer && memberPointer->isPtrMemOp() ? memberPointer->getRHS() : target);
    const ExprId self = object ? b_.address(objectPlace(object)) : none;
    return emitCall(call, pointer, self, lowerArguments(arguments), into);
  }
  if (isBranchHint(call))
    return value(arguments.front());
  if (call.isUnevaluatedBuiltinCall(context_))
    return constantOrOpaque(call);
  if (method && object && copiesMembers(*method)) {
    const ExprId from = place(arguments.front());
    const ExprId to = objectPlace(object);
    if (arguments.front()->isLValue() && isInStd(*method))
      noteSharing(arguments.front()->getType(), 0);
    b_.copy(to, from);
    return to;
  }
  // A lambda's conversion to a function pointer.
  if (object && isa<CXXConversionDecl>(callee) && method->getParent()->isLambda())
    return b_.load(place(object));
  const llvm::StringRef name = callee->getIdentifier() ? callee->getName() : "";
  const LibraryCall library{call,   *callee,  name, callee->getOverloadedOperator(),
                            object, arguments};
  if (callee->getBuiltinID() != 0 || isInStd(*callee)) {
    moveTo(call.getExprLoc());
    if (const ExprId result = lowerLibraryCall(library, into); result != none)
      return result;
  } else if (const ExprId result = lowerKokkosCall(library, into); result != none) {
    return result;
  }

  std::uint16_t flags = 0;
  if (method && object && method->isVirtual()) {
    const auto *named = dyn_cast<MemberExpr>(target);
    if (const CXXMethodDecl *exact = method->getDevirtualizedMethod(object, false);
        exact && !(named && named->hasQualifier()))
      callee = exact;
    else if (!named || !named->hasQualifier())
      flags = Instruction::Virtual;
  }
  const ExprId self = object ? b_.address(objectPlace(object)) : none;
  const std::vector<Argument> lowered = lowerArguments(arguments);
  if (method && method->isConst())
    flags |= Instruction::ReadsObject;
  const ExprId result = emitCall(call, functionValue(*callee), self, lowered, into, flags);
  if (callee->isNoReturn())
    b_.emit(Instruction::Kind::Stop);
  return result;
}

ExprId FunctionLowering::lowerConstruct(const CXXConstructExpr &expr, ExprId into) {
  const CXXConstructorDecl &constructor = *expr.getConstructor();
  if (expr.isElidable())
    if (const auto *made = dyn_cast<MaterializeTemporaryExpr>(expr.getArg(0)))
      return lower(made->getSubExpr(), into);
  const ExprId result = orTemporary(into);
  const ExprId object = expr.getType()->isArrayType() ? b_.item(result) : result;
  const bool isBase = !versions::makesWholeObject(expr);
  if (copiesMembers(constructor) ||
      (isInStd(constructor) && constructor.isCopyOrMoveConstructor())) {
    b_.copy(object, place(expr.getArg(0)));
  } else if (constructor.isTrivial()) {
    if (!isBase)
      b_.fill(result, b_.opaque());
  } else if (isBase && isInStd(constructor)) {
    lowerArguments({expr.getArgs(), expr.getNumArgs()});
  } else if ((isInStd(constructor) ? lowerLibraryConstruct(expr, object)
                                   : lowerKokkosConstruct(expr, object)) == none) {
    const std::vector<Argument> arguments = lowerArguments({expr.getArgs(), expr.getNumArgs()});
    moveTo(expr.getLocation());
    if (isInStd(constructor))
      b_.fill(object, b_.opaque());
    emitCall(none, functionValue(constructor), b_.address(object), arguments);
  }
  return result;
}

ExprId FunctionLowering::lowerInheritedConstruct(const CXXInheritedCtorInitExpr &expr,
                                                 ExprId into) {
  std::vector<Argument> arguments;
  for (std::uint32_t i = 0; i < b_.function.parameterCount; ++i)
    arguments.push_back({b_.load(b_.local(Function::firstParameter + i))});
  const ExprId object = orTemporary(into);
  emitCall(none, functionValue(*expr.getConstructor()), b_.address(object), arguments);
  return object;
}

ExprId FunctionLowering::lowerNew(const CXXNewExpr &expr) {
  if (const auto count = expr.getArraySize(); count && *count)
    discard(*count);
  const bool inPlace =
      expr.getNumPlacementArgs() == 1 && expr.getPlacementArg(0)->getType()->isPointerType();
  const ExprId object = inPlace ? b_.deref(value(expr.getPlacementArg(0))) : b_.create();
  if (expr.hasInitializer() && !expr.isArray())
    initialize(object, expr.getInitializer());
  return b_.address(object);
}

void FunctionLowering::destroy(ExprId object, QualType type, bool dynamic) {
  if (type->isArrayType())
    return destroy(b_.item(object), context_.getBaseElementType(type));
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor())
    return;
  if (isInStd(*record))
    return destroyLibraryObject(object, *record);
  if (const CXXDestructorDecl *destructor = record->getDestructor())
    emitCall(none, functionValue(*destructor), b_.address(object), {},
             Instruction::Cleanup |
                 (dynamic && destructor->isVirtual() ? Instruction::Virtual : 0));
}

void FunctionLowering::destroyPointee(ExprId pointer, QualType type) {
  if (type.isNull() || type->isIncompleteType() || !type.isDestructedType())
    return;
  const Label live = b_.newLabel();
  const Label end = b_.newLabel();
  b_.branch(pointer, live, end);
  b_.bind(live);
  destroy(b_.deref(pointer), type, /*dynamic=*/true);
  b_.bind(end);
}

} // namespace mpilint
