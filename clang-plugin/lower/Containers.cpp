// Lowers the classes of the standard library by what they mean, never by their bodies. A container
// is a size and an element; a smart pointer, an iterator or a std::function is a scalar.
#include "clang-plugin/lower/FunctionLowering.h"
#include "clang-plugin/lower/LibraryTypes.h"

#include <llvm/ADT/SmallPtrSet.h>

using namespace clang;

namespace mpilint {
namespace {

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

} // namespace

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
    const bool hasKeys = isKeyed(libraryName(owner));
    const ExprId index = hasKeys ? digest(call.arguments) : value(call.arguments.front());
    if (call.op == OO_Subscript && hasKeys)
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
