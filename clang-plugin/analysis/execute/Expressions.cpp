// Evaluates expressions, and runs the instructions that only store.
#include "clang-plugin/analysis/execute/Expressions.h"

#include "clang-plugin/analysis/execute/Calls.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

ValueId noted(Execution &run, ValueId value, Step::Kind kind) {
  const ValueId copy = run.values.alias(value);
  run.values[copy].step = {kind, run.site()};
  return copy;
}

Reference locateStore(Execution &run, ExprId id) {
  Reference place = locate(run, id);
  if (run.paths[place.path].kind != Path::Kind::Local)
    run.writers[place.path] = {};
  // How far a loop goes decides which elements it sets, but not what they hold.
  if (place.picker != none && run.isFinalRun && run.flow[run.block].inLoop) {
    const Values::Index index = run.values.readIndex(place.picker);
    for (const std::uint64_t counter : index.counters)
      run.trace.sweeps.insert({place.path, counter >> 1});
    if (!index.counters.empty())
      place.picker = index.rest;
  }
  return place;
}

ValueId addressOf(Execution &run, Reference place) {
  const ValueId pointer = run.values.pointerTo(place.path);
  Value &value = run.values[pointer];
  value.pointsToMany = place.isOneOfMany;
  if (const Path &step = run.paths[place.path];
      step.kind == Path::Kind::Item && place.picker == none && !run.paths[step.parent].hasItem)
    value.element = 0;
  if (place.picker != none) {
    value.picker = place.picker;
    value.inputs.push_back(place.picker);
    value.number = mixHash(value.number, run.values[place.picker].number);
  }
  return pointer;
}

} // namespace

ValueId source(Execution &run, Step::Kind kind, PathId comm, Assumptions assumes, SymbolId symbol) {
  const PathId members = comm == none ? none : run.paths.members(comm);
  if (members == run.paths.self)
    return run.values.add(run.uniqueNumber());
  const ValueId value = run.values.leaf({.path = members, .assumes = assumes},
                                        symbol != none ? mixHash(0xdec, run.identityOf(symbol))
                                                       : run.uniqueNumber(0x50));
  run.values[value].step = {kind, run.site(), symbol};
  run.values[value].mayBeNegative = kind == Step::Kind::Received || kind == Step::Kind::Declared;
  return value;
}

void assign(Execution &run, ExprId place, ValueId value) {
  const Expr &target = run.function.exprs[place];
  const bool isLocal = target.kind == Expr::Kind::Local;
  if (isLocal && run.locals[target.a].isRegister) {
    run.locals[target.a].value = value;
    return;
  }
  if (run.prepared.models.variable(nameOf(target)) == ModelRole::Uniform)
    return;
  if (!isLocal || !run.function.locals[target.a].empty()) {
    value = noted(run, value, Step::Kind::Assigned);
    run.values[value].mayBeStale |= !isLocal || run.locals[target.a].escapes;
  }
  run.memory.assign(locateStore(run, place), value);
}

void execute(Execution &run, const Instruction &instruction) {
  switch (instruction.kind) {
  case Instruction::Kind::Assign:
    return assign(run, instruction.place, evaluate(run, instruction.value));
  case Instruction::Kind::Fill: {
    const ValueId value = noted(run, evaluate(run, instruction.value), Step::Kind::Assigned);
    run.values[value].mayBeStale = true;
    return run.memory.fill(locateStore(run, instruction.place), value);
  }
  case Instruction::Kind::Copy:
    return run.memory.copy(locateStore(run, instruction.place), locate(run, instruction.value));
  case Instruction::Kind::Create: {
    const ValueId pointer = run.values.pointerTo(run.paths.fresh(run.uniqueNumber()));
    run.values[pointer].meaning = Meaning::NewObject;
    return assign(run, instruction.place, pointer);
  }
  case Instruction::Kind::Share:
    return executeShare(run, instruction);
  default:
    return;
  }
}

Reference deref(Execution &run, ValueId pointer) {
  const Value &value = run.values[pointer];
  const bool isNull =
      value.known.target == none || run.paths[value.known.target].kind == Path::Kind::Handle;
  return {isNull ? run.paths.fresh(value.known.constant ? run.uniqueNumber(pointer)
                                                        : run.ownNumber(value.number))
                 : value.known.target,
          value.picker, value.pointsToMany, value.element};
}

