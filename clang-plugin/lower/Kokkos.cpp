// Lowers Kokkos by what it means: its own code ends in the launch of a kernel, which tells nothing.
// A view is a container whose size is its first extent.
#include "clang-plugin/lower/FunctionLowering.h"
#include "clang-plugin/lower/LibraryTypes.h"

using namespace clang;

namespace mpilint {
namespace {

/// Empty for what is declared anywhere else.
llvm::StringRef nameInKokkos(const NamedDecl *decl) {
  const auto *space = decl ? dyn_cast<NamespaceDecl>(decl->getDeclContext()) : nullptr;
  return space && space->getName() == "Kokkos" && decl->getIdentifier() ? decl->getName() : "";
}

bool isKokkosView(QualType type) {
  return isOneOf(
      nameInKokkos((type->isPointerType() ? type->getPointeeType() : type)->getAsCXXRecordDecl()),
      {"View", "DynRankView"});
}

/// A lambda's or a functor's only `operator()`, if it is no template.
const CXXMethodDecl *soleCallOperator(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition())
    return nullptr;
  const auto found =
      record->lookup(record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call));
  return found.isSingleResult() ? dyn_cast<CXXMethodDecl>(found.front()) : nullptr;
}

} // namespace

ExprId FunctionLowering::lowerKokkosConstruct(const CXXConstructExpr &expr, ExprId into) {
  if (!isKokkosView(expr.getType()))
    return none;
  const Arguments arguments(expr.getArgs(), expr.getNumArgs());
  if (arguments.size() == 1 && isKokkosView(arguments[0]->getType())) {
    b_.copy(into, place(arguments[0]));
    return into;
  }
  // A label or the memory comes first.
  const bool isSized = arguments.size() > 1 && !isKokkosView(arguments[0]->getType()) &&
                       arguments[1]->getType()->isIntegerType();
  const ExprId size = isSized ? b_.hold(value(arguments[1])) : b_.opaque();
  for (const auto [index, argument] : llvm::enumerate(arguments))
    if (!isSized || index != 1)
      discard(argument);
  b_.fill(into, b_.opaque());
  b_.assign(b_.size(into), size);
  return into;
}

ExprId FunctionLowering::lowerKokkosCall(const LibraryCall &call, ExprId into) {
  Arguments arguments = call.arguments;
  while (!arguments.empty() && isa<CXXDefaultArgExpr>(arguments.back()))
    arguments = arguments.drop_back();
  if (call.object && isKokkosView(call.object->IgnoreImpCasts()->getType()))
    return lowerViewMethod(call);
  const llvm::StringRef name = nameInKokkos(&call.callee);
  if (name == "parallel_reduce")
    return lowerKokkosReduce(call);
  if (name.starts_with("create_mirror") && !arguments.empty() && call.call.isPRValue()) {
    const auto *view = llvm::find_if(
        arguments, [](const clang::Expr *argument) { return isKokkosView(argument->getType()); });
    if (view == arguments.end())
      return none;
    const ExprId mirror = orTemporary(into);
    b_.copy(mirror, place(*view));
    return mirror;
  }
  if (name == "deep_copy" && arguments.size() >= 2) {
    const clang::Expr *to = arguments[arguments.size() - 2];
    const clang::Expr *from = arguments.back();
    if (!isKokkosView(to->getType()) && !to->getType()->isArithmeticType())
      return none;
    const ExprId copied =
        isKokkosView(from->getType()) ? b_.contents(b_.item(place(from))) : digest(from);
    b_.fill(isKokkosView(to->getType()) ? b_.item(place(to)) : place(to), copied);
    return b_.opaque();
  }
  return none;
}

ExprId FunctionLowering::lowerViewMethod(const LibraryCall &call) {
  const bool isExtent = isOneOf(call.name, {"extent", "extent_int"});
  if (!isExtent && !isOneOf(call.name, {"size", "span", "data"}) && call.op != OO_Call &&
      call.op != OO_Subscript)
    return none;
  const ExprId self = objectPlace(call.object->IgnoreImpCasts());
  const ExprId first = b_.address(b_.item(self));
  if (call.name == "data")
    return first;
  if (call.op != OO_None)
    return b_.deref(b_.offset(first, digest(call.arguments)));
  // The other extents count components, which ranks share.
  if (const ExprId dimension =
          isExtent ? constantOrOpaque(*call.arguments.front()->IgnoreImplicit()) : b_.constant(0);
      !b_.isConstant(dimension) || b_.at(dimension).constant() != 0)
    return b_.opaque();
  return b_.load(b_.size(self));
}

/// `parallel_reduce([label,] range, body, results...)` is a loop that calls `body`.
ExprId FunctionLowering::lowerKokkosReduce(const LibraryCall &call) {
  const auto *body = llvm::find_if(call.arguments, [](const clang::Expr *argument) {
    return !isKokkosView(argument->getType()) && soleCallOperator(argument->getType());
  });
  if (body == call.arguments.begin() || body == call.arguments.end())
    return none;
  const CXXMethodDecl &method = *soleCallOperator((*body)->getType());
  llvm::SmallVector<const clang::Expr *> results;
  for (const clang::Expr *result : Arguments(body + 1, call.arguments.end())) {
    // A reducer, such as `Kokkos::Max<double>(largest)`, is made from where the result goes.
    if (const auto *reducer =
            dyn_cast<CXXConstructExpr>(result->IgnoreImplicit()->IgnoreCasts()->IgnoreImplicit());
        reducer && reducer->getNumArgs() == 1)
      result = reducer->getArg(0);
    if (!isa<CXXDefaultArgExpr>(result))
      results.push_back(result);
  }
  if (results.size() >= method.getNumParams() ||
      llvm::any_of(results, [](const clang::Expr *result) {
        return !result->isLValue() || isKokkosView(result->getType());
      }))
    return none;

  // A policy is made from its bounds.
  const clang::Expr *range = body[-1]->IgnoreImplicit();
  const auto *policy = dyn_cast<CXXConstructExpr>(range->IgnoreCasts()->IgnoreImplicit());
  ExprId extent = b_.opaque();
  for (const clang::Expr *bound :
       policy ? Arguments(policy->getArgs(), policy->getNumArgs()) : Arguments(range))
    if (bound->getType()->isIntegerType())
      extent = b_.mix(extent, value(bound));
  extent = b_.hold(extent);
  const ExprId closure = place(*body);
  std::vector<Argument> passed;
  for (const ParmVarDecl *index : method.parameters().drop_back(results.size())) {
    const ExprId held = b_.temporary();
    b_.fill(held, b_.opaque());
    passed.push_back({index->getType()->isScalarType() ? b_.load(held) : b_.address(held)});
  }
  for (const clang::Expr *result : results) {
    const ExprId target = place(result);
    b_.fill(target, b_.opaque());
    passed.push_back({b_.address(target), Argument::Points | Argument::Writes});
  }
  const Label top = b_.newLabel();
  const Label inside = b_.newLabel();
  const Label end = b_.newLabel();
  moveTo(call.call.getExprLoc());
  b_.bind(top);
  b_.branch(extent, inside, end, Instruction::Loop);
  b_.bind(inside);
  emitCall(none, functionValue(method), b_.address(closure), passed);
  b_.jump(top);
  b_.bind(end);
  return b_.opaque();
}

} // namespace mpilint
