// Runs the blocks, instructions and expressions of one function on abstract values.
#include "clang-plugin/analysis/Interpreter.h"

#include "clang-plugin/analysis/Confidence.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint {

using Kind = Instruction::Kind;

Interpreter::Interpreter(Solver &solver, FunctionId id, Context context, Purpose purpose)
    : solver_(solver), paths_(solver.paths), trails_(solver.trails), id_(id),
      function_(solver.program.functions[id]), context_(std::move(context)), purpose_(purpose),
      flow_(id, function_, solver.calls), values_(paths_, trails_),
      memory_(paths_, values_, function_, context_,
              [this](const Path &path) { return meaningOf(path); }),
      locals_(function_.locals.size()) {
  if (function_.code.front().has(Instruction::Dispatch))
    targetCount_ = (function_.code.size() + 1) / 3;
  // Callers in the same cycle already feed the draft's inputs.
  if (purpose == General && solver.summary(id))
    summary_->inputs = solver.summary(id)->inputs;
}

std::unique_ptr<Summary> Interpreter::run() {
  classifyLocals();
  BlockId pastLoops = flow_.size();
  while (pastLoops > 0 && !flow_[pastLoops - 1].inLoop)
    --pastLoops;
  if (pastLoops > 0) {
    runBlocks(pastLoops);
    firstWriteOf_.push_back(memory_.written.size());
    firstWrites_ = std::move(memory_.written);
  }
  isFinalRun_ = true;
  runBlocks(flow_.size());

  flow_.findGuards();
  connectGates();
  summary_->colours = values_.settleColours();
  summary_->returns = flow_[flow_.returnExit()].reached;
  summary_->endsInOrder = !summary_->returns && llvm::is_contained(trace_.endsInOrder, true);
  weighReplacedEntries(confidence::doubtful);
  exportEffects();
  weighReplacedEntries(1);
  steerExits();

  std::optional<Balance> balance;
  if (!trace_.occurrences.empty()) {

    balance.emplace(paths_, id_, function_, flow_, trace_.occurrences, values_, trace_.conditions,
                    trace_.endsInOrder);
    addImbalances(*balance);
    exportCollectives(*balance);
    exportLatch();
    if (balance->gaveUp() && purpose_ == General)
      solver_.refused.push_back(id_);
  }
  connectDemands(balance ? &*balance : nullptr);
  return std::move(summary_);
}

Meaning Interpreter::meaningOf(const Path &path) const {
  if (path.kind == Path::Kind::Field || path.kind == Path::Kind::Global)
    return solver_.rankVariables.ofName(path.index);
  return path.kind == Path::Kind::Local ? solver_.rankVariables.ofLocal(id_, path.index)
                                        : Meaning::None;
}

void Interpreter::classifyLocals() {
  std::vector<unsigned> stores(locals_.size());
  const auto localOf = [&](ExprId id) {
    return id != none && function_.exprs[id].kind == Expr::Kind::Local ? function_.exprs[id].a
                                                                       : none;
  };
  const auto escape = [&](ExprId id) {
    if (localOf(id) != none)
      locals_[localOf(id)].escapes = true;
  };
  std::vector<std::uint32_t> lastUse(function_.exprs.size());
  std::uint32_t loopEnd = 0;
  for (BlockId at = 0; at < flow_.unwindExit(); ++at) {
    if (flow_[at].loopEnd != none)
      loopEnd = std::max(loopEnd, flow_[flow_[at].loopEnd].end);
    for (std::uint32_t position = flow_[at].begin; position < flow_[at].end; ++position) {
      const Instruction &instruction = function_.code[position];
      const std::uint32_t until = std::max(position, loopEnd);
      for (const ExprId used : {instruction.place, instruction.value, instruction.object})
        if (used != none)
          lastUse[used] = until;
      for (const Argument &argument : function_.argumentsOf(instruction))
        lastUse[argument.value] = until;
      if (instruction.kind == Kind::Copy)
        escape(instruction.value);
      if (instruction.kind == Kind::Copy || instruction.kind == Kind::Fill ||
          instruction.has(Instruction::ReturnsObject))
        escape(instruction.place);
      else if (localOf(instruction.place) != none)
        ++stores[localOf(instruction.place)];
    }
  }
  for (ExprId id = function_.exprs.size(); id-- > 0;) {
    const Expr &expr = function_.exprs[id];
    if (expr.kind == Expr::Kind::Local)
      locals_[expr.a].lastUse = std::max(locals_[expr.a].lastUse, lastUse[id]);
    if (expr.hasSecondOperand())
      lastUse[expr.b] = std::max(lastUse[expr.b], lastUse[id]);
    if (expr.hasFirstOperand()) {
      lastUse[expr.a] = std::max(lastUse[expr.a], lastUse[id]);
      if (expr.kind != Expr::Kind::Load)
        escape(expr.a);
    }
  }
  locals_[Function::resultLocal].lastUse = none;
  for (std::uint32_t i = Function::firstParameter + function_.parameterCount; i < locals_.size();
       ++i)
    locals_[i].isRegister = stores[i] == 1 && !locals_[i].escapes && function_.locals[i].empty();
}

