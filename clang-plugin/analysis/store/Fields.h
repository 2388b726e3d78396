// The fields of summaries and facts, in the order in which they are stored. Each list serves both
// writing and reading. Numbers that refer to a table say which.
#pragma once

#include "clang-plugin/analysis/facts/Facts.h"

namespace mpilint::stored {

template <class T, class Plain>
concept Either = std::is_same_v<std::remove_const_t<T>, Plain>;

void fields(auto &io, Either<Known> auto &x) {
  io(x.constant);
  io.paths(x.target, x.entry);
}

void fields(auto &io, Either<Leaf> auto &x) {
  io(x.kind, x.assumes, x.isCoordinate);
  io.paths(x.path, x.uniformOn);
  io.trails(x.trail);
}

void fields(auto &io, Either<Outcome> auto &x) {
  io(x.known, x.number, x.leaves, x.picker, x.pointsToMany, x.isOneOfSeveral, x.accumulates,
     x.mayBeNegative, x.isNewOrNull, x.meaning, x.agreement);
}

void fields(auto &io, Either<Effect> auto &x) {
  io(x.value, x.hasRest, x.rest, x.recordedNames, x.isPossible, x.depth);
  io.paths(x.path, x.like);
}

void fields(auto &io, Either<Event> auto &x) {
  io(x.kind, x.blocks, x.isReduction, x.arguments, x.alternatives);
  io.paths(x.comm);
  io.trails(x.chain);
}

void fields(auto &io, Either<Lane> auto &x) {
  io(x.sequence, x.assumes, x.kinds, x.loops, x.indexed, x.waits);
  io.paths(x.comm);
  io.trails(x.chain);
}

void fields(auto &io, Either<Input> auto &x) {
  io(x.height, x.ifMerged, x.isInDoubt);
  io.paths(x.path, x.comm);
}

void fields(auto &io, Either<Colour> auto &x) {
  io(x.number);
  io.paths(x.entry, x.comm);
}

void fields(auto &io, Either<Belief> auto &x) {
  io(x.operation);
  io.paths(x.entry);
  io.trails(x.trail);
}

void fields(auto &io, Either<Forwarded> auto &x) {
  io(x.role, x.assumes);
  io.paths(x.entry, x.comm);
  io.trails(x.chain);
}

void fields(auto &io, Either<Context::value_type> auto &x) {
  io.paths(x.first);
  io(x.second);
}

void outline(auto &io, Either<Summary> auto &x) {
  io(x.collectives.lanes, x.collectives.always, x.inputs);
}

void rest(auto &io, Either<Summary> auto &x) {
  io(x.collectives.sequence, x.collectives.leading, x.collectives.leadingIsAll, x.returns,
     x.endsInOrder, x.targetsDiffer, x.returnsStatus, x.effects, x.forwarded, x.colours, x.beliefs,
     x.throwCondition);
  io.paths(x.latch);
  for (auto *entries : {&x.steering, &x.extents})
    io.each(*entries, [&](auto &path) { io.paths(path); });
}

void fields(auto &io, Either<Sink> auto &x) {
  io(x.kind, x.site, x.assumes, x.deciders, x.exit, x.role, x.arguments, x.returnsStatus,
     x.reportsError);
  io.paths(x.comm);
  io.trails(x.chain, x.otherChain);
  io.symbol(x.origin);
}

void fields(auto &io, Either<Origin> auto &x) {
  io(x.kind, x.assumes, x.isCoordinate);
  io.paths(x.path, x.comm);
  io.trails(x.trail);
}

void fields(auto &io, Either<ConcurrentCall> auto &x) {
  io(x.site, x.indexed, x.startsThread, x.inLoop);
  io.paths(x.comm);
  io.trails(x.chain);
}

void fields(auto &io, Either<Facts::Requirement> auto &x) { io(x.sink, x.origins, x.counterpart); }

void fields(auto &io, Either<Facts::Passed> auto &x) {
  io.callee(x.callee);
  io(x.origins, x.counterpart);
  io.paths(x.path, x.comm);
}

void fields(auto &io, Either<Facts::Store> auto &x) {
  io(x.isOwn, x.origins, x.isCount);
  io.paths(x.cell);
}

void fields(auto &io, Either<Facts> auto &x) {
  io(x.requirements, x.passed, x.stores, x.counterparts, x.concurrentCalls, x.gaveUp);
  for (auto *cells : {&x.agreed, &x.ranks, &x.extents})
    io.each(*cells, [&](auto &cell) { io.paths(cell); });
  for (auto *names : {&x.mixed, &x.gridParts, &x.coordinates, &x.cut})
    io.each(*names, [&](auto &name) { io.symbol(name); });
  io.each(x.holders, [&](auto &holder) {
    io.symbol(holder.name);
    io(holder.kind);
  });
  io.each(x.ranksIn, [&](auto &names) {
    io.symbol(names.first);
    io.symbol(names.second);
  });
  io.each(x.statuses, [&](auto &use) {
    io.function(use.first);
    io(use.second);
  });
}

} // namespace mpilint::stored
