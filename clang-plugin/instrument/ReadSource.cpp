// Reads the facts that the guard pass needs from the AST.
#include "clang-plugin/instrument/ReadSource.h"

#include "clang-plugin/lower/Symbols.h"
#include "clang-plugin/project/Suppression.h"
#include "clang-plugin/versions/Versions.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>
#include <mpilint/GuardTable.h>

namespace mpilint {
namespace {

using namespace clang;
using Order = GuardTable::Comparison::Order;
using Spot = SourceFacts::Spot;
using Test = SourceFacts::Test;

unsigned ordersOf(BinaryOperatorKind op) {
  const bool orEqual = op == BO_LE || op == BO_GE || op == BO_EQ;
  return (op == BO_LT || op == BO_LE || op == BO_NE ? Order::Less : 0) |
         (op == BO_GT || op == BO_GE || op == BO_NE ? Order::Greater : 0) |
         (orEqual ? Order::Equal : 0);
}

bool isUniformByAnnotation(const Decl &decl) {
  return llvm::any_of(decl.getMostRecentDecl()->specific_attrs<AnnotateAttr>(), [](auto *attr) {
    return annotatedRole(attr->getAnnotation()) == ModelRole::Uniform;
  });
}

/// MPICH's handles are integers, and differ between ranks.
bool isHandle(QualType type) {
  for (const auto *alias = type->getAs<TypedefType>(); alias;
       alias = alias->desugar()->getAs<TypedefType>())
    if (const StringRef name = alias->getDecl()->getName(); name.starts_with("MPI_"))
      return !llvm::is_contained({"MPI_Offset", "MPI_Count", "MPI_Aint"}, name);
  return false;
}

/// Whether its values stand for choices, and count nothing.
bool isCode(const clang::Expr &expr, bool testsEquality) {
  const QualType type = expr.getType();
  const auto *name = dyn_cast<DeclRefExpr>(&expr);
  const auto *call = dyn_cast<CallExpr>(&expr);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return isHandle(type) || type->isCharType() || (type->isEnumeralType() && testsEquality) ||
         (name && isa<EnumConstantDecl>(name->getDecl()) && testsEquality) ||
         (callee && callee->getIdentifier() &&
          (callee->getName().ends_with("cmp") || callee->getName() == "compare"));
}

class SourceReader {
public:
  SourceReader(ASTContext &context, const Project &project, SourceFacts &facts)
      : context_(context), sources_(context.getSourceManager()), project_(project), facts_(facts),
        symbols_(context) {}

  void visitScope(const DeclContext &scope) {
    for (const Decl *decl : scope.decls())
      if (decl->getLocation().isValid() && !sources_.isInSystemHeader(decl->getLocation()))
        visitDecl(*decl);
  }

private:
  void visitDecl(const Decl &decl) {
    if (!visited_.insert(&decl).second)
      return;
    if (const auto *function = dyn_cast<FunctionDecl>(&decl)) {
      if (function->doesThisDeclarationHaveABody() && !function->isTemplated())
        visit(function->getBody());
    } else if (const auto *pattern = dyn_cast<FunctionTemplateDecl>(&decl)) {
      for (const FunctionDecl *instance : pattern->specializations())
        visitDecl(*instance);
    } else if (const auto *classPattern = dyn_cast<ClassTemplateDecl>(&decl)) {
      for (const ClassTemplateSpecializationDecl *instance : classPattern->specializations())
        visitDecl(*instance);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl) && !decl.isTemplated()) {
      visitScope(*cast<DeclContext>(&decl));
    }
  }

  void visit(const Stmt *body) {
    // Not by recursion: generated code has very deep expressions.
    for (SmallVector<const Stmt *> pending{body}; !pending.empty();) {
      const Stmt *stmt = pending.pop_back_val();
      if (!stmt)
        continue;
      note(*stmt);
      const std::size_t first = pending.size();
      llvm::append_range(pending, stmt->children());
      std::reverse(pending.begin() + first, pending.end());
    }
  }

