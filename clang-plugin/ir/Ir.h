// The language that the analysis reads: what is left of C and C++ when only the flow of values and
// of control matters. It is plain data, and outlives the AST.
#pragma once

#include "clang-plugin/findings/Finding.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mpilint {

using SymbolId = std::uint32_t;
using ExprId = std::uint32_t;
inline constexpr std::uint32_t none = UINT32_MAX;

/// Stable across runs, unlike llvm::hash_combine.
constexpr std::uint64_t mixHash(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t sum = (a ^ (a >> 31)) * 0x9e3779b97f4a7c15U + b + 1;
  return (sum ^ (sum >> 29)) * 0xbf58476d1ce4e5b9U;
}

struct Location {
  SymbolId file = none;
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  auto operator<=>(const Location &) const = default;
};

struct Annotation {
  /// `none` for an annotation of the symbol itself.
  std::uint32_t parameter = none;
  std::string text;
};

/// The field in which a constructor leaves the dynamic type: a Function symbol that is named after
/// the class, and that overrides the symbols of its bases.
inline constexpr std::string_view dynamicTypeField = "dynamic type";

struct Symbol {
  /// A Handle is one of MPI's named constants, whose values differ between libraries.
  enum class Kind : std::uint8_t { File, Function, Global, Field, Handle };

  Kind kind = Kind::File;
  /// Equal in all units for the same entity.
  std::uint64_t key = 0;
  /// Qualified, without template arguments.
  std::string name;
  std::uint32_t parameterCount = 0;
  /// Whether it is a pure virtual method.
  bool abstract = false;
  /// Whether it is a function of the C or C++ library, whose outputs follow from its inputs.
  bool standard = false;
  /// The file that defines it, if that is a unit's own file and not a header.
  SymbolId home = none;
  /// The virtual methods that this one directly overrides.
  std::vector<SymbolId> overrides;
  std::vector<Annotation> annotations;
};

enum class Operator : std::uint8_t {
  Other,
  Not,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  BitAnd,
  BitOr,
};

/// Empty where the operator is not one that we compute, or the result is undefined.
inline std::optional<std::int64_t> fold(Operator op, std::int64_t a, std::int64_t b) {
  const auto wrapped = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  switch (op) {
  case Operator::Not:
    return a == 0;
  case Operator::Equal:
    return a == b;
  case Operator::NotEqual:
    return a != b;
  case Operator::Less:
    return a < b;
  case Operator::LessEqual:
    return a <= b;
  case Operator::Greater:
    return a > b;
  case Operator::GreaterEqual:
    return a >= b;
  case Operator::Add:
    return wrapped(a) + wrapped(b);
  case Operator::Subtract:
    return wrapped(a) - wrapped(b);
  case Operator::Multiply:
    return wrapped(a) * wrapped(b);
  case Operator::BitAnd:
    return a & b;
  case Operator::BitOr:
    return a | b;
  case Operator::Divide:
    return b > 0 ? std::optional(a / b) : std::nullopt;
  case Operator::Remainder:
    return b > 0 ? std::optional(a % b) : std::nullopt;
  case Operator::Other:
    break;
  }
  return std::nullopt;
}

/// A tree without side effects. Operands come before their users. A reference is a pointer, and an
/// object of class type is passed by its address.
struct Expr {
  enum class Kind : std::uint8_t {
    // Places.
    Local,  ///< Variable `a`.
    Global, ///< Symbol `a`.
    Field,  ///< Field `b` of place `a`.
    Item,   ///< Any element of the array or standard container at place `a`.
    Size,   ///< The length of the standard container at place `a`.
    Deref,  ///< What value `a` points to.
    // Values.
    Opaque,   ///< The same on all ranks. Equal `a` means equal value, unless it is zero.
    Constant, ///< The integer with low half `a` and high half `b`.
    Handle,   ///< Symbol `a`.
    Function, ///< Symbol `a`.
    Load,     ///< The scalar at place `a`.
    Contents, ///< A digest of the whole object at place `a`.
    Address,  ///< Of place `a`.
    Offset,   ///< Pointer `a`, moved by value `b`.
    Binary,   ///< `op` on values `a` and `b`. Not ignores `b`.
  };

  Kind kind = Kind::Opaque;
  Operator op = Operator::Other;
  std::uint16_t unused = 0;
  std::uint32_t a = 0;
  std::uint32_t b = 0;

  bool operator==(const Expr &) const = default;
  bool isPlace() const { return kind <= Kind::Deref; }
  bool hasFirstOperand() const {
    return (kind >= Kind::Field && kind <= Kind::Deref) || kind >= Kind::Load;
  }
  bool hasSecondOperand() const { return kind >= Kind::Offset; }
  std::int64_t constant() const { return static_cast<std::int64_t>(std::uint64_t{b} << 32 | a); }
};

