// Writes a lowered unit as bytes, and reads one back without trusting it.
#include "clang-plugin/ir/UnitFile.h"

#include <algorithm>
#include <cstring>

namespace mpilint {
namespace {

constexpr std::string_view header = "mpi-lint unit 1\n";

/// Types without padding are copied as they lie in memory: a cache never leaves its machine.
template <class T>
concept Flat = std::has_unique_object_representations_v<T> && !std::is_same_v<T, bool>;

template <class T, class Plain>
concept Is = std::is_same_v<std::remove_const_t<T>, Plain>;

// Each list of fields serves both directions.
void fields(auto &io, Is<Annotation> auto &x) { io(x.parameter, x.text); }
void fields(auto &io, Is<Symbol> auto &x) {
  io(x.kind, x.key, x.name, x.parameterCount, x.abstract, x.standard, x.home, x.overrides,
     x.annotations);
}
void fields(auto &io, Is<Function> auto &x) {
  io(x.symbol, x.where, x.parameterCount, x.implicit, x.locals, x.exprs, x.arguments, x.code);
}
void fields(auto &io, Is<Place> auto &x) { io(x.file, x.line, x.column); }
void fields(auto &io, Is<Note> auto &x) { io(x.place, x.message, x.isBranch); }
void fields(auto &io, Is<Finding> auto &x) {
  io(x.place, x.check, x.message, x.notes, x.function, x.hint);
}
void fields(auto &io, Is<Unit> auto &x) { io(x.symbols, x.functions, x.localFindings); }

class Writer {
public:
  void operator()(const auto &...values) { (write(values), ...); }

