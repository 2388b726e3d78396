// Lowers uses of the standard library by what they mean, never by their bodies. A container is a
// size and an element; a smart pointer, an iterator or a std::function is a scalar.
#include "clang-plugin/lower/FunctionLowering.h"

#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/SmallPtrSet.h>

using namespace clang;

namespace mpilint {
namespace {

bool isOneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

/// Empty for a class of the user's.
llvm::StringRef libraryName(const CXXRecordDecl *record) {
  return record && record->getIdentifier() && isInStd(*record) ? record->getName() : "";
}

llvm::StringRef libraryName(QualType type) { return libraryName(type->getAsCXXRecordDecl()); }

bool isPointerLike(llvm::StringRef name) {
  return name.contains("iterator") || name.contains("_ptr") ||
         isOneOf(name, {"function", "reference_wrapper"});
}

bool isKeyed(llvm::StringRef name) { return name.ends_with("set") || name.ends_with("map"); }

bool isContainer(llvm::StringRef name) {
  return (isKeyed(name) && name != "bitset") ||
         isOneOf(name, {"vector", "deque", "list", "forward_list", "array", "basic_string",
                        "basic_string_view", "span", "valarray", "queue", "stack", "priority_queue",
                        "optional", "initializer_list"});
}

QualType firstTypeArgument(const CXXRecordDecl *record) {
  const auto *instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record);
  if (!instance || instance->getTemplateArgs().size() == 0 ||
      instance->getTemplateArgs()[0].getKind() != TemplateArgument::Type)
    return {};
  return instance->getTemplateArgs()[0].getAsType();
}

/// Finds the constructor of `record` at the end of the library's chain of forwarding functions.
class ConstructorSearch {
public:
  explicit ConstructorSearch(const CXXRecordDecl &record) : record_(record.getCanonicalDecl()) {}

  const CXXConstructorDecl *in(const FunctionDecl *function) {
    const FunctionDecl *definition = nullptr;
    if (!function || !isInStd(*function) || !function->hasBody(definition) ||
        seen_.size() > functionLimit || !seen_.insert(definition).second)
      return nullptr;
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition))
      for (const CXXCtorInitializer *initializer : constructor->inits())
        if (const CXXConstructorDecl *found = in(initializer->getInit()))
          return found;
    return in(definition->getBody());
  }

private:
  static constexpr unsigned functionLimit = 200;

  const CXXConstructorDecl *in(const Stmt *stmt) {
    if (!stmt)
      return nullptr;
    const FunctionDecl *callee = nullptr;
    if (const auto *construct = dyn_cast<CXXConstructExpr>(stmt)) {
      if (construct->getConstructor()->getParent()->getCanonicalDecl() == record_)
        return construct->getConstructor();
      callee = construct->getConstructor();
    } else if (const auto *call = dyn_cast<CallExpr>(stmt)) {
      callee = call->getDirectCallee();
    }
    for (const Stmt *child : stmt->children())
      if (const CXXConstructorDecl *found = in(child))
        return found;
    return in(callee);
  }

  const CXXRecordDecl *record_;
  llvm::SmallPtrSet<const FunctionDecl *, 32> seen_;
};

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

ExprId FunctionLowering::lowerPointerMethod(const LibraryCall &call) {
  const ExprId self = objectPlace(call.object);
  const ExprId pointer = b_.load(self);
  const clang::Expr *argument = call.arguments.empty() ? nullptr : call.arguments.front();
  const CXXRecordDecl *owner = cast<CXXMethodDecl>(call.callee).getParent();
  if (call.op == OO_Equal || call.name == "reset") {
    const ExprId assigned = argument ? lower(argument) : b_.constant(0);
    if (libraryName(owner) == "unique_ptr" && call.name == "reset")
      destroyPointee(pointer, firstTypeArgument(owner));
    if (argument && argument->isLValue())
      noteSharing(argument->getType(), 0);
    if (argument && isObject(argument->getType()))
      store(self, assigned, argument->getType());
    else
      b_.fill(self, asValue(assigned));
    return self;
  }
  switch (call.op) {
  case OO_PlusPlus:
  case OO_MinusMinus:
  case OO_PlusEqual:
  case OO_MinusEqual:
    b_.fill(self, b_.offset(pointer, argument ? value(argument) : b_.constant(1)));
    return self;
  case OO_Plus:
  case OO_Minus:
    return argument ? b_.offset(pointer, value(argument)) : pointer;
  case OO_Subscript:
    return b_.deref(b_.offset(pointer, value(argument)));
  default:
    if (argument)
      return b_.mix(pointer, value(argument));
    return call.call.isGLValue() ? b_.deref(pointer) : pointer;
  }
}