struct Argument {
  /// What the parameter's type allows. A Buffer points to numbers, or to `void`.
  enum Use : std::uint32_t { Points = 1, Writes = 2, Buffer = 4 };

  ExprId value = none;
  std::uint32_t use = 0;

  bool isOutputBuffer() const { return (use & Buffer) != 0 && (use & Writes) != 0; }
};

struct Instruction {
  enum class Kind : std::uint8_t {
    Assign, ///< Stores scalar `value` at `place`.
    Fill,   ///< Makes every part of the object at `place` depend on `value` alone.
    Copy,   ///< Copies the object at place `value` to `place`.
    Create, ///< Stores at `place` a pointer to a new object.
    Call,   ///< Calls `value` on `object`, and stores the result at `place`. Unwinds to `jump`.
    Share,  ///< Adds an owner to an object whose destructor is function `value`.
    Jump,   ///< To `jump`.
    Branch, ///< To `jump` if `value` is not zero, else to `otherwise`.
    Return, ///< The result is in `Function::resultLocal`.
    Throw,  ///< To the handler at `jump`, or out of the function.
    Stop,   ///< Follows a call that is declared not to return.
  };
  enum Flag : std::uint16_t {
    InMacro = 1,
    /// Of a call: dispatched on the object's dynamic type.
    Virtual = 2,
    /// Of a call: the result is an object of class type.
    ReturnsObject = 4,
    /// Of a call: a destructor that the compiler added.
    Cleanup = 8,
    /// Of a call: in an OpenMP parallel region or task, where several threads may make it at once.
    Concurrent = 16,
    /// Of a branch: the condition of a loop.
    Loop = 32,
    /// Of a Share: the new owner is a container.
    Collected = 64,
    /// Of a branch: picks one of the targets of an indirect call.
    Dispatch = 128,
    /// Of a branch: the side taken if true, or if false, hands an error to the caller.
    ErrorIfTrue = 256,
    ErrorIfFalse = 512,
    /// Of a call: the method is `const`.
    ReadsObject = 1024,

    /// Of a jump: written as `goto`.
    Goto = 2048,
    /// Of a call: in an OpenMP task.
    InTask = 4096,
    /// Of a branch: the side taken if true, or if false, gives up with a status.
    FailsIfTrue = 8192,
    FailsIfFalse = 16384,
    /// Of a branch: it tests the status that the function will return.
    TestsStatus = 32768,
  };

  enum Mark : std::uint8_t {
    /// Of a branch: the side that fails follows a failed allocation.
    OutOfMemory = 1,
    /// Of a call: it reports an error that is then handed to the caller.
    ReportsError = 2,
    /// Of a jump: written as `break`, or as `continue`.
    Break = 4,
    Continue = 8,
  };

  Kind kind = Kind::Return;
  std::uint8_t marks = 0;
  std::uint16_t flags = 0;
  Location where;
  ExprId place = none;
  ExprId value = none;
  ExprId object = none;
  std::uint32_t firstArgument = 0;
  std::uint32_t argumentCount = 0;
  /// Positions in `Function::code`. For a call, see `resolveIndirectCalls`.
  std::uint32_t jump = none;
  std::uint32_t otherwise = none;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool has(Mark mark) const { return (marks & mark) != 0; }
  /// The outcome with which a branch does not fail, if it fails with the other.
  std::optional<bool> outcomeOfSuccess() const {
    return has(FailsIfTrue) || has(FailsIfFalse) ? std::optional(has(FailsIfFalse)) : std::nullopt;
  }
};

/// The code is in source order, so a loop is a backward jump. It ends with a Return.
struct Function {
  static constexpr std::uint32_t resultLocal = 0;
  static constexpr std::uint32_t thisLocal = 1;
  static constexpr std::uint32_t firstParameter = 2;

  SymbolId symbol = none;
  Location where;
  std::uint32_t parameterCount = 0;
  /// Whether the compiler wrote it: an implicit member, or the initialiser of globals.
  bool implicit = false;
  /// A temporary's name is empty.
  std::vector<std::string> locals;
  std::vector<Expr> exprs;
  std::vector<Argument> arguments;
  std::vector<Instruction> code;

  std::span<const Argument> argumentsOf(const Instruction &call) const {
    return std::span(arguments).subspan(call.firstArgument, call.argumentCount);
  }
};

/// One translation unit. It is the same under any project file.
struct Unit {
  std::vector<Symbol> symbols;
  std::vector<Function> functions;
  /// From the checks that need only the AST, whether they are on or not.
  std::vector<Finding> localFindings;
};

} // namespace mpilint
