// Puts the solver's trails into words, in the user's own names.
#include "clang-plugin/checks/Evidence.h"

#include "clang-plugin/analysis/program/IndirectCalls.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace mpilint {
namespace {

std::string lastPart(llvm::StringRef name) { return name.substr(name.rfind(':') + 1).str(); }

std::string quotedOr(const std::string &name, const char *fallback) {
  return name.empty() ? fallback : "'" + name + "'";
}

} // namespace

std::string Evidence::text(const Function &function, ExprId id, unsigned depth) const {
  constexpr unsigned maxDepth = 16;
  if (id == none || depth > maxDepth)
    return "";
  const Expr &expr = function.exprs[id];
  const auto inner = [&] { return text(function, expr.a, depth + 1); };
  const auto around = [&](const char *before, const char *after) {
    const std::string name = inner();
    return name.empty() ? name : before + name + after;
  };
  switch (expr.kind) {
  case Expr::Kind::Local:
    return function.locals[expr.a];
  case Expr::Kind::Global:
    return lastPart(program_.symbols[expr.a].name);
  case Expr::Kind::Handle:
    return program_.symbols[expr.a].name;
  case Expr::Kind::Field: {
    const std::string owner = inner();
    const std::string name = lastPart(program_.symbols[expr.b].name);
    if (owner.empty() || owner == "*this" || name.empty())
      return name;
    return owner.starts_with('*') ? owner.substr(1) + "->" + name : owner + "." + name;
  }
  case Expr::Kind::Size:
    return around("", ".size()");
  case Expr::Kind::Deref:
    return function.exprs[expr.a].kind == Expr::Kind::Offset ? around("", "[]") : around("*", "");
  case Expr::Kind::Item:
  case Expr::Kind::Load:
  case Expr::Kind::Address:
  case Expr::Kind::Offset:
    return inner();
  default:
    return "";
  }
}

std::vector<Site> Evidence::callsOf(TrailId chain) const {
  std::vector<Step> steps;
  solver_.summaries.appendSteps(chain, steps);
  std::vector<Site> calls;
  for (const Step &step : steps)
    if (instruction(step.site).where.file != none)
      calls.push_back(step.site);
  return calls;
}

std::string Evidence::calleeName(Site call) const {
  const Function &function = program_.functions[call.function];
  const SymbolId named = namedCallee(function, instruction(call));
  if (named != none)
    return program_.symbols[named].name;
  const std::string pointer = text(function, instruction(call).value);
  return pointer.empty() ? "the callback" : pointer.substr(pointer.find_first_not_of('*'));
}

std::string Evidence::argumentText(Site call, std::initializer_list<Role> roles) const {
  const Function &function = program_.functions[call.function];
  const CallInfo *info = solver_.models.mpiCall(namedCallee(function, instruction(call)));
  for (const Role role : roles)
    if (const auto index = info ? info->find(role) : std::nullopt;
        index && *index < instruction(call).argumentCount)
      if (std::string name = text(function, function.argumentsOf(instruction(call))[*index].value);
          !name.empty())
        return name;
  return "";
}

std::string Evidence::collectiveText(Site call) const {
  const std::string comm = argumentText(
      call, {Role::Comm, Role::Win, Role::File, Role::FreedComm, Role::FreedWin, Role::FreedFile});
  return fmt::format("'{}'{}", calleeName(call), comm.empty() ? "" : " on '" + comm + "'");
}

void Evidence::explainCalls(const std::vector<Site> &calls, std::vector<Note> &notes) const {
  constexpr std::size_t maxBetween = 3;
  if (calls.size() < 2)
    return;
  notes.push_back(Note{place(calls.back()), collectiveText(calls.back()) + " is called here"});
  for (std::size_t i = std::min(calls.size() - 2, maxBetween); i > 0; --i)
    notes.push_back(Note{place(calls[i]),
                         fmt::format("'{}' calls '{}' here", program_.nameOf(calls[i].function),
                                     calleeName(calls[i]))});
}