  void note(const Stmt &stmt) {
    if (const auto *binary = dyn_cast<BinaryOperator>(&stmt)) {
      if (binary->isRelationalOp() || binary->isEqualityOp())
        noteComparison(*binary, binary->getOpcode(), *binary->getLHS(), *binary->getRHS());
      if (binary->isLogicalOp())
        for (const clang::Expr *operand : {binary->getLHS(), binary->getRHS()})
          noteCondition(operand, binary);
    } else if (const auto *unary = dyn_cast<UnaryOperator>(&stmt)) {
      if (unary->getOpcode() == UO_LNot)
        noteCondition(unary->getSubExpr(), unary);
    } else if (const auto *conversion = dyn_cast<CastExpr>(&stmt)) {
      if (conversion->getType()->isBooleanType())
        noteCondition(conversion->getSubExpr(), conversion);
    } else if (const auto *call = dyn_cast<CallExpr>(&stmt)) {
      if (const FunctionDecl *callee = call->getDirectCallee())
        noteCall(*call, *callee);
    } else if (const auto *choice = dyn_cast<IfStmt>(&stmt)) {
      noteCondition(choice->getCond(), choice);
    } else if (const auto *loop = dyn_cast<WhileStmt>(&stmt)) {
      noteCondition(loop->getCond(), loop);
    } else if (const auto *range = dyn_cast<CXXForRangeStmt>(&stmt)) {
      rangeOf_[range->getCond()->IgnoreImplicit()] = range->getRangeInit();
    } else if (const auto *counted = dyn_cast<ForStmt>(&stmt)) {
      if (counted->getCond() && counted->getInc())
        loopTests_.insert(counted->getCond()->IgnoreImplicit());
    } else if (const auto *ternary = dyn_cast<ConditionalOperator>(&stmt)) {
      noteCondition(ternary->getCond(), ternary);
    } else if (const auto *leave = dyn_cast<ReturnStmt>(&stmt)) {
      noteReturn(*leave);
    } else if (const auto *scope = dyn_cast<CompoundStmt>(&stmt)) {
      noteScope(*scope);
    } else if (const auto *lambda = dyn_cast<LambdaExpr>(&stmt)) {
      if (const FunctionTemplateDecl *generic = lambda->getDependentCallOperator())
        visitDecl(*generic);
    }
  }

  Spot lineAt(SourceLocation location) const {
    const PresumedLoc place = sources_.getPresumedLoc(location);
    return place.isValid() ? Spot(place.getFilename(), place.getLine()) : Spot("", 0);
  }

  void noteReturn(const ReturnStmt &leave) {
    if (leave.getRetValue() && leave.getReturnLoc().isMacroID() &&
        sources_.isMacroBodyExpansion(leave.getRetValue()->getBeginLoc()))
      facts_.macroReturns.insert(lineAt(leave.getReturnLoc()));
  }

  void noteScope(const CompoundStmt &scope) {
    if (isa_and_nonnull<ReturnStmt, GotoStmt>(scope.body_back()) &&
        facts_.errorJumps.contains(lineAt(scope.body_back()->getBeginLoc())))
      facts_.errorJumps.insert(lineAt(scope.getRBracLoc()));
  }

  void noteComparison(const clang::Expr &whole, BinaryOperatorKind op, const clang::Expr &lhs,
                      const clang::Expr &rhs) {
    if (whole.isInstantiationDependent())
      return;
    const clang::Expr &left = *lhs.IgnoreParenImpCasts(), &right = *rhs.IgnoreParenImpCasts();
    const bool testsEquality = BinaryOperator::isEqualityOp(op);
    Test test{textOf(left), textOf(right), ordersOf(op)};
    if (clang::Expr::EvalResult result; rhs.EvaluateAsInt(result, context_))
      test.bound = result.Val.getInt().trySExtValue();
    test.isUnsigned = lhs.getType()->isUnsignedIntegerType();
    test.isExempt = isCode(left, testsEquality) || isCode(right, testsEquality) ||
                    (isUniform(left) && isUniform(right));
    const clang::Expr *range = rangeOf_.lookup(&whole);
    const auto names = [&](std::initializer_list<StringRef> words) {
      return llvm::any_of(words, [&](StringRef word) {
        return StringRef(test.left + test.right).contains_insensitive(word);
      });
    };
    if (range || loopTests_.contains(&whole) ||
        (names({"begin", "start", "first"}) && names({"end", "finish", "last"})))
      test.elementBytes = elementBytesOf(lhs.getType(), rhs);
    if (test.elementBytes != 0) {
      test.left = range ? "the number of elements left in " + textOf(*range)
                        : test.right + " - " + test.left;
      test.right = "0";
    }
    add(whole.getExprLoc(), test);
  }

