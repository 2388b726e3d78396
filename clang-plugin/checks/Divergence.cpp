// divergent-collective, divergent-argument and maybe-divergent.
#include "clang-plugin/checks/Divergence.h"

#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/checks/Evidence.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace mpilint {
namespace {

class Wording {
public:
  Wording(const Solver &solver, const Evidence &evidence, const Sink &sink, bool isCertain)
      : solver_(solver), evidence_(evidence), sink_(sink), isCertain_(isCertain),
        calls_(evidence.callsOf(sink.chain)), otherCalls_(evidence.callsOf(sink.otherChain)) {}

  Finding finding() {
    const bool startsAtCall = sink_.kind == Sink::Kind::Sharing;
    if (startsAtCall)
      calls_.insert(calls_.begin(), sink_.site);
    finding_.place = evidence_.place(calls_.front());
    finding_.function = solver_.program.nameOf(sink_.site.function);
    finding_.check = !isCertain_         ? Check::MaybeDivergent
                     : isAboutArgument() ? Check::DivergentArgument
                                         : Check::DivergentCollective;
    evidence_.explainCalls(calls_, finding_.notes);
    switch (sink_.kind) {
    case Sink::Kind::Branch:
      describeBranch();
      break;
    case Sink::Kind::Dispatch:
      describeDispatch();
      break;
    case Sink::Kind::Sharing:
      describeSharing();
      break;
    case Sink::Kind::Argument:
      describeArgument();
      break;
    case Sink::Kind::ArmArguments:
      describeArms();
      break;
    case Sink::Kind::InPlace:
      describeInPlace();
      break;
    case Sink::Kind::Observed:
      break;
    }
    return std::move(finding_);
  }

private:
  bool isAboutArgument() const {
    return sink_.kind == Sink::Kind::Argument ||
           (sink_.kind == Sink::Kind::ArmArguments && sink_.role != Role::Comm);
  }
  std::string collective() const { return evidence_.calleeName(calls_.back()); }

  void noteBranch(Site site) {
    const Instruction &branch = evidence_.instruction(site);
    finding_.notes.push_back(
        Note{evidence_.place(site),
             branch.kind == Instruction::Kind::Call ? "this call may throw on only some ranks"
             : branch.has(Instruction::Loop) ? "ranks may run this loop different numbers of times"
                                             : "ranks may take different sides of this branch",
             true});
  }

  void noteOtherSide(const std::string &how) {
    if (otherCalls_.empty())
      return;
    finding_.notes.push_back(Note{evidence_.place(otherCalls_.back()),
                                  fmt::format("the other side calls {}{}",
                                              evidence_.collectiveText(otherCalls_.back()), how)});
  }

  void describeBranch() {
    finding_.message =
        calls_.size() > 1
            ? fmt::format("'{}' {} '{}' on only some ranks", evidence_.calleeName(calls_.front()),
                          isCertain_ ? "reaches" : "may reach", collective())
            : fmt::format("{} {} called on only some ranks",
                          evidence_.collectiveText(calls_.back()), isCertain_ ? "is" : "may be");
    finding_.hint = "Make the call on every rank, or agree on the condition first with a reduction "
                    "or a broadcast.";
    noteBranch(sink_.site);
    for (const Site decider : sink_.deciders)
      if (evidence_.place(decider).line != evidence_.place(sink_.site).line)
        finding_.notes.push_back(Note{evidence_.place(decider), "this branch then decides"});
    noteOtherSide(" instead");
  }

  void describeDispatch() {
    finding_.message =
        fmt::format("'{}' {} '{}' on only some ranks", evidence_.calleeName(calls_.front()),
                    isCertain_ ? "reaches" : "may reach", collective());
    finding_.hint =
        "Give every target of this call the same collectives, or pick one on all ranks.";
    finding_.notes.push_back(
        Note{evidence_.place(sink_.site), "ranks may call different functions here", true});
  }

  void describeSharing() {
    finding_.message = fmt::format(
        "only some ranks keep this object alive, and its destructor reaches '{}'", collective());
    finding_.hint = "Keep the same owners on every rank, or copy out the data that is needed.";
    noteBranch(sink_.deciders.front());
  }