void FunctionLowering::noteSharing(QualType type, std::uint16_t flags) {
  const CXXRecordDecl *record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition())
    return;
  if (libraryName(record) != "shared_ptr") {
    if (!isInStd(*record))
      for (const FieldDecl *member : record->fields())
        noteSharing(member->getType(), flags);
    return;
  }
  const CXXRecordDecl *owned = firstTypeArgument(record)->getAsCXXRecordDecl();
  if (owned && owned->hasDefinition() && !isInStd(*owned) && owned->getDestructor() &&
      !owned->hasTrivialDestructor())
    b_.emit(Instruction::Kind::Share, none, functionValue(*owned->getDestructor())).flags |= flags;
}

void FunctionLowering::constructForwarded(ExprId target, const LibraryCall &call, QualType type) {
  const CXXRecordDecl *record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  const bool isThread = isOneOf(libraryName(record), {"thread", "jthread"});
  const CXXConstructorDecl *constructor = record && (!isInStd(*record) || isThread)
                                              ? ConstructorSearch(*record).in(&call.callee)
                                              : nullptr;
  if (isThread && constructor)
    return emitCall(none, functionValue(*constructor), b_.address(target),
                    lowerArguments(call.arguments));
  if (!constructor || !constructor->isUserProvided()) {
    if (call.arguments.size() == 1 &&
        (!record || isPointerLike(libraryName(record)) ||
         context_.hasSameUnqualifiedType(type, call.arguments[0]->getType())))
      return store(target, lower(call.arguments[0]), call.arguments[0]->getType());
    if (constructor && call.arguments.empty() && !constructor->isTrivial())
      return emitCall(none, functionValue(*constructor), b_.address(target), {});
    return b_.fill(target, digest(call.arguments));
  }
  // The library takes everything by reference, whatever the constructor wants.
  const Arguments given = call.arguments.drop_front(call.name == "allocate_shared");
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < given.size() && i < constructor->getNumParams(); ++i) {
    const QualType wanted = constructor->getParamDecl(i)->getType();
    const bool decays = given[i]->getType()->isArrayType();
    arguments.push_back({decays ? b_.address(b_.item(place(given[i])))
                         : wanted->isReferenceType() || isObject(wanted) ? operand(given[i])
                                                                         : value(given[i])});
  }
  moveTo(call.call.getExprLoc());
  emitCall(none, functionValue(*constructor), b_.address(target), arguments);
}

void FunctionLowering::storeInContainer(const LibraryCall &call, ExprId container) {
  const CXXRecordDecl *owner = cast<CXXMethodDecl>(call.callee).getParent();
  const QualType element = firstTypeArgument(owner);
  ExprId growth = b_.constant(1);
  if (isKeyed(libraryName(owner)) || libraryName(owner) == "basic_string" ||
      call.name == "insert") {
    growth = digest(call.arguments);
    b_.fill(b_.item(container), growth);
  } else {
    constructForwarded(b_.item(container), call, element);
  }
  if (llvm::any_of(call.arguments, [](const clang::Expr *given) { return given->isLValue(); }))
    noteSharing(element, Instruction::Collected);
  b_.assign(b_.size(container), b_.binary(Operator::Add, b_.load(b_.size(container)), growth));
}