  /// 0 unless these are pointers or iterators into an array.
  unsigned elementBytesOf(QualType type, const clang::Expr &other) const {
    if (const CXXRecordDecl *iterator = type->getAsCXXRecordDecl();
        iterator && !iterator->field_empty())
      type = iterator->field_begin()->getType();
    if (!type->isPointerType() || !type->getPointeeType()->isObjectType() ||
        type->getPointeeType()->isIncompleteType() ||
        other.isNullPointerConstant(context_, clang::Expr::NPC_ValueDependentIsNull))
      return 0;
    // The nodes of a list point to their own kind, and lie anywhere.
    const RecordDecl *element = type->getPointeeType()->getAsRecordDecl();
    if (element && llvm::any_of(element->fields(), [&](const FieldDecl *field) {
          return field->getType()->isPointerType() &&
                 field->getType()->getPointeeType()->getAsRecordDecl() == element;
        }))
      return 0;
    return context_.getTypeSizeInChars(type->getPointeeType()).getQuantity();
  }

  /// Clang gives the test against zero the place of the condition, or that of what holds it.
  void noteCondition(const clang::Expr *condition, const Stmt *holder) {
    const clang::Expr *number = condition ? condition->IgnoreParenImpCasts() : nullptr;
    const auto *binary = dyn_cast_or_null<BinaryOperator>(number);
    const auto *unary = dyn_cast_or_null<UnaryOperator>(number);
    if (!number || number->isInstantiationDependent() || !number->getType()->isArithmeticType() ||
        number->getType()->isBooleanType() ||
        (binary && (binary->isComparisonOp() || binary->isLogicalOp())) ||
        (unary && unary->getOpcode() == UO_LNot))
      return;
    const Test test{textOf(*number),
                    "0",
                    Order::Less | Order::Greater,
                    0,
                    number->getType()->isUnsignedIntegerType(),
                    isCode(*number, true) || isUniform(*number)};
    const auto *outer = dyn_cast<clang::Expr>(holder);
    for (const SourceLocation place : {number->getExprLoc(), condition->getExprLoc(),
                                       outer ? outer->getExprLoc() : holder->getBeginLoc()})
      add(place, test);
  }

  void noteCall(const CallExpr &call, const FunctionDecl &callee) {
    if (call.isInstantiationDependent() || callee.isTemplated())
      return;
    const FunctionModel *model = modelOf(callee);
    const auto *asOperator = dyn_cast<CXXOperatorCallExpr>(&call);
    const unsigned first = asOperator && isa<CXXMethodDecl>(callee) ? 1 : 0;
    for (unsigned i = 0; i < callee.getNumParams() && first + i < call.getNumArgs(); ++i)
      if (isUniformByAnnotation(*callee.getParamDecl(i)) ||
          (model && model->parameter(i) == ModelRole::Uniform))
        noteUniformOutput(*call.getArg(first + i));

    SourceFacts::Callee facts;
    FunctionModel own = model ? *model : FunctionModel();
    for (const auto *attr : callee.getMostRecentDecl()->specific_attrs<AnnotateAttr>())
      applyAnnotation(attr->getAnnotation(), own);
    facts.endsJob = own.endsJob;
    facts.isCollective = own.collective == ModelCollective::Always;
    facts.isUniform = own.result == ModelRole::Uniform;
    if (const auto *method = dyn_cast<CXXMemberCallExpr>(&call);
        method && isInStd(callee) && callee.getIdentifier() && callee.getName() == "empty") {
      const clang::Expr &object = *method->getImplicitObjectArgument()->IgnoreParenImpCasts();
      facts.tellsIfEmpty = sizeLayoutOf(*method->getMethodDecl()->getParent());
      add(call.getExprLoc(),
          {textOf(object) + (object.getType()->isPointerType() ? "->size()" : ".size()"), "0",
           Order::Equal, 0, true, isUniform(object)});
    }
    if (asOperator && asOperator->isComparisonOp() && asOperator->getOperator() != OO_Spaceship &&
        isInStd(callee) && !isa<CXXMethodDecl>(callee) && isArrayIterator(*call.getArg(0)) &&
        isArrayIterator(*call.getArg(1))) {
      facts.comparesIterators = true;
      noteComparison(call, BinaryOperator::getOverloadedOpcode(asOperator->getOperator()),
                     *call.getArg(0), *call.getArg(1));
    }
    if (facts.endsJob || facts.isCollective || facts.isUniform || facts.tellsIfEmpty ||
        facts.comparesIterators)
      facts_.callees[symbols_.getName(&callee)] = facts;
  }

  static bool isArrayIterator(const clang::Expr &expr) {
    const CXXRecordDecl *record = expr.getType()->getAsCXXRecordDecl();
    return record && expr.isGLValue() &&
           llvm::is_contained({"__normal_iterator", "__wrap_iter"}, record->getName());
  }