  void describeArgument() {
    finding_.message =
        fmt::format("{} of '{}' {} between ranks",
                    sink_.role == Role::Other        ? "an argument"
                    : sink_.role == Role::SendBuffer ? "the use of MPI_IN_PLACE in the send buffer"
                                                     : fmt::format("the {}", roleText(sink_.role)),
                    collective(), isCertain_ ? "differs" : "may differ");
    finding_.hint = "Pass the same value on every rank: compute it from uniform data, or agree on "
                    "it first.";
  }

  std::string valueText(const Known &known) const {
    if (!known.constant)
      return "a variable";
    return known.target != none ? solver_.program.symbols[solver_.paths[known.target].index].name
                                : std::to_string(*known.constant);
  }

  void describeArms() {
    noteBranch(sink_.site);
    if (sink_.role == Role::Comm) {
      finding_.message = fmt::format("ranks {}call '{}' on different communicators at this point",
                                     isCertain_ ? "" : "may ", collective());
      finding_.hint = "Visit the communicators in the same order on every rank.";
      return noteOtherSide(" first");
    }
    finding_.message =
        fmt::format("the {} of '{}' is {} on some ranks and {} on others", roleText(sink_.role),
                    collective(), valueText(sink_.arguments[0]), valueText(sink_.arguments[1]));
    finding_.hint = "Pass the same value on both sides of the branch, or agree on the condition.";
    noteOtherSide(" with " + valueText(sink_.arguments[1]));
  }

  void describeInPlace() {
    finding_.message = fmt::format(
        "every rank that gets here passes MPI_IN_PLACE to '{}', which only the root may",
        collective());
    finding_.hint = "On the other ranks, pass the data as the send buffer.";
  }

  const Solver &solver_;
  const Evidence &evidence_;
  const Sink &sink_;
  bool isCertain_;
  std::vector<Site> calls_;
  std::vector<Site> otherCalls_;
  Finding finding_;
};

struct Candidate {
  const Sink *sink;
  float weight;
  std::vector<Step> cause;
  bool comesLater = false;

  bool isBranch() const {
    return sink->kind == Sink::Kind::Branch || sink->kind == Sink::Kind::ArmArguments;
  }
};

/// Lines of source, so that the instances of a template and the operands of `&&` count as one.
class Lines {
public:
  explicit Lines(const Evidence &evidence) : evidence_(evidence) {}

  void add(Site site) { lines_.insert(lineOf(site)); }
  bool has(Site site) const { return lines_.contains(lineOf(site)); }
  /// Whether a branch on one of them, other than its own, decides the candidate's value.
  bool explain(const Candidate &candidate) const {
    return llvm::any_of(candidate.cause, [&](const Step &step) {
      return step.kind == Step::Kind::Chosen && has(step.site) &&
             lineOf(step.site) != lineOf(candidate.sink->site);
    });
  }

private:
  std::pair<SymbolId, std::uint32_t> lineOf(Site site) const {
    const Location where = evidence_.instruction(site).where;
    return {where.file, where.line};
  }

  const Evidence &evidence_;
  std::set<std::pair<SymbolId, std::uint32_t>> lines_;
};

/// The certain ones first, and among those, causes before their consequences.
std::vector<Candidate> findCandidates(const Solver &solver, const Evidence &evidence, float least) {
  std::vector<Candidate> candidates;
  Lines suspects(evidence);
  for (const Sink &sink : solver.sinks) {
    const float weight = solver.confidenceOf(sink);
    if (sink.kind == Sink::Kind::Observed || weight < least)
      continue;
    candidates.push_back({&sink, weight, evidence.causeOf(sink)});
    if (candidates.back().isBranch() && weight >= confidence::certain)
      suspects.add(sink.site);
  }
  for (Candidate &candidate : candidates)
    candidate.comesLater = candidate.weight < confidence::certain || suspects.explain(candidate);
  llvm::sort(candidates, [](const Candidate &a, const Candidate &b) {
    return std::tuple(a.comesLater, b.weight, a.sink) < std::tuple(b.comesLater, a.weight, b.sink);
  });
  return candidates;
}

/// Code in use does not hang in many places for one far-fetched reason. Either the reason is wrong
/// or it is one fault, so only the first few findings that share it stay certain.
class CommonCauses {
public:
  CommonCauses(const Solver &solver, const Evidence &evidence)
      : solver_(solver), evidence_(evidence) {}