ExprId FunctionLowering::lowerContainerMethod(const LibraryCall &call) {
  const llvm::StringRef name = call.name;
  const CXXRecordDecl *owner = cast<CXXMethodDecl>(call.callee).getParent();
  const ExprId self = objectPlace(call.object);
  const ExprId size = b_.size(self);
  const ExprId first = b_.address(b_.item(self));
  if (isOneOf(name, {"size", "length", "capacity", "has_value"}) ||
      (isa<CXXConversionDecl>(call.callee) && call.call.getType()->isBooleanType()))
    return b_.load(size);
  if (name == "empty")
    return b_.binary(Operator::Not, b_.load(size), b_.constant(0));
  if (isOneOf(name, {"begin", "cbegin", "rbegin", "data", "c_str"}) || call.op == OO_Arrow)
    return first;
  if (isOneOf(name, {"end", "cend", "rend"}))
    return b_.offset(first, b_.load(size));
  if (isOneOf(name, {"front", "back", "top", "value"}) || call.op == OO_Star)
    return b_.item(self);
  if (call.op == OO_Subscript || name == "at") {
    const ExprId index = digest(call.arguments);
    if (call.op == OO_Subscript && isKeyed(libraryName(owner)))
      b_.assign(size, b_.mix(b_.load(size), index));
    return b_.deref(b_.offset(first, index));
  }
  if (call.op == OO_Equal) {
    const clang::Expr *source = call.arguments.front();
    if (isContainer(libraryName(source->getType()))) {
      b_.copy(self, place(source));
    } else if (libraryName(owner) == "optional") {
      const ExprId held = lower(source);
      b_.fill(self, b_.opaque());
      store(b_.item(self), held, source->getType());
    } else {
      b_.fill(self, digest(call.arguments));
    }
    return self;
  }
  if (name == "resize" || (name == "assign" && call.arguments[0]->getType()->isIntegerType())) {
    const ExprId count = b_.hold(value(call.arguments[0]));
    if (name == "assign")
      b_.fill(self, digest(call.arguments.drop_front()));
    else if (call.arguments.size() > 1)
      b_.fill(b_.item(self), digest(call.arguments.drop_front()));
    b_.assign(size, count);
  } else if (name == "assign") {
    b_.fill(self, digest(call.arguments));
  } else if (name == "clear" || name == "reset") {
    b_.fill(self, b_.constant(0));
  } else if (name.starts_with("push") || name.starts_with("emplace") || call.op == OO_PlusEqual ||
             isOneOf(name, {"insert", "append", "try_emplace"})) {
    storeInContainer(call, self);
    return name.starts_with("emplace_") ? b_.item(self) : self;
  } else if (name.starts_with("pop") || name == "erase") {
    b_.assign(size, b_.mix(b_.load(size), digest(call.arguments)));
  } else if (name == "swap") {
    const ExprId other = place(call.arguments[0]);
    const ExprId held = b_.temporary();
    b_.copy(held, other);
    b_.copy(other, self);
    b_.copy(self, held);
  } else if (name == "reserve" || name == "shrink_to_fit") {
    digest(call.arguments);
  } else {
    // A search: in a map it reads the keys, for which the size stands, and not the values.
    const bool isMap = libraryName(owner).ends_with("map");
    const ExprId found = b_.mix(isMap ? b_.load(size) : b_.contents(self), digest(call.arguments));
    return isPointerLike(libraryName(call.call.getType())) ? b_.offset(first, found) : found;
  }
  return b_.opaque();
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

ExprId FunctionLowering::lowerLibraryConstruct(const CXXConstructExpr &expr, ExprId into) {
  const llvm::StringRef name = libraryName(expr.getConstructor()->getParent());
  Arguments arguments(expr.getArgs(), expr.getNumArgs());
  while (!arguments.empty() && isa<CXXDefaultArgExpr>(arguments.back()))
    arguments = arguments.drop_back();
  if ((name == "pair" && arguments.size() == 2) || (name == "tuple" && arguments.size() > 1))
    return lowerTuple(context_.getBaseElementType(expr.getType()), arguments, into);
  if (!isPointerLike(name) && !isContainer(name))
    return none;
  const QualType type = arguments.empty() ? QualType() : arguments[0]->getType();
  if (arguments.empty() || libraryName(type) == "nullopt_t") {
    b_.fill(into, b_.constant(0));
  } else if (name == "reference_wrapper") {
    b_.fill(into, operand(arguments[0]));
  } else if (isPointerLike(name) && !isObject(type)) {
    b_.fill(into, value(arguments[0]));
  } else if (name == "optional") {
    const ExprId held = lower(arguments[0]);
    b_.fill(into, b_.opaque());
    store(b_.item(into), held, type);
  } else if (isPointerLike(name) || isContainer(libraryName(type))) {
    b_.copy(into, place(arguments[0]));
  } else if (type->isIntegerType()) {
    const ExprId count = b_.hold(value(arguments[0]));
    b_.fill(into, b_.opaque());
    if (arguments.size() > 1)
      store(b_.item(into), lower(arguments[1]), arguments[1]->getType());
    b_.assign(b_.size(into), count);
  } else {
    b_.fill(into, digest(arguments));
  }
  return into;
}

void FunctionLowering::destroyLibraryObject(ExprId object, const CXXRecordDecl &record) {
  const QualType element = firstTypeArgument(&record);
  const CXXRecordDecl *held = element.isNull() ? nullptr : element->getAsCXXRecordDecl();
  if (!held || (isInStd(*held) && libraryName(held) != "unique_ptr"))
    return;
  if (libraryName(&record) == "unique_ptr")
    destroyPointee(b_.load(object), element);
  else if (isContainer(libraryName(&record)))
    destroyPointee(b_.offset(b_.address(b_.item(object)), b_.load(b_.size(object))), element);
}

} // namespace mpilint
