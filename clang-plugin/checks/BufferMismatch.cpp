// buffer-mismatch: a collective's buffer whose type or known size contradicts its other arguments.
#include "clang-plugin/checks/CallSite.h"
#include "clang-plugin/checks/SourceChecks.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>

namespace mpilint {

using namespace clang;

namespace {

/// The C type of a predefined datatype; null for any other.
QualType typeOfDatatype(StringRef name, const ASTContext &c) {
  const auto sized = [&](unsigned bits) { return c.getIntTypeForBitwidth(bits, true); };
  name.consume_front("MPI_");
  if (name == "UNSIGNED")
    return c.IntTy;
  // Signedness changes no byte, so it is no mismatch.
  if (!name.consume_front("UNSIGNED_") && !name.consume_front("SIGNED_"))
    name.consume_front("U");
  return llvm::StringSwitch<QualType>(name)
      .Case("BYTE", c.CharTy)
      .Case("CHAR", c.CharTy)
      .Case("C_BOOL", c.BoolTy)
      .Case("CXX_BOOL", c.BoolTy)
      .Case("SHORT", c.ShortTy)
      .Case("INT", c.IntTy)
      .Case("LONG", c.LongTy)
      .Case("LONG_LONG", c.LongLongTy)
      .Case("LONG_LONG_INT", c.LongLongTy)
      .Case("INT8_T", sized(8))
      .Case("INT16_T", sized(16))
      .Case("INT32_T", sized(32))
      .Case("INT64_T", sized(64))
      .Case("FLOAT", c.FloatTy)
      .Case("DOUBLE", c.DoubleTy)
      .Case("LONG_DOUBLE", c.LongDoubleTy)
      .Default({});
}

/// The pointer before it lost its type on the way to `void *`.
const clang::Expr *typedPointer(const clang::Expr *expr) {
  while (true) {
    expr = expr->IgnoreParens();
    const auto *cast = dyn_cast<CastExpr>(expr);
    if (!cast || !cast->getType()->isVoidPointerType() || cast->getCastKind() == CK_LValueToRValue)
      return expr;
    expr = cast->getSubExpr();
  }
}

const clang::Expr *addressed(const clang::Expr *pointer) {
  const auto *address = dyn_cast<UnaryOperator>(pointer->IgnoreParenCasts());
  return address && address->getOpcode() == UO_AddrOf ? address->getSubExpr()->IgnoreParens()
                                                      : nullptr;
}

/// Whether the type owns its elements elsewhere, so that its address is never theirs.
bool holdsItsDataElsewhere(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record && record->isInStdNamespace() && record->getIdentifier() &&
         (record->getName() == "vector" || record->getName() == "basic_string");
}

/// Whether some call of `target` in this scope stands under a condition.
bool hasConditionalCall(const Decl &scope, const FunctionDecl &target) {
  if (scope.getASTContext().getSourceManager().isInSystemHeader(scope.getLocation()))
    return false;
  const auto *caller = dyn_cast<FunctionDecl>(&scope);
  if (!caller) {
    const auto *members = dyn_cast<DeclContext>(&scope);
    return members && llvm::any_of(members->decls(), [&](const Decl *member) {
             return hasConditionalCall(*member, target);
           });
  }
  bool found = false;
  if (caller->doesThisDeclarationHaveABody())
    forEachStatement(caller->getBody(), [&](const Stmt &statement) {
      const auto *call = dyn_cast<CallExpr>(&statement);
      if (call && declaresSameEntity(call->getCalleeDecl(), &target))
        found = found || FunctionBody(*caller).isConditional(statement);
    });
  return found;
}

/// A buffer with the count and datatype that describe it.
struct Side {
  Role role;
  const clang::Expr *buffer = nullptr;
  const clang::Expr *countExpr = nullptr;
  std::optional<std::int64_t> count;
  std::string datatype;
  QualType type;
  bool rootOnly = false;
  bool inPlace = false;
  bool null = false;
};

class BufferCheck {
public:
  explicit BufferCheck(const CallSite &call) : call_(call), context_(call.context()) {}