void Interpreter::runBlocks(BlockId end) {
  trace_ = Trace();
  trace_.arrivals.resize(flow_.size());
  trace_.conditions.assign(flow_.size(), none);
  trace_.results.assign(flow_.size(), none);
  trace_.endsInOrder.assign(flow_.size(), false);
  memory_.written.clear();
  trace_.arrivals[0].push_back({none, {}});
  for (block_ = 0; block_ < end; ++block_) {
    Block &block = flow_[block_];
    if (isFinalRun_)
      memory_.written.clear();
    else
      firstWriteOf_.push_back(memory_.written.size());
    trace_.firstValues.push_back(values_.size());
    block.successors = {none, none};
    block.reached = !trace_.arrivals[block_].empty();
    if (!block.reached)
      continue;
    position_ = block_ < flow_.unwindExit() ? block.begin : function_.code.size();
    mergeArrivals();
    if (block.loopEnd != none && isFinalRun_)
      enterLoop();
    if (block_ < flow_.unwindExit()) {
      runBlock();
    } else if (block_ != flow_.end()) {
      block.successors[0] = flow_.end();
      send(flow_.end(), {});
      if (block_ == flow_.returnExit())
        trace_.exitState = std::move(memory_.state);
    }
  }
}

void Interpreter::runBlock() {
  const Block &block = flow_[block_];
  for (position_ = block.begin;; ++position_) {
    const Instruction &instruction = function_.code[position_];
    const bool isLast = position_ + 1 == block.end;
    bool returns = true;
    if (instruction.kind == Kind::Call)
      returns = executeCall(instruction);
    else
      execute(instruction);
    if (!returns && isEndOfMain()) {
      flow_[block_].successors[0] = flow_.returnExit();
      return send(flow_.returnExit(), std::move(memory_.state));
    }
    if (isLast)
      return leaveBlock(instruction, returns);
    if (!returns)
      return;
  }
}

// A `main` that ends with `exit` would otherwise be one long error path.
bool Interpreter::isEndOfMain() const {
  return solver_.program.nameOf(id_) == "main" &&
         std::all_of(function_.code.begin() + position_ + 1, function_.code.end(),
                     [](const Instruction &later) {
                       return later.kind == Kind::Stop || later.kind == Kind::Return ||
                              later.kind == Kind::Assign || later.has(Instruction::Cleanup);
                     });
}

