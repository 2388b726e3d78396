// Lowers one function straight from the AST. Clang's own CFG would cost a second walk, and lacks
// the edges to `catch`, default arguments and the bodies of OpenMP regions.
#pragma once

#include "clang-plugin/lower/Builder.h"
#include "clang-plugin/lower/Symbols.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace mpilint {

class FunctionLowering {
public:
  FunctionLowering(clang::ASTContext &context, Symbols &symbols, Unit &unit);

  Function lowerFunction(const clang::FunctionDecl &decl);
  Function lowerInitializers(llvm::ArrayRef<const clang::VarDecl *> globals);

private:
  using Arguments = llvm::ArrayRef<const clang::Expr *>;

  struct Cleanup {
    ExprId place;
    clang::QualType type;
  };
  struct Exit {
    Label label = none;
    std::size_t cleanups = 0;
  };
  /// A call of a library that is lowered by its meaning, taken apart.
  struct LibraryCall {
    const clang::CallExpr &call;
    const clang::FunctionDecl &callee;
    llvm::StringRef name;
    clang::OverloadedOperatorKind op;
    /// Null for a free function.
    const clang::Expr *object;
    Arguments arguments;
  };

  // Statements.cpp
  void moveTo(clang::SourceLocation location);
  void statement(const clang::Stmt *stmt);
  void scoped(const clang::Stmt *stmt);
  void leaveScopes(std::size_t depth, clang::SourceLocation location);
  void closeScope(std::size_t depth, clang::SourceLocation location);
  void declare(const clang::VarDecl &variable);
  void lowerIf(const clang::IfStmt &stmt);
  void lowerLoop(const clang::Stmt *conditionVariable, const clang::Expr *condition,
                 const clang::Stmt *element, const clang::Stmt *body, const clang::Expr *step);
  void lowerDo(const clang::DoStmt &stmt);
  void lowerSwitch(const clang::SwitchStmt &stmt);
  void lowerTry(const clang::CXXTryStmt &stmt);
  void lowerReturn(const clang::ReturnStmt &stmt);
  void lowerDirective(const clang::Stmt &stmt);
  void lowerMemberInitializers(const clang::CXXConstructorDecl &constructor);
  void scheduleMemberDestructors(const clang::CXXRecordDecl &record);
  Label labelOf(const void *target);

  // Expressions.cpp
  /// A place or a value, whichever the expression gives. An object may be built at `into`.
  ExprId lower(const clang::Expr *expr, ExprId into = none);
  ExprId value(const clang::Expr *expr);
  ExprId place(const clang::Expr *expr);
  ExprId asValue(ExprId lowered) { return b_.at(lowered).isPlace() ? b_.load(lowered) : lowered; }
  /// What a parameter or a variable of the expression's kind receives: a scalar or an address.
  ExprId operand(const clang::Expr *expr);
  void initialize(ExprId target, const clang::Expr *expr);
  void store(ExprId target, ExprId lowered, clang::QualType type);
  void discard(const clang::Expr *expr);
  ExprId variable(const clang::ValueDecl &decl);
  ExprId thisPointer();
  ExprId lowerReference(const clang::DeclRefExpr &expr);
  ExprId lowerMember(const clang::MemberExpr &expr);
  ExprId lowerCast(const clang::CastExpr &expr, ExprId into);
  ExprId constantOrOpaque(const clang::Expr &expr);
  ExprId lowerList(clang::QualType type, Arguments elements, const clang::FieldDecl *unionField,
                   ExprId into);
  ExprId lowerLambda(const clang::LambdaExpr &expr, ExprId into);
  ExprId lowerTemporary(const clang::MaterializeTemporaryExpr &expr);
  ExprId lowerBlock(const clang::StmtExpr &expr);
  ExprId orTemporary(ExprId into) { return into == none ? b_.temporary() : into; }
  static bool isObject(clang::QualType type) { return type->isRecordType() || type->isArrayType(); }