  std::optional<Finding> run() const {
    if (call_.info.has(Role::Buffer))
      return checkSide(side(Role::Buffer, Role::Count, Role::Type));
    const Side send = side(Role::SendBuffer, Role::SendCount, Role::SendType);
    const Side receive = side(Role::RecvBuffer, Role::RecvCount, Role::RecvType);
    if (auto finding = checkSide(send))
      return finding;
    if (auto finding = checkSide(receive))
      return finding;
    if (!send.buffer || !receive.buffer)
      return std::nullopt;
    if (auto finding = checkInPlace(send, receive))
      return finding;
    return checkAmounts(send, receive);
  }

private:
  Side side(Role buffer, Role count, Role type) const {
    const Family family = call_.info.family;
    Side side;
    side.role = buffer;
    side.buffer = call_.argument(buffer);
    if (!side.buffer)
      return side;
    side.countExpr = call_.argument(call_.info.has(count) ? count : Role::Count);
    side.count = call_.body.constant(side.countExpr);
    side.datatype = call_.handle(call_.info.has(type) ? type : Role::Type);
    side.type = typeOfDatatype(side.datatype, context_);
    side.rootOnly = buffer == Role::SendBuffer
                        ? family == Family::Scatter
                        : family == Family::Gather || family == Family::Reduce;
    // MPI_IN_PLACE is a small integer made a pointer, in every MPI.
    clang::Expr::EvalResult value;
    if (call_.body.resolve(side.buffer)->EvaluateAsRValue(value, context_) &&
        value.Val.isLValue() && !value.Val.getLValueBase()) {
      side.null = value.Val.getLValueOffset().isZero();
      side.inPlace = !side.null;
    }
    return side;
  }

  Finding report(const Side &side, const std::string &fault, std::string hint) const {
    return call_.finding(Check::BufferMismatch, call_.expr,
                         fmt::format("{} of '{}' {}", roleText(side.role), call_.info.name, fault),
                         std::move(hint));
  }

  std::int64_t sizeOf(QualType type) const {
    return context_.getTypeSizeInChars(type).getQuantity();
  }
  std::string spell(QualType type) const {
    return type.getUnqualifiedType().getAsString(context_.getPrintingPolicy());
  }
  bool sameRepresentation(QualType a, QualType b) const {
    return a->isRealFloatingType() == b->isRealFloatingType() && sizeOf(a) == sizeOf(b);
  }
  bool isOnWorld() const { return call_.handle(Role::Comm) == "MPI_COMM_WORLD"; }

  /// The bytes from the pointer to the end of its variable. A scalar field gives none, since a call
  /// may span it and the fields after it.
  std::optional<std::int64_t> knownSize(const clang::Expr *pointer) const {
    pointer = call_.body.resolve(pointer);
    const clang::Expr *object = addressed(pointer);
    std::int64_t skipped = 0;
    if (const auto *element = dyn_cast_or_null<ArraySubscriptExpr>(object)) {
      if (element->getType()->isIncompleteType() || !element->getType()->isConstantSizeType())
        return std::nullopt;
      skipped = std::clamp<std::int64_t>(call_.body.constant(element->getIdx()).value_or(0), 0,
                                         INT32_MAX) *
                sizeOf(element->getType());
      pointer = element->getBase();
      object = nullptr;
    }
    const auto *variable = dyn_cast_or_null<VarDecl>(namedBy(object ? object : pointer));
    if (!variable)
      return std::nullopt;
    const QualType type = variable->getType();
    if (type->isReferenceType() || type->isIncompleteType() || !type->isConstantSizeType() ||
        (!object && !type->isArrayType()))
      return std::nullopt;
    return sizeOf(type) - skipped;
  }

  std::optional<Finding> checkSide(const Side &side) const {
    // Ranks other than the root may pass anything, and a branch may hold just those.
    if (!side.buffer || side.inPlace || side.count == 0 ||
        (side.rootOnly && (side.null || call_.body.isConditional(call_.expr))))
      return std::nullopt;
    // MPI refuses a negative count, so a caller that reads the error code may be provoking that.
    if (side.count && *side.count < 0 &&
        !isa<clang::Expr, DeclStmt>(call_.body.parentOf(&call_.expr)))
      return report(side, fmt::format("has the count {}", *side.count),
                    "Pass a count of 0 or more.");
    if (side.type.isNull())
      return std::nullopt;
    if (side.null && side.count && isOnWorld())
      return report(side, fmt::format("is null, but its count is {}", *side.count),
                    "Pass a buffer, or MPI_IN_PLACE where the call allows it.");
    if (auto finding = checkType(side))
      return finding;
    const auto size = knownSize(side.buffer);
    if (size && side.count && *side.count > *size / sizeOf(side.type))
      return report(
          side,
          fmt::format("holds {} bytes, too few for {} of '{}'", *size, *side.count, side.datatype),
          "Give the count in elements of the datatype, or enlarge the buffer.");
    return std::nullopt;
  }