std::vector<Step> Evidence::causeOf(const Witness &witness) const {
  std::vector<Step> steps;
  for (const TrailId trail : witness.trails)
    solver_.summaries.appendSteps(trail, steps);
  llvm::erase_if(steps, [&](const Step &step) {
    return step.site.position >= program_.functions[step.site.function].code.size() ||
           instruction(step.site).where.file == none;
  });
  return steps;
}

std::string Evidence::subjectOf(const Step &step) const {
  switch (step.kind) {
  case Step::Kind::Assigned:
    return text(program_.functions[step.site.function], instruction(step.site).place);
  case Step::Kind::Rank:
    return argumentText(step.site, {Role::Rank});
  case Step::Kind::Received:
    return argumentText(step.site, {Role::RecvBuffer, Role::Buffer, Role::Flag, Role::Index,
                                    Role::VaryingResult, Role::Status});
  case Step::Kind::Reduced:
    return argumentText(step.site, {Role::SendBuffer, Role::RecvBuffer});
  case Step::Kind::Declared:
    return step.symbol == none ? "" : lastPart(program_.symbols[step.symbol].name);
  default:
    return "";
  }
}

std::string Evidence::describe(const Step &step, const std::string &source) const {
  const std::string subject = subjectOf(step);
  const std::string it = quotedOr(subject, "the value");
  switch (step.kind) {
  case Step::Kind::Assigned:
    return source.empty() || source == subject
               ? fmt::format("{} is set here", it)
               : fmt::format("{} is computed from '{}' here", it, source);
  case Step::Kind::Chosen:
    return "the value depends on the side that a rank takes at this branch";
  case Step::Kind::Counted:
    return "the value grows as often as a rank passes this test";
  case Step::Kind::Passed:
    return fmt::format("the value is passed to '{}' here", calleeName(step.site));
  case Step::Kind::Returned:
  case Step::Kind::Called:
    return fmt::format("the value comes from '{}' here", calleeName(step.site));
  case Step::Kind::Rank:
    return fmt::format("{} is set by '{}' here", it, calleeName(step.site));
  case Step::Kind::Received:
    return fmt::format("{} is set by '{}' here, differently on each rank", it,
                       calleeName(step.site));
  case Step::Kind::Membership:
    return fmt::format("the result of '{}' is the same only within a part of the ranks",
                       calleeName(step.site));
  case Step::Kind::MayVary:
    return fmt::format("'{}' may give each rank a different result", calleeName(step.site));
  case Step::Kind::Declared:
    return subject.empty() ? fmt::format("what '{}' gives is declared to depend on the rank",
                                         calleeName(step.site))
                           : fmt::format("{} is declared to depend on the rank", it);
  case Step::Kind::Named:
    return fmt::format("by its name, '{}' gives each rank its own result", calleeName(step.site));
  case Step::Kind::Reduced:
    return fmt::format("the value is each rank's own part in '{}' here, so it looks local",
                       calleeName(step.site));
  }
  return "";
}

void Evidence::explainCause(const std::vector<Step> &all, std::vector<Note> &notes) const {
  // A long trail keeps its two ends, and the branches among its first steps.
  constexpr std::size_t keptAtEnds = 4;
  constexpr std::size_t maxBranches = 3;
  std::vector<Step> steps;
  for (const Step &step : all) {
    const bool isNameless = step.kind == Step::Kind::Assigned && subjectOf(step).empty();
    if (isNameless)
      continue;
    const auto lineOf = [&](const Step &of) {
      return std::pair(instruction(of.site).where.file, instruction(of.site).where.line);
    };
    // One note a line: the assignment of a call's result says less than the call's own step.
    if (!steps.empty() && lineOf(steps.back()) == lineOf(step)) {
      if (step.kind >= Step::Kind::Rank)
        steps.back() = step;
      continue;
    }
    steps.push_back(step);
  }
  std::size_t branches = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const bool isBranch = steps[i].isBranch() && ++branches <= maxBranches;
    if (i >= keptAtEnds && i + keptAtEnds < steps.size() && !isBranch)
      continue;
    const bool hasSource =
        i + 1 < steps.size() && steps[i + 1].site.function == steps[i].site.function;
    notes.push_back(
        Note{place(steps[i].site), describe(steps[i], hasSource ? subjectOf(steps[i + 1]) : "")});
  }
}

} // namespace mpilint