void Interpreter::leaveBlock(const Instruction &last, bool returns) {
  Block &block = flow_[block_];
  block.successors = block.targets;
  if (!returns)
    block.successors[0] = none;
  if (last.kind == Kind::Branch) {
    const ValueId condition = trace_.conditions[block_] = evaluate(last.value);
    const Value &tested = values_[condition];
    if (tested.known.constant && !tested.mayBeStale && (isFinalRun_ || !block.inLoop))
      block.successors[*tested.known.constant != 0] = none;
    else if (const Value &pointer = values_[subjectOf(block_)];
             pointer.meaning == Meaning::NewObject &&
             Values::keyOf(pointer.number) == Values::keyOf(tested.number))
      // A rank that runs out of memory is lost, whatever it does next.
      block.successors[pointer.number == tested.number] = none;
    else if (last.has(Instruction::ErrorIfTrue) || last.has(Instruction::ErrorIfFalse))
      block.successors[last.has(Instruction::ErrorIfFalse)] = none;
  } else if (last.kind == Kind::Return) {
    const Slot *returned =
        memory_.find(memory_.state, paths_.root(Path::Kind::Local, Function::resultLocal));
    const ValueId result = trace_.results[block_] = returned ? returned->value : none;
    // A rank that fails out of `main` without finalising takes the job with it.
    if (result != none && values_[result].known.constant.value_or(0) != 0 &&
        solver_.program.nameOf(id_) == "main" &&
        (trace_.occurrences.empty() || trace_.occurrences.back().block != block_))
      block.successors[0] = none;
  }
  if (block.isBranch())
    send(block.successors[1], memory_.state);
  if (const BlockId next = block.successors[block.successors[0] == none]; next != none)
    send(next, std::move(memory_.state));
}

ValueId Interpreter::noted(ValueId value, Step::Kind kind) {
  const ValueId copy = values_.alias(value);
  values_[copy].step = {kind, site()};
  return copy;
}

ValueId Interpreter::source(Step::Kind kind, PathId comm, float weight, SymbolId symbol) {
  const PathId members = comm == none ? none : paths_.members(comm);
  if (members == paths_.self)
    return values_.add(uniqueNumber());
  const ValueId value = values_.leaf({.path = members, .weight = weight},
                                     symbol != none ? mixHash(0xdec, symbol) : uniqueNumber(0x50));
  values_[value].step = {kind, site(), symbol};
  return value;
}

void Interpreter::assign(ExprId place, ValueId value) {
  const Expr &target = function_.exprs[place];
  const bool isLocal = target.kind == Expr::Kind::Local;
  if (isLocal && locals_[target.a].isRegister) {
    locals_[target.a].value = value;
    return;
  }
  if (solver_.models.variable(nameOf(target)) == ModelRole::Uniform)
    return;
  if (!isLocal || !function_.locals[target.a].empty()) {
    value = noted(value, Step::Kind::Assigned);
    values_[value].mayBeStale |= !isLocal || locals_[target.a].escapes;
  }
  memory_.assign(locateStore(place), value);
}

void Interpreter::execute(const Instruction &instruction) {
  switch (instruction.kind) {
  case Kind::Assign:
    return assign(instruction.place, evaluate(instruction.value));
  case Kind::Fill: {
    const ValueId value = noted(evaluate(instruction.value), Step::Kind::Assigned);
    values_[value].mayBeStale = true;
    return memory_.fill(locateStore(instruction.place), value);
  }
  case Kind::Copy:
    return memory_.copy(locateStore(instruction.place), locate(instruction.value));
  case Kind::Create: {
    const ValueId pointer = values_.pointerTo(paths_.fresh(uniqueNumber()));
    values_[pointer].meaning = Meaning::NewObject;
    return assign(instruction.place, pointer);
  }
  case Kind::Share:
    return executeShare(instruction);
  default:
    return;
  }
}

Reference Interpreter::deref(ValueId pointer) {
  const Value &value = values_[pointer];
  const bool isNull =
      value.known.target == none || paths_[value.known.target].kind == Path::Kind::Handle;
  return {isNull ? paths_.fresh(value.known.constant ? uniqueNumber(pointer)
                                                     : mixHash(value.number, id_))
                 : value.known.target,
          value.picker, value.pointsToMany, value.element};
}

ValueId Interpreter::addressOf(Reference place) {
  const ValueId pointer = values_.pointerTo(place.path);
  Value &value = values_[pointer];
  value.pointsToMany = place.isOneOfMany;
  if (const Path &step = paths_[place.path];
      step.kind == Path::Kind::Item && place.picker == none && !paths_[step.parent].hasItem)
    value.element = 0;
  if (place.picker != none) {
    value.picker = place.picker;
    value.inputs.push_back(place.picker);
    value.number = mixHash(value.number, values_[place.picker].number);
  }
  return pointer;
}