Reference locate(Execution &run, ExprId id) {
  const Expr &expr = run.function.exprs[id];
  switch (expr.kind) {
  case Expr::Kind::Local:
    return {run.paths.root(Path::Kind::Local, expr.a)};
  case Expr::Kind::Global:
    return {run.paths.root(Path::Kind::Global, expr.a)};
  case Expr::Kind::Field:
  case Expr::Kind::Item:
  case Expr::Kind::Size: {
    Reference place = locate(run, expr.a);
    place.path = expr.kind == Expr::Kind::Field
                     ? run.paths.child(place.path, Path::Kind::Field, expr.b)
                 : expr.kind == Expr::Kind::Item ? run.paths.child(place.path, Path::Kind::Item)
                                                 : run.paths.child(place.path, Path::Kind::Size);
    place.isOneOfMany |= expr.kind == Expr::Kind::Item;
    place.element = none;
    return place;
  }
  default:
    return deref(run, evaluate(run, expr.kind == Expr::Kind::Deref ? expr.a : id));
  }
}

ValueId loadPlace(Execution &run, ExprId id) {
  const Expr &place = run.function.exprs[id];
  if (place.kind == Expr::Kind::Local && run.locals[place.a].isRegister)
    return run.locals[place.a].value != none ? run.locals[place.a].value
                                             : run.values.add(run.uniqueNumber(id));
  const SymbolId name = nameOf(place);
  switch (run.prepared.models.variable(name)) {
  case ModelRole::Uniform:
    return run.values.add(mixHash(0xdec, run.identityOf(name)));
  case ModelRole::RankDependent:
    return source(run, Step::Kind::Declared, none, {}, name);
  case ModelRole::Rank: {
    const ValueId rank = source(run, Step::Kind::Declared, none, {}, name);
    run.values[rank].meaning = Meaning::Rank;
    return rank;
  }
  case ModelRole::MayVary:
    return source(run, Step::Kind::Declared, none, Assumption::Environment, name);
  default:
    return run.memory.load(locate(run, id));
  }
}

ValueId evaluate(Execution &run, ExprId id) {
  const Expr &expr = run.function.exprs[id];
  switch (expr.kind) {
  case Expr::Kind::Opaque:
    return run.values.add(expr.a != 0 ? mixHash(0x0a, expr.a) : run.uniqueNumber(id));
  case Expr::Kind::Constant:
    return run.values.constant(expr.constant());
  case Expr::Kind::Handle: {
    const std::string &name = run.prepared.program.symbols[expr.a].name;
    if (name == "MPI_COMM_WORLD" || name == "MPI_COMM_SELF")
      return run.values.pointerTo(name == "MPI_COMM_WORLD" ? run.paths.world : run.paths.self);
    const ValueId handle = run.values.constant(run.identityOf(expr.a));
    run.values[handle].known.target = run.paths.root(Path::Kind::Handle, expr.a);
    return handle;
  }
  case Expr::Kind::Function:
    return run.values.pointerTo(run.paths.root(Path::Kind::Function, expr.a));
  case Expr::Kind::Load:
    return loadPlace(run, expr.a);
  case Expr::Kind::Contents:
    return run.memory.contents(locate(run, expr.a));
  case Expr::Kind::Address:
    return addressOf(run, locate(run, expr.a));
  case Expr::Kind::Offset: {
    const ValueId base = evaluate(run, expr.a);
    const ValueId index = evaluate(run, expr.b);
    const Reference element = deref(run, base);
    const bool isInContainer = run.paths[element.path].kind == Path::Kind::Item;
    const ValueId pointer = run.values.mix(
        base, run.values.assuming(index, assumeIf(!isInContainer, Assumption::Address)));
    Value &moved = run.values[pointer];
    moved.known.target = element.path;
    moved.pointsToMany = true;
    const std::uint32_t first =
        element.isOneOfMany || run.values[base].start != none ? element.element : 0;
    if (const std::int64_t by = run.values[index].known.constant.value_or(-1);
        first != none && by >= 0 && by <= UINT16_MAX && !run.values[index].mayBeStale)
      moved.element = first + by;
    moved.picker =
        run.values[index].known.constant ? element.picker : run.values.mix(element.picker, index);
    return pointer;
  }
  case Expr::Kind::Binary: {
    const ValueId left = evaluate(run, expr.a);
    return run.values.binary(expr.op, left, evaluate(run, expr.b));
  }
  default:
    return loadPlace(run, id);
  }
}

ValueId subjectOf(const Execution &run, BlockId branch) {
  return run.values.subjectOf(run.trace.conditions[branch]);
}

} // namespace mpilint::execution