  // Operators.cpp
  void branchOn(const clang::Expr *condition, Label ifTrue, Label ifFalse, std::uint16_t flags = 0);
  ExprId stepped(const clang::UnaryOperator &expr, ExprId old);
  ExprId lowerUnary(const clang::UnaryOperator &expr);
  ExprId lowerBinary(const clang::BinaryOperator &expr, ExprId into);
  ExprId lowerConditional(const clang::AbstractConditionalOperator &expr, ExprId into);

  // Calls.cpp
  ExprId lowerCall(const clang::CallExpr &call, ExprId into);
  ExprId lowerConstruct(const clang::CXXConstructExpr &expr, ExprId into);
  ExprId lowerInheritedConstruct(const clang::CXXInheritedCtorInitExpr &expr, ExprId into);
  static bool isBranchHint(const clang::CallExpr &call);
  ExprId lowerNew(const clang::CXXNewExpr &expr);
  ExprId objectPlace(const clang::Expr *object);
  std::vector<Argument> lowerArguments(Arguments arguments);
  ExprId emitCall(const clang::Expr &call, ExprId callee, ExprId object,
                  const std::vector<Argument> &arguments, ExprId into, std::uint16_t flags = 0);
  void emitCall(ExprId result, ExprId callee, ExprId object, const std::vector<Argument> &arguments,
                std::uint16_t flags = 0);
  ExprId functionValue(const clang::FunctionDecl &decl) {
    return b_.symbol(Expr::Kind::Function, symbols_.function(decl));
  }
  void destroy(ExprId object, clang::QualType type, bool dynamic = false);
  void destroyPointee(ExprId pointer, clang::QualType type);

  // Library.cpp: `none` leaves the call to the analysis, which takes outputs to follow from inputs.
  ExprId lowerLibraryCall(const LibraryCall &call, ExprId into);
  ExprId lowerLibraryFunction(const LibraryCall &call);
  ExprId lowerAlgorithm(const LibraryCall &call);
  ExprId tupleElement(const LibraryCall &call);
  ExprId tuplePart(ExprId whole, const clang::CXXRecordDecl *record, unsigned index);
  ExprId lowerTuple(clang::QualType type, Arguments arguments, ExprId into);
  ExprId digest(Arguments arguments);

  // Containers.cpp
  ExprId lowerPointerMethod(const LibraryCall &call);
  ExprId lowerContainerMethod(const LibraryCall &call);
  ExprId lowerLibraryConstruct(const clang::CXXConstructExpr &expr, ExprId into);
  void constructForwarded(ExprId target, const LibraryCall &call, clang::QualType type);
  void storeInContainer(const LibraryCall &call, ExprId container);
  void noteSharing(clang::QualType type, std::uint16_t flags);
  void destroyLibraryObject(ExprId object, const clang::CXXRecordDecl &record);

  // Kokkos.cpp: `none` for all that is no part of Kokkos, or is lowered as any other code.
  ExprId lowerKokkosConstruct(const clang::CXXConstructExpr &expr, ExprId into);
  ExprId lowerKokkosCall(const LibraryCall &call, ExprId into);
  ExprId lowerViewMethod(const LibraryCall &call);
  ExprId lowerKokkosReduce(const LibraryCall &call);

  clang::ASTContext &context_;
  Symbols &symbols_;
  Unit &unit_;
  Builder b_;
  llvm::DenseMap<const clang::Decl *, std::uint32_t> locals_;
  llvm::DenseMap<const clang::ValueDecl *, clang::FieldDecl *> captures_;
  clang::FieldDecl *capturedThis_ = nullptr;
  /// The object whose default member initialisers are being lowered, in an aggregate's list.
  ExprId listedObject_ = none;
  llvm::DenseMap<const clang::OpaqueValueExpr *, ExprId> opaqueValues_;
  llvm::DenseMap<const void *, Label> labels_;
  std::vector<Cleanup> cleanups_;
  std::vector<Cleanup> temporaries_;
  Exit break_;
  Exit continue_;
  Label handler_ = none;
  /// Such code is told as part of the call that leaves the argument out.
  bool inDefaultArgument_ = false;
};

} // namespace mpilint