Reference Interpreter::locate(ExprId id) {
  const Expr &expr = function_.exprs[id];
  switch (expr.kind) {
  case Expr::Kind::Local:
    return {paths_.root(Path::Kind::Local, expr.a)};
  case Expr::Kind::Global:
    return {paths_.root(Path::Kind::Global, expr.a)};
  case Expr::Kind::Field:
  case Expr::Kind::Item:
  case Expr::Kind::Size: {
    Reference place = locate(expr.a);
    place.path = expr.kind == Expr::Kind::Field
                     ? paths_.child(place.path, Path::Kind::Field, expr.b)
                 : expr.kind == Expr::Kind::Item ? paths_.child(place.path, Path::Kind::Item)
                                                 : paths_.child(place.path, Path::Kind::Size);
    place.isOneOfMany |= expr.kind == Expr::Kind::Item;
    place.element = none;
    return place;
  }
  default:
    return deref(evaluate(expr.kind == Expr::Kind::Deref ? expr.a : id));
  }
}

Reference Interpreter::locateStore(ExprId id) {
  const Reference place = locate(id);
  if (paths_[place.path].kind != Path::Kind::Local)
    writers_[place.path] = {};
  return place;
}

ValueId Interpreter::loadPlace(ExprId id) {
  const Expr &place = function_.exprs[id];
  if (place.kind == Expr::Kind::Local && locals_[place.a].isRegister)
    return locals_[place.a].value != none ? locals_[place.a].value : values_.add(uniqueNumber(id));
  const SymbolId name = nameOf(place);
  switch (solver_.models.variable(name)) {
  case ModelRole::Uniform:
    return values_.add(mixHash(0xdec, name));
  case ModelRole::RankDependent:
    return source(Step::Kind::Declared, none, 1, name);
  case ModelRole::MayVary:
    return source(Step::Kind::Declared, none, confidence::doubtful, name);
  default:
    return memory_.load(locate(id));
  }
}

ValueId Interpreter::evaluate(ExprId id) {
  const Expr &expr = function_.exprs[id];
  switch (expr.kind) {
  case Expr::Kind::Opaque:
    return values_.add(expr.a != 0 ? mixHash(0x0a, expr.a) : uniqueNumber(id));
  case Expr::Kind::Constant:
    return values_.constant(expr.constant());
  case Expr::Kind::Handle: {
    const std::string &name = solver_.program.symbols[expr.a].name;
    if (name == "MPI_COMM_WORLD" || name == "MPI_COMM_SELF")
      return values_.pointerTo(name == "MPI_COMM_WORLD" ? paths_.world : paths_.self);
    const ValueId handle = values_.constant(mixHash(0x4a, expr.a) >> 1);
    values_[handle].known.target = paths_.root(Path::Kind::Handle, expr.a);
    return handle;
  }
  case Expr::Kind::Function:
    return values_.pointerTo(paths_.root(Path::Kind::Function, expr.a));
  case Expr::Kind::Load:
    return loadPlace(expr.a);
  case Expr::Kind::Contents:
    return memory_.contents(locate(expr.a));
  case Expr::Kind::Address:
    return addressOf(locate(expr.a));
  case Expr::Kind::Offset: {
    const ValueId base = evaluate(expr.a);
    const ValueId index = evaluate(expr.b);
    const Reference element = deref(base);
    const ValueId pointer = values_.mix(base, values_.alias(index));
    Value &moved = values_[pointer];
    moved.known.target = element.path;
    moved.pointsToMany = true;
    const std::uint32_t first =
        element.isOneOfMany || values_[base].start != none ? element.element : 0;
    if (const std::int64_t by = values_[index].known.constant.value_or(-1);
        first != none && by >= 0 && by <= UINT16_MAX && !values_[index].mayBeStale)
      moved.element = first + by;
    moved.picker =
        values_[index].known.constant ? element.picker : values_.mix(element.picker, index);
    return pointer;
  }
  case Expr::Kind::Binary: {
    const ValueId left = evaluate(expr.a);
    return values_.binary(expr.op, left, evaluate(expr.b));
  }
  default:
    return loadPlace(id);
  }
}

} // namespace mpilint
