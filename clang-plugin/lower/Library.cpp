// Lowers the functions and algorithms of the standard library by what they mean.
#include "clang-plugin/lower/FunctionLowering.h"
#include "clang-plugin/lower/LibraryTypes.h"

using namespace clang;

namespace mpilint {
namespace {

bool isCallable(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return type->isFunctionType() || type->isFunctionPointerType() ||
         (record && (record->isLambda() || libraryName(record) == "function"));
}

} // namespace

ExprId FunctionLowering::digest(Arguments arguments) {
  ExprId result = b_.opaque(1);
  for (const clang::Expr *argument : arguments) {
    if (isa<CXXDefaultArgExpr>(argument))
      continue;
    const QualType type = argument->getType();
    const ExprId part = isObject(type) ? b_.contents(place(argument)) : value(argument);
    result = b_.mix(result, part);
    if (type->isPointerType() || libraryName(type).contains("iterator"))
      result =
          b_.mix(result, b_.contents(b_.deref(isObject(type) ? b_.load(b_.at(part).a) : part)));
  }
  return result;
}

ExprId FunctionLowering::lowerLibraryCall(const LibraryCall &call, ExprId into) {
  if (call.op == OO_LessLess && call.call.isGLValue()) {
    // Only a stream that is built here can be read back.
    const ExprId stream = place(call.object ? call.object : call.arguments.front());
    const ExprId written = digest(call.arguments.take_back());
    if (b_.at(stream).kind == Expr::Kind::Local)
      b_.fill(stream, b_.mix(b_.contents(stream), written));
    return stream;
  }
  if (!call.object) {
    const ExprId result = lowerLibraryFunction(call);
    return result != none ? result : lowerAlgorithm(call);
  }
  const llvm::StringRef owner = libraryName(cast<CXXMethodDecl>(call.callee).getParent());
  if (owner == "function" && call.op == OO_Call) {
    const ExprId closure = objectPlace(call.object);
    return emitCall(call.call, b_.load(closure), b_.address(closure),
                    lowerArguments(call.arguments), into);
  }
  if (const auto *tie = dyn_cast<CallExpr>(call.object->IgnoreImplicit());
      tie && owner == "tuple" && call.op == OO_Equal && tie->getDirectCallee() &&
      qualifiedName(*tie->getDirectCallee()) == "std::tie") {
    const ExprId whole = place(call.arguments.front());
    const CXXRecordDecl *record = call.arguments.front()->getType()->getAsCXXRecordDecl();
    for (unsigned i = 0; i < tie->getNumArgs(); ++i)
      store(place(tie->getArg(i)), tuplePart(whole, record, i), tie->getArg(i)->getType());
    return whole;
  }
  if (isPointerLike(owner))
    return lowerPointerMethod(call);
  return isContainer(owner) ? lowerContainerMethod(call) : none;
}

ExprId FunctionLowering::lowerLibraryFunction(const LibraryCall &call) {
  llvm::StringRef name = call.name;
  name.consume_front("__builtin_");
  const Arguments arguments = call.arguments;
  if (isOneOf(name, {"malloc", "calloc", "aligned_alloc", "alloca"})) {
    digest(arguments);
    return b_.address(b_.create());
  }
  if (isOneOf(name, {"make_unique", "make_shared", "allocate_shared"})) {
    const ExprId object = b_.create();
    const QualType type = firstTypeArgument(call.call.getType()->getAsCXXRecordDecl());
    if (!type.isNull() && !type->isArrayType())
      constructForwarded(object, call, type);
    return b_.address(object);
  }
  if (arguments.empty())
    return none;
  const clang::Expr *first = arguments.front();
  if (name == "realloc") {
    const ExprId old = b_.hold(value(first));
    digest(arguments.drop_front());
    const ExprId object = b_.create();
    b_.copy(object, b_.deref(old));
    return b_.address(object);
  }
  if (name == "free" || name.ends_with("_pointer_cast"))
    return value(first);
  if (isOneOf(name, {"memcpy", "memmove", "memset"}) && arguments.size() == 3) {
    const ExprId to = value(first);
    const ExprId from = value(arguments[1]);
    if (name == "memset")
      b_.fill(b_.deref(to), from);
    else
      b_.copy(b_.deref(to), b_.deref(from));
    return to;
  }
  if (arguments.size() == 1) {
    if (isOneOf(name, {"move", "forward", "as_const", "move_if_noexcept"}))
      return lower(first);
    if (isOneOf(name, {"addressof", "__addressof", "ref", "cref"}))
      return b_.address(place(first));
    if (isOneOf(name, {"begin", "cbegin", "data"}))
      return b_.address(b_.item(place(first)));
    if (isOneOf(name, {"end", "cend", "size", "ssize"})) {
      const ExprId container = place(first);
      const ExprId size = b_.load(b_.size(container));
      return name.ends_with("end") ? b_.offset(b_.address(b_.item(container)), size) : size;
    }
    if (name == "get")
      if (const ExprId part = tupleElement(call); part != none)
        return part;
  }
  if (name == "make_pair" || name == "make_tuple")
    return lowerTuple(call.call.getType(), arguments, b_.temporary());
  if (name == "swap" && arguments.size() == 2 && first->isGLValue()) {
    const ExprId places[] = {place(first), place(arguments[1]), b_.temporary()};
    store(places[2], places[0], first->getType());
    store(places[0], places[1], first->getType());
    store(places[1], places[2], first->getType());
    return b_.opaque();
  }
  if (isOneOf(name, {"min", "max", "clamp"}) && !isObject(first->getType()))
    return digest(arguments);
  if (call.op != OO_None && arguments.size() == 2 && call.call.isPRValue() &&
      isPointerLike(libraryName(first->getType()))) {
    const ExprId left = value(first);
    return b_.binary(call.op == OO_EqualEqual     ? Operator::Equal
                     : call.op == OO_ExclaimEqual ? Operator::NotEqual
                                                  : Operator::Other,
                     left, value(arguments[1]));
  }
  return none;
}

ExprId FunctionLowering::tupleElement(const LibraryCall &call) {
  const CXXRecordDecl *record = call.arguments[0]->getType()->getAsCXXRecordDecl();
  const TemplateArgumentList *given = call.callee.getTemplateSpecializationArgs();
  if (!given || given->get(0).getKind() != TemplateArgument::Integral)
    return none;
  return tuplePart(place(call.arguments[0]), record, given->get(0).getAsIntegral().getZExtValue());
}

ExprId FunctionLowering::tuplePart(ExprId whole, const CXXRecordDecl *record, unsigned index) {
  if (libraryName(record) == "pair")
    return b_.field(whole, symbols_.field(**std::next(record->field_begin(), index)));
  if (libraryName(record) == "tuple")
    return b_.field(whole, symbols_.invented(Symbol::Kind::Field, "std::tuple::element", index));
  return b_.item(whole);
}

ExprId FunctionLowering::lowerTuple(QualType type, Arguments arguments, ExprId into) {
  for (const auto [index, argument] : llvm::enumerate(arguments))
    store(tuplePart(into, type->getAsCXXRecordDecl(), index), lower(argument), argument->getType());
  return into;
}

ExprId FunctionLowering::lowerAlgorithm(const LibraryCall &call) {
  const Arguments arguments = call.arguments;
  if (isOneOf(call.name, {"invoke", "call_once"})) {
    const Arguments rest = arguments.drop_front(call.name == "call_once");
    if (!isCallable(rest.front()->getType()))
      return none;
    const ExprId closure = place(rest.front());
    std::vector<Argument> passed;
    for (const clang::Expr *argument : rest.drop_front())
      passed.push_back({isObject(argument->getType()) ? operand(argument) : value(argument)});
    return emitCall(call.call, b_.load(closure), b_.address(closure), passed, none);
  }
  const auto isIterator = [](const clang::Expr *argument) {
    return argument->getType()->isPointerType() ||
           libraryName(argument->getType()).contains("iterator");
  };
  if (!isInStd(call.callee) || arguments.size() < 2 || !isIterator(arguments[0]) ||
      !context_.hasSameType(arguments[0]->getType(), arguments[1]->getType()) ||
      arguments[0]->getType()->getPointeeOrArrayElementType()->isCharType())
    return none;

  const ExprId begin = b_.hold(value(arguments[0]));
  const ExprId extent = b_.hold(b_.mix(begin, value(arguments[1])));
  const ExprId element = b_.deref(b_.offset(begin, b_.opaque()));
  const bool hasCallable = isCallable(arguments.back()->getType());
  const Arguments others = arguments.slice(2).drop_back(hasCallable && arguments.size() > 2);
  ExprId result = b_.mix(extent, b_.contents(element));
  if (hasCallable) {
    const ExprId closure = place(arguments.back());
    const ExprId returned = b_.temporary();
    const Label top = b_.newLabel();
    const Label inside = b_.newLabel();
    const Label end = b_.newLabel();
    moveTo(call.call.getExprLoc());
    b_.bind(top);
    b_.branch(extent, inside, end, Instruction::Loop);
    b_.bind(inside);
    // Whether it takes the element or a reference is not known here, so this value serves as both.
    const Argument passed{b_.offset(begin, b_.load(element))};
    emitCall(returned, b_.load(closure), b_.address(closure), {passed, passed});
    b_.jump(top);
    b_.bind(end);
    result = b_.mix(extent, b_.load(returned));
  }
  if (isOneOf(call.name, {"fill", "iota"}))
    b_.fill(b_.deref(begin), digest(others));
  else if (isOneOf(call.name, {"copy", "copy_if", "transform", "partial_sum"}) && !others.empty())
    b_.fill(b_.deref(value(others.back())), result);
  else
    result = b_.mix(result, digest(others));
  if (call.name == "distance")
    return extent;
  return isIterator(&call.call) ? b_.offset(begin, result) : result;
}

} // namespace mpilint