  std::optional<Finding> checkType(const Side &side) const {
    const QualType pointee = typedPointer(side.buffer)->getType()->getPointeeType();
    if (pointee.isNull() || pointee->isIncompleteType())
      return std::nullopt;
    const QualType element = context_.getBaseElementType(pointee);
    // An address may be sent as bytes or as an integer of its size.
    const bool sendsAddress = element->isPointerType() && side.type->isIntegerType() &&
                              (side.type->isCharType() || sizeOf(side.type) == sizeOf(element));
    if (holdsItsDataElsewhere(element) || (element->isPointerType() && !sendsAddress))
      return report(side, fmt::format("is the address of a '{}', not of its data", spell(element)),
                    "Pass a pointer to the first element.");
    // Bytes may stand for anything, on either side.
    if (!element->isRealType() || element->isCharType() || element->isStdByteType() ||
        side.type->isCharType() || sameRepresentation(element, side.type))
      return std::nullopt;
    return report(
        side, fmt::format("holds '{}', but its datatype is '{}'", spell(element), side.datatype),
        "Pass the datatype that matches the buffer.");
  }

  std::optional<Finding> checkInPlace(const Side &send, const Side &receive) const {
    const Side &everyones = send.rootOnly ? receive : send;
    const bool rooted = send.rootOnly || receive.rootOnly;
    if (rooted && call_.body.isConditional(call_.expr))
      return std::nullopt;
    if (rooted && everyones.inPlace && call_.handle(Role::Comm) != "MPI_COMM_SELF" &&
        !hasConditionalCall(*context_.getTranslationUnitDecl(), call_.body.function()))
      return report(everyones, "is 'MPI_IN_PLACE' on every rank, but only the root may pass that",
                    "Pass MPI_IN_PLACE on the root, and the buffer itself on the other ranks.");
    if (call_.info.isReduction() && !send.null && !send.inPlace && send.count != 0 &&
        isSameExpression(send.buffer, receive.buffer, context_))
      return report(send, "is also its receive buffer", "Pass MPI_IN_PLACE as the send buffer.");
    return std::nullopt;
  }

  /// A rank's own block goes from its send side to its receive side, so the two must match.
  std::optional<Finding> checkAmounts(const Side &send, const Side &receive) const {
    const Side &roots = send.rootOnly ? send : receive;
    const Side &other = send.rootOnly ? receive : send;
    if (!call_.info.has(Role::SendCount) || !call_.info.has(Role::RecvCount) ||
        call_.info.family == Family::Neighbor || !isOnWorld() || send.inPlace || receive.inPlace ||
        send.type.isNull() || receive.type.isNull() || !other.count)
      return std::nullopt;
    if (roots.rootOnly && (roots.null || roots.count == 0 || call_.body.isConditional(call_.expr)))
      return std::nullopt;
    const std::string hint = "Each count is the amount for one rank, not for all of them.";
    if (call_.body.isCommunicatorSize(roots.countExpr) && send.datatype == receive.datatype)
      return report(roots,
                    fmt::format("has the number of ranks for its count, but each block holds {}",
                                *other.count),
                    hint);
    if (!roots.count || *send.count > INT32_MAX || *receive.count > INT32_MAX)
      return std::nullopt;
    const bool untyped = send.datatype == "MPI_BYTE" || receive.datatype == "MPI_BYTE";
    if (*send.count * sizeOf(send.type) == *receive.count * sizeOf(receive.type) &&
        (untyped || *send.count == 0 || sameRepresentation(send.type, receive.type)))
      return std::nullopt;
    return report(receive,
                  fmt::format("takes blocks of {} '{}', but the blocks sent hold {} '{}'",
                              *receive.count, receive.datatype, *send.count, send.datatype),
                  hint);
  }

  const CallSite &call_;
  const ASTContext &context_;
};

} // namespace

void checkBufferMismatch(const CallSite &call, std::vector<Finding> &findings) {
  if (!call.info.movesData() && call.info.family != Family::FileAccess)
    return;
  if (auto finding = BufferCheck(call).run(); finding && !call.body.dependsOnTypes(call.expr))
    findings.push_back(std::move(*finding));
}

} // namespace mpilint