  bool isOneTooMany(const Candidate &candidate) {
    constexpr std::size_t longCause = 7;
    const Sink &sink = *candidate.sink;
    const auto chosen = llvm::find_if(candidate.cause, [&](const Step &step) {
      return step.kind == Step::Kind::Chosen && step.site.function != sink.site.function;
    });
    bool isCommon = chosen != candidate.cause.end() && candidate.weight < confidence::received &&
                    ++faintBranches_[chosen->site] > 2;

    // Error checks stand on every value that a code parses, so one wrong step meets hundreds.
    const std::vector<Site> calls = evidence_.callsOf(sink.chain);
    const bool isErrorExit = !solver_.summary(calls.back().function)->returns;
    const auto branches = llvm::count_if(
        candidate.cause, [](const Step &step) { return step.kind == Step::Kind::Chosen; });
    isCommon |= isErrorExit && branches > 1 &&
                candidate.weight < 1 + confidence::doubtful - solver_.distantBranch;
    if (candidate.cause.size() < longCause)
      return isCommon;
    // A long way to the rank and a long way to the collective seldom both hold in a large program.
    isCommon |= !isErrorExit && sink.weight < 1.3F - solver_.distantBranch;
    std::set<Site> steps;
    for (const Step &step : llvm::ArrayRef(candidate.cause).drop_back(longCause / 2))
      if (step.site.function != sink.site.function &&
          (isErrorExit || step.kind == Step::Kind::Chosen) && steps.insert(step.site).second)
        isCommon |= ++steps_[step.site] > (isErrorExit ? 2 : 12);
    // A collective that some routine makes now and then, although its callers treat it as local.
    if (calls.size() > 2 && sink.weight < 1)
      isCommon |= ++collectives_[calls[calls.size() - 2]] > 3;
    return isCommon;
  }

private:
  const Solver &solver_;
  const Evidence &evidence_;
  std::map<Site, unsigned> faintBranches_;
  std::map<Site, unsigned> steps_;
  std::map<Site, unsigned> collectives_;
};

} // namespace

void checkDivergence(const Solver &solver, CheckSet checks, std::vector<Finding> &findings) {
  const float least =
      checks.has(Check::MaybeDivergent) ? confidence::possible : confidence::certain;
  const Evidence evidence(solver);
  Lines seen(evidence);
  Lines guilty(evidence);
  std::map<Place, std::size_t> byPlace;
  CommonCauses commonCauses(solver, evidence);
  for (Candidate &candidate : findCandidates(solver, evidence, least)) {
    const Sink &sink = *candidate.sink;
    if (candidate.isBranch() && seen.has(sink.site))
      continue;
    // Once ranks have parted, all that they then compute differs too.
    const bool isConsequence = guilty.explain(candidate);
    if (candidate.isBranch())
      seen.add(sink.site);
    if (candidate.isBranch() && candidate.weight >= confidence::certain)
      guilty.add(sink.site);
    if (isConsequence)
      continue;
    if (commonCauses.isOneTooMany(candidate))
      candidate.weight *= confidence::doubtful;
    if (candidate.weight < least)
      continue;

    Finding finding =
        Wording(solver, evidence, sink, candidate.weight >= confidence::certain).finding();
    const auto [earlier, isNew] = byPlace.try_emplace(finding.place, findings.size());
    if (isNew) {
      evidence.explainCause(candidate.cause, finding.notes);
      findings.push_back(std::move(finding));
      continue;
    }
    constexpr std::size_t maxNotes = 14;
    Finding &first = findings[earlier->second];
    const Place branch = evidence.place(sink.site);
    if (candidate.isBranch() && first.check == finding.check && first.notes.size() < maxNotes &&
        llvm::none_of(first.notes, [&](const Note &note) { return note.place == branch; }))
      first.notes.push_back(Note{branch, "ranks may also part at this branch", true});
  }
}

} // namespace mpilint
