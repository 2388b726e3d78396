// Runs the blocks of one function on abstract values, once each and in order. A function with a
// loop is run twice: the first run only learns what each loop writes.
#include "clang-plugin/analysis/execute/Blocks.h"

#include "clang-plugin/analysis/execute/Calls.h"
#include "clang-plugin/analysis/execute/Expressions.h"
#include "clang-plugin/analysis/execute/Joins.h"

#include <llvm/ADT/STLExtras.h>

namespace mpilint::execution {
namespace {

void classifyLocals(Execution &run) {
  std::vector<unsigned> stores(run.locals.size());
  const auto localOf = [&](ExprId id) {
    return id != none && run.function.exprs[id].kind == Expr::Kind::Local ? run.function.exprs[id].a
                                                                          : none;
  };
  const auto escape = [&](ExprId id) {
    if (localOf(id) != none)
      run.locals[localOf(id)].escapes = true;
  };
  std::vector<std::uint32_t> lastUse(run.function.exprs.size());
  std::uint32_t loopEnd = 0;
  for (BlockId at = 0; at < run.flow.unwindExit(); ++at) {
    if (run.flow[at].loopEnd != none)
      loopEnd = std::max(loopEnd, run.flow[run.flow[at].loopEnd].end);
    for (std::uint32_t position = run.flow[at].begin; position < run.flow[at].end; ++position) {
      const Instruction &instruction = run.function.code[position];
      const std::uint32_t until = std::max(position, loopEnd);
      for (const ExprId used : {instruction.place, instruction.value, instruction.object})
        if (used != none)
          lastUse[used] = until;
      for (const Argument &argument : run.function.argumentsOf(instruction))
        lastUse[argument.value] = until;
      if (instruction.kind == Instruction::Kind::Copy)
        escape(instruction.value);
      if (instruction.kind == Instruction::Kind::Copy ||
          instruction.kind == Instruction::Kind::Fill ||
          instruction.has(Instruction::ReturnsObject))
        escape(instruction.place);
      else if (localOf(instruction.place) != none)
        ++stores[localOf(instruction.place)];
    }
  }
  for (ExprId id = run.function.exprs.size(); id-- > 0;) {
    const Expr &expr = run.function.exprs[id];
    if (expr.kind == Expr::Kind::Local)
      run.locals[expr.a].lastUse = std::max(run.locals[expr.a].lastUse, lastUse[id]);
    if (expr.hasSecondOperand())
      lastUse[expr.b] = std::max(lastUse[expr.b], lastUse[id]);
    if (expr.hasFirstOperand()) {
      lastUse[expr.a] = std::max(lastUse[expr.a], lastUse[id]);
      if (expr.kind != Expr::Kind::Load)
        escape(expr.a);
    }
  }
  run.locals[Function::resultLocal].lastUse = none;
  for (std::uint32_t i = Function::firstParameter + run.function.parameterCount;
       i < run.locals.size(); ++i)
    run.locals[i].isRegister =
        stores[i] == 1 && !run.locals[i].escapes && run.function.locals[i].empty();
}

// A `main` that ends with `exit` would otherwise be one long error path.
bool isEndOfMain(const Execution &run) {
  return run.prepared.program.isMain(run.id) &&
         std::all_of(run.function.code.begin() + run.position + 1, run.function.code.end(),
                     [](const Instruction &later) {
                       return later.kind == Instruction::Kind::Stop ||
                              later.kind == Instruction::Kind::Return ||
                              later.kind == Instruction::Kind::Assign ||
                              later.has(Instruction::Cleanup);
                     });
}

void leaveBlock(Execution &run, const Instruction &last, bool returns) {
  Block &block = run.flow[run.block];
  block.successors = block.targets;
  if (!returns)
    block.successors[0] = none;
  if (last.kind == Instruction::Kind::Branch) {
    const ValueId condition = run.trace.conditions[run.block] = evaluate(run, last.value);
    const Value &tested = run.values[condition];
    if (tested.known.constant && !tested.mayBeStale && run.trustsConstants)
      block.successors[*tested.known.constant != 0] = none;
    else if (const Value &pointer = run.values[subjectOf(run, run.block)];
             pointer.meaning == Meaning::NewObject &&
             Values::keyOf(pointer.number) == Values::keyOf(tested.number))
      // A rank that runs out of memory is lost, whatever it does next.
      block.successors[pointer.number == tested.number] = none;
    else if (last.has(Instruction::ErrorIfTrue) || last.has(Instruction::ErrorIfFalse))
      block.successors[last.has(Instruction::ErrorIfFalse)] = none;
  } else if (last.kind == Instruction::Kind::Return) {
    const Slot *returned =
        run.memory.find(run.memory.state, run.paths.root(Path::Kind::Local, Function::resultLocal));
    const ValueId result = run.trace.results[run.block] = returned ? returned->value : none;
    // A rank that fails out of `main` without finalising takes the job with it.
    if (result != none && run.values[result].known.constant.value_or(0) != 0 &&
        run.prepared.program.isMain(run.id) &&
        (run.trace.occurrences.empty() || run.trace.occurrences.back().block != run.block ||
         run.trace.occurrences.back().onlyReleases()))
      block.successors[0] = none;
  }
  if (block.isBranch())
    send(run, block.successors[1], run.memory.state);
  if (const BlockId next = block.successors[block.successors[0] == none]; next != none)
    send(run, next, std::move(run.memory.state));
}

void runBlock(Execution &run) {
  const Block &block = run.flow[run.block];
  for (run.position = block.begin;; ++run.position) {
    const Instruction &instruction = run.function.code[run.position];
    const bool isLast = run.position + 1 == block.end;
    bool returns = true;
    if (instruction.kind == Instruction::Kind::Call)
      returns = executeCall(run, instruction);
    else
      execute(run, instruction);
    if (!returns && isEndOfMain(run)) {
      run.flow[run.block].successors[0] = run.flow.returnExit();
      return send(run, run.flow.returnExit(), std::move(run.memory.state));
    }
    if (isLast)
      return leaveBlock(run, instruction, returns);
    if (!returns)
      return;
  }
}

void runBlocks(Execution &run, BlockId end) {
  run.trace = Execution::Trace();
  run.trace.arrivals.resize(run.flow.size());
  run.trace.conditions.assign(run.flow.size(), none);
  run.trace.results.assign(run.flow.size(), none);
  run.trace.endsInOrder.assign(run.flow.size(), false);
  run.memory.written.clear();
  run.trustsConstants = true;
  run.trace.arrivals[0].push_back({none, {}});
  for (run.block = 0; run.block < end; ++run.block) {
    Block &block = run.flow[run.block];
    if (run.isFinalRun)
      run.memory.written.clear();
    else
      run.firstWriteOf.push_back(run.memory.written.size());
    run.trace.firstValues.push_back(run.values.size());
    block.successors = {none, none};
    block.reached = !run.trace.arrivals[run.block].empty();
    if (!block.reached)
      continue;
    run.position = run.block < run.flow.unwindExit() ? block.begin : run.function.code.size();
    mergeArrivals(run);
    run.trustsConstants &= run.isFinalRun || !block.inLoop;
    if (block.loopEnd != none && run.isFinalRun)
      enterLoop(run);
    if (run.block < run.flow.unwindExit()) {
      runBlock(run);
    } else if (run.block != run.flow.end()) {
      block.successors[0] = run.flow.end();
      send(run, run.flow.end(), {});
      if (run.block == run.flow.returnExit())
        run.trace.exitState = std::move(run.memory.state);
    }
  }
}

// Freeing waits for nobody, so a rank that is about to end the job may do it alone.
void dropReleasesBeforeAbort(Execution &run) {
  std::erase_if(run.trace.occurrences, [&](const Occurrence &call) {
    return run.flow[call.block].doomed && call.onlyReleases();
  });
}

} // namespace

void executeFunction(Execution &run) {
  classifyLocals(run);
  BlockId pastLoops = run.flow.size();
  while (pastLoops > 0 && !run.flow[pastLoops - 1].inLoop)
    --pastLoops;
  if (pastLoops > 0) {
    runBlocks(run, pastLoops);
    run.firstWriteOf.push_back(run.memory.written.size());
    run.firstWrites = std::move(run.memory.written);
  }
  run.isFinalRun = true;
  runBlocks(run, run.flow.size());

  run.flow.findGuards();
  dropReleasesBeforeAbort(run);
  connectGates(run);
  run.summary.colours = run.values.settleColours();
  run.summary.returns = run.flow[run.flow.returnExit()].reached;
  run.summary.endsInOrder = !run.summary.returns && llvm::is_contained(run.trace.endsInOrder, true);
}

} // namespace mpilint::execution