  std::string bytes{header};

private:
  template <class T> void write(const T &value) {
    if constexpr (Flat<T> || std::is_same_v<T, bool>) {
      bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      write(static_cast<std::uint32_t>(value.size()));
      for (const auto &element : value)
        write(element);
    } else {
      fields(*this, value);
    }
  }
};

class Reader {
public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto &...values) { (read(values), ...); }
  bool tookAll() const { return !failed_ && rest_.empty(); }

private:
  void take(void *to, std::size_t size) {
    failed_ |= size > rest_.size();
    if (failed_ || size == 0)
      return;
    std::memcpy(to, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  void read(bool &value) {
    std::uint8_t byte = 0;
    read(byte);
    value = byte != 0;
  }

  template <class T> void read(T &value) {
    if constexpr (Flat<T>) {
      take(&value, sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      std::uint32_t count = 0;
      read(count);
      failed_ |= count > rest_.size();
      value.resize(failed_ ? 0 : count);
      if constexpr (Flat<typename T::value_type>)
        take(value.data(), value.size() * sizeof value[0]);
      else
        for (auto &element : value)
          read(element);
    } else {
      fields(*this, value);
    }
  }

  std::string_view rest_;
  bool failed_ = false;
};

/// The analysis indexes without checking, so every index must be of the right range and kind.
class Validator {
public:
  explicit Validator(const Unit &unit) : unit_(unit) {}

  bool isValid() {
    for (const Symbol &symbol : unit_.symbols)
      if (!isValid(symbol))
        return false;
    for (const Function &function : unit_.functions)
      if (!isValid(function))
        return false;
    return std::ranges::all_of(unit_.localFindings, [](const Finding &finding) {
      return static_cast<std::size_t>(finding.check) < std::size(allChecks);
    });
  }

private:
  bool isSymbol(SymbolId id, Symbol::Kind kind) const {
    return id < unit_.symbols.size() && unit_.symbols[id].kind == kind;
  }
  bool isValid(Location where) const {
    return where.file == none || isSymbol(where.file, Symbol::Kind::File);
  }
  bool isPlace(ExprId id) const { return id < earlier_.size() && earlier_[id].isPlace(); }
  bool isValue(ExprId id) const { return id < earlier_.size() && !earlier_[id].isPlace(); }

  bool isValid(const Symbol &symbol) const {
    const auto isMethod = [&](SymbolId id) { return isSymbol(id, Symbol::Kind::Function); };
    const auto fits = [&](const Annotation &annotation) {
      return annotation.parameter == none || annotation.parameter < symbol.parameterCount;
    };
    return symbol.kind <= Symbol::Kind::Handle && symbol.key >> 63 == 0 &&
           isValid(Location{symbol.home}) && symbol.parameterCount <= UINT16_MAX &&
           std::ranges::all_of(symbol.overrides, isMethod) &&
           std::ranges::all_of(symbol.annotations, fits);
  }

  bool isValid(const Function &function) {
    if (!isSymbol(function.symbol, Symbol::Kind::Function) || !isValid(function.where) ||
        function.locals.size() < std::size_t{Function::firstParameter} + function.parameterCount ||
        function.code.empty() || function.code.back().kind != Instruction::Kind::Return)
      return false;
    for (std::size_t i = 0; i < function.exprs.size(); ++i) {
      earlier_ = std::span(function.exprs).first(i);
      if (!isValid(function.exprs[i], function))
        return false;
    }
    earlier_ = function.exprs;
    return std::ranges::all_of(function.arguments, [&](Argument x) { return isValue(x.value); }) &&
           std::ranges::all_of(function.code, [&](const Instruction &instruction) {
             return isInRange(instruction, function) && hasOperands(instruction);
           });
  }

  bool isValid(const Expr &expr, const Function &function) const {
    using enum Expr::Kind;
    switch (expr.kind) {
    case Local:
      return expr.a < function.locals.size();
    case Global:
      return isSymbol(expr.a, Symbol::Kind::Global);
    case Handle:
      return isSymbol(expr.a, Symbol::Kind::Handle);
    case Function:
      return isSymbol(expr.a, Symbol::Kind::Function);
    case Field:
      return isPlace(expr.a) && isSymbol(expr.b, Symbol::Kind::Field);
    case Item:
    case Size:
    case Load:
    case Contents:
    case Address:
      return isPlace(expr.a);
    case Deref:
      return isValue(expr.a);
    case Offset:
    case Binary:
      return isValue(expr.a) && isValue(expr.b);
    case Opaque:
    case Constant:
      return true;
    }
    return false;
  }

  bool isInRange(const Instruction &x, const Function &function) const {
    const auto isTarget = [&](std::uint32_t at) { return at == none || at < function.code.size(); };
    return isValid(x.where) && isTarget(x.jump) && isTarget(x.otherwise) &&
           (x.place == none || isPlace(x.place)) &&
           (x.value == none || x.value < earlier_.size()) &&
           (x.object == none || isValue(x.object)) &&
           std::size_t{x.firstArgument} + x.argumentCount <= function.arguments.size();
  }

  bool hasOperands(const Instruction &x) const {
    using enum Instruction::Kind;
    switch (x.kind) {
    case Assign:
    case Fill:
      return isPlace(x.place) && isValue(x.value);
    case Copy:
      return isPlace(x.place) && isPlace(x.value);
    case Create:
      return isPlace(x.place);
    case Call:
      return isValue(x.value);
    case Share:
      return isValue(x.value) && earlier_[x.value].kind == Expr::Kind::Function;
    case Jump:
      return x.jump != none;
    case Branch:
      return isValue(x.value) && x.jump != none && x.otherwise != none;
    case Return:
    case Throw:
    case Stop:
      return true;
    }
    return false;
  }

  const Unit &unit_;
  /// The expressions that the one at hand may use.
  std::span<const Expr> earlier_;
};

} // namespace

std::string writeUnit(const Unit &unit) {
  Writer writer;
  writer(unit);
  return std::move(writer.bytes);
}

std::optional<Unit> readUnit(std::string_view bytes) {
  if (!bytes.starts_with(header))
    return std::nullopt;
  Reader reader(bytes.substr(header.size()));
  Unit unit;
  reader(unit);
  if (!reader.tookAll() || !Validator(unit).isValid())
    return std::nullopt;
  return unit;
}

} // namespace mpilint