  /// By the names that libstdc++ and libc++ give their fields.
  std::optional<SourceFacts::SizeLayout> sizeLayoutOf(const CXXRecordDecl &container) const {
    const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(&container);
    // Their ends lie in different blocks, or within words.
    if (container.getName() == "deque" || container.getName() == "queue" ||
        container.getName() == "stack" || !instance)
      return std::nullopt;
    const auto size = findField(container, {"_M_string_length", "_M_node_count", "_M_element_count",
                                            "_M_size", "_M_extent_value", "_M_len"});
    if (size)
      return SourceFacts::SizeLayout{size->first, {}};
    const auto begin = findField(container, {"_M_start", "__begin_"});
    const auto end = findField(container, {"_M_finish", "__end_"});
    if (!begin || !end || !end->second->isPointerType() ||
        end->second->getPointeeType()->isIncompleteType())
      return std::nullopt;
    const CharUnits element = context_.getTypeSizeInChars(end->second->getPointeeType());
    return SourceFacts::SizeLayout{end->first, begin->first,
                                   static_cast<unsigned>(element.getQuantity())};
  }

  std::optional<std::pair<unsigned, QualType>>
  findField(const CXXRecordDecl &record, std::initializer_list<StringRef> names) const {
    const ASTRecordLayout &layout = context_.getASTRecordLayout(&record);
    SmallVector<std::pair<const CXXRecordDecl *, unsigned>> parts;
    for (const FieldDecl *field : record.fields()) {
      const unsigned offset = layout.getFieldOffset(field->getFieldIndex()) / 8;
      if (llvm::is_contained(names, field->getName()))
        return std::pair(offset, field->getType());
      parts.emplace_back(field->getType()->getAsCXXRecordDecl(), offset);
    }
    for (const CXXBaseSpecifier &base : record.bases())
      if (const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl(); !base.isVirtual())
        parts.emplace_back(part, layout.getBaseClassOffset(part).getQuantity());
    for (const auto &[part, offset] : parts)
      if (const auto found = part && isInStd(*part) ? findField(*part, names) : std::nullopt)
        return std::pair(offset + found->first, found->second);
    return std::nullopt;
  }

  /// Shipped models tell what a library's calls do on a parallel object, which a run sees itself.
  const FunctionModel *modelOf(const FunctionDecl &callee) {
    const auto [entry, isNew] = models_.try_emplace(&callee);
    if (isNew)
      entry->second = project_.findFunction(qualifiedName(callee), callee.getNumParams());
    const FunctionModel *model = entry->second;
    return model && (!model->shipped || model->endsJob) ? model : nullptr;
  }

  void noteUniformOutput(const clang::Expr &argument) {
    const clang::Expr *target = argument.IgnoreParenCasts();
    if (const auto *address = dyn_cast<UnaryOperator>(target))
      target = address->getSubExpr()->IgnoreParenCasts();
    if (const auto *name = dyn_cast<DeclRefExpr>(target))
      uniformOutputs_.insert(name->getDecl());
  }

  bool isUniform(const ValueDecl &decl, unsigned depth) {
    const auto *variable = dyn_cast<VarDecl>(&decl);
    const bool isLocal = variable && variable->isLocalVarDeclOrParm();
    if (isUniformByAnnotation(decl) || uniformOutputs_.contains(&decl) ||
        (!isLocal && !project_.path().empty() &&
         project_.findVariable(qualifiedName(decl)) == ModelRole::Uniform))
      return true;
    // A variable that starts as a constant is likely to be counted up later.
    const clang::Expr *start =
        variable && variable->isLocalVarDecl() ? variable->getInit() : nullptr;
    return start && !start->isInstantiationDependent() && !start->isEvaluatable(context_) &&
           isUniform(*start, depth + 1);
  }

  /// Whether it is computed from constants and from what the user calls uniform.
  bool isUniform(const clang::Expr &whole, unsigned depth = 0) {
    constexpr unsigned deepest = 8;
    const clang::Expr *expr = whole.IgnoreParenCasts();
    if (depth > deepest)
      return false;
    if (const auto *binary = dyn_cast<BinaryOperator>(expr))
      return isUniform(*binary->getLHS(), depth + 1) && isUniform(*binary->getRHS(), depth + 1);
    if (const auto *unary = dyn_cast<UnaryOperator>(expr))
      return isUniform(*unary->getSubExpr(), depth + 1);
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(expr))
      return isUniform(*element->getBase(), depth + 1);
    if (const auto *block = dyn_cast<StmtExpr>(expr)) {
      const auto *result = dyn_cast_or_null<clang::Expr>(block->getSubStmt()->body_back());
      return result && isUniform(*result, depth + 1);
    }
    if (const auto *member = dyn_cast<MemberExpr>(expr))
      return isUniform(*member->getMemberDecl(), depth);
    if (const auto *call = dyn_cast<CallExpr>(expr); call && call->getDirectCallee()) {
      const FunctionDecl &callee = *call->getDirectCallee();
      const auto *method = dyn_cast<CXXMemberCallExpr>(call);
      const FunctionModel *model = modelOf(callee);
      return isUniformByAnnotation(callee) || (model && model->result == ModelRole::Uniform) ||
             (method && isInStd(callee) &&
              isUniform(*method->getImplicitObjectArgument(), depth + 1));
    }
    const auto *name = dyn_cast<DeclRefExpr>(expr);
    return (name && isUniform(*name->getDecl(), depth)) ||
           (expr->getType()->isArithmeticType() && !expr->isInstantiationDependent() &&
            expr->isEvaluatable(context_));
  }

  std::string textOf(const clang::Expr &expr) const {
    constexpr std::size_t longest = 80;
    std::string text = Lexer::getSourceText(CharSourceRange::getTokenRange(expr.getSourceRange()),
                                            sources_, context_.getLangOpts())
                           .str();
    if (llvm::raw_string_ostream out(text); text.empty())
      expr.printPretty(out, nullptr, context_.getPrintingPolicy());
    SmallVector<StringRef> words;
    llvm::SplitString(text, words);
    const std::string line = llvm::join(words, " ");
    return line.size() <= longest ? line : "";
  }

  void add(SourceLocation location, const Test &test) {
    const PresumedLoc place = sources_.getPresumedLoc(location);
    if (place.isInvalid())
      return;
    auto &tests = facts_.tests[Spot(place.getFilename(), place.getLine(), place.getColumn())];
    if (!llvm::is_contained(tests, test))
      tests.push_back(test);
  }

  ASTContext &context_;
  const SourceManager &sources_;
  const Project &project_;
  SourceFacts &facts_;
  ASTNameGenerator symbols_;
  llvm::DenseSet<const Decl *> visited_;
  llvm::DenseSet<const Decl *> uniformOutputs_;
  llvm::DenseSet<const clang::Expr *> loopTests_;
  llvm::DenseMap<const clang::Expr *, const clang::Expr *> rangeOf_;
  llvm::DenseMap<const FunctionDecl *, const FunctionModel *> models_;
};

void readComments(const SourceManager &sources, const Project &project, SourceFacts &facts) {
  for (const auto &[file, content] :
       llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
    SmallString<128> path(versions::fileName(file));
    sources.getFileManager().makeAbsolutePath(path);
    llvm::sys::path::remove_dots(path, true);
    if (project.excludes(path.str()))
      facts.excludedFiles.emplace(path.str());
    const StringRef text = content->getBufferDataIfLoaded().value_or("");
    if (!text.contains_insensitive("mpi-lint:"))
      continue;
    const Suppressions comments(text);
    for (unsigned line = text.count('\n') + 1; line > 0; --line)
      for (const char *check : {"latent-divergence", "divergent-collective", "maybe-divergent"})
        if (comments.covers(line, check))
          facts.ignoredLines.emplace(versions::fileName(file), line);
  }
}

void readErrorExits(const Program &program, SourceFacts &facts) {
  for (const Function &function : program.functions) {
    for (const Instruction &branch : function.code) {
      const bool ifTrue =
          branch.has(Instruction::ErrorIfTrue) || branch.has(Instruction::FailsIfTrue);
      if (!ifTrue && !branch.has(Instruction::ErrorIfFalse) &&
          !branch.has(Instruction::FailsIfFalse))
        continue;
      const std::uint32_t start = ifTrue ? branch.jump : branch.otherwise;
      const Instruction &lastTest = function.code[start - 1];
      const std::uint32_t end = std::max(lastTest.jump, lastTest.otherwise);
      const Instruction *result = nullptr;
      for (std::uint32_t at = start; at < std::min<std::size_t>(end, function.code.size()); ++at) {
        const Instruction &step = function.code[at];
        if (localAt(function, step.place) == Function::resultLocal)
          result = &step;
        if (step.kind != Instruction::Kind::Return && !step.has(Instruction::Goto))
          continue;
        const Place place = program.place(step.where);
        (std::exchange(result, nullptr) ? facts.errorReturns : facts.errorJumps)
            .emplace(place.file, place.line);
      }
    }
  }
}

} // namespace

SourceFacts readSource(ASTContext &context, const Program &program, const Project &project) {
  SourceFacts facts;
  readErrorExits(program, facts);
  SourceReader(context, project, facts).visitScope(*context.getTranslationUnitDecl());
  readComments(context.getSourceManager(), project, facts);
  return facts;
}

} // namespace mpilint
