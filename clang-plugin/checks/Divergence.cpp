// divergent-collective, divergent-argument and maybe-divergent: picks one finding for each cause.
#include "clang-plugin/checks/Divergence.h"

#include "clang-plugin/analysis/Confidence.h"
#include "clang-plugin/checks/DivergenceWording.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <map>
#include <set>

namespace mpilint {
namespace {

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
      return step.isBranch() && has(step.site) && lineOf(step.site) != lineOf(candidate.sink->site);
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

/// Whether a reader sees from the condition alone that it differs.
bool isPlain(const Solver &solver, const Sink &sink) {
  return sink.testsRank || !solver.tellingNameOf(sink).name.empty();
}

bool endsJob(const Solver &solver, const Sink &sink) {
  return !solver.summary(solver.trails.last(sink.chain).site.function)->returns;
}

/// The solver weighs each field by all its stores. The one way that we would show may be
/// far-fetched all the same: each branch on it in another function may well change nothing that
/// matters.
float plausibility(const Solver &solver, const Sink &sink, const std::vector<Step> &cause) {
  if (isPlain(solver, sink))
    return 1;
  const float perBranch = solver.distantBranch + 0.1F;
  float weight = 1;
  bool hasCount = false;
  for (const Step &step : cause)
    if (step.isBranch() && step.site.function != sink.site.function &&
        (step.kind == Step::Kind::Chosen || std::exchange(hasCount, true)))
      weight *= perBranch;
  // So far away, it is more likely that we have lost track of which communicator it was.
  if (!cause.empty() && cause.back().kind == Step::Kind::Membership &&
      cause.back().site.function != sink.site.function)
    weight *= perBranch;
  // Error checks stand on every value that a code computes, so some long way leads to one of them.
  constexpr std::size_t shortCause = 7;
  const float perStep = 1 - (1 - perBranch) / (endsJob(solver, sink) ? 1.5F : 10);
  return weight * std::pow(perStep, std::max(cause.size(), shortCause) - shortCause);
}

/// The certain ones first, and among those, causes before their consequences.
std::vector<Candidate> findCandidates(const Solver &solver, const Evidence &evidence, float least) {
  std::vector<Candidate> candidates;
  Lines suspects(evidence);
  for (const Sink &sink : solver.sinks) {
    const float weight = solver.confidenceOf(sink);
    if (sink.kind == Sink::Kind::Observed || weight < least)
      continue;
    Candidate &candidate = candidates.emplace_back(&sink, weight, evidence.causeOf(sink));
    candidate.weight =
        std::max(weight * plausibility(solver, sink, candidate.cause), confidence::possible);
    if (candidate.isBranch() && candidate.weight >= confidence::certain)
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
/// or it is one fault, so only the first few findings that share it keep their weight.
class CommonCauses {
public:
  CommonCauses(const Solver &solver, const Evidence &evidence)
      : solver_(solver), evidence_(evidence) {}

  /// From 0 to 1, what is left of its weight after the findings before it.
  float weigh(const Candidate &candidate) {
    const Sink &sink = *candidate.sink;
    if (isPlain(solver_, sink) || candidate.cause.empty())
      return 1;
    const std::vector<Site> calls = evidence_.callsOf(sink.chain);
    // Error checks stand on every value that a code parses, so one wrong step meets hundreds.
    const bool isErrorExit = endsJob(solver_, sink);
    const unsigned sharers = countSharers(candidate, isErrorExit);
    if (sharers > maxSharers)
      return 0;
    // A collective that some routine makes now and then, although its callers treat it as local.
    const bool isOccasional =
        calls.size() > 2 && sink.weight < 1 && ++collectives_[calls[calls.size() - 2]] > 3;
    const bool isFaint = isErrorExit || candidate.weight < confidence::received;
    return isOccasional || sharers > (isFaint ? 3 : maxSharers / 2) || repeatsCause(candidate)
               ? confidence::doubtful
               : 1;
  }

private:
  static constexpr unsigned maxSharers = 24;

  /// The most findings that share with it a step that may be wrong, in another function.
  unsigned countSharers(const Candidate &candidate, bool isErrorExit) {
    constexpr std::size_t nearSource = 3;
    const bool isArgument = candidate.sink->kind == Sink::Kind::Argument;
    std::set<Site> steps;
    unsigned most = 0;
    for (const auto [index, step] : llvm::enumerate(candidate.cause)) {
      const bool isFar = index + nearSource < candidate.cause.size();
      if (step.site.function != candidate.sink->site.function &&
          (step.kind == Step::Kind::Chosen || (isFar && (isErrorExit || isArgument))) &&
          steps.insert(step.site).second)
        most = std::max(most, ++steps_[step.site]);
    }
    return most;
  }

  /// Whether an earlier finding in its function stems from the same branch or message there.
  bool repeatsCause(const Candidate &candidate) {
    const auto origin = llvm::find_if(candidate.cause, [&](const Step &step) {
      return step.site.function == candidate.sink->site.function &&
             (step.kind == Step::Kind::Chosen || step.kind == Step::Kind::Received ||
              (step.kind == Step::Kind::Assigned && candidate.sink->kind == Sink::Kind::Argument));
    });
    return origin != candidate.cause.end() && !origins_.insert(origin->site).second;
  }

  const Solver &solver_;
  const Evidence &evidence_;
  std::map<Site, unsigned> steps_;
  std::map<Site, unsigned> collectives_;
  std::set<Site> origins_;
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
    candidate.weight *= commonCauses.weigh(candidate);
    if (candidate.weight < least)
      continue;

    Finding finding =
        describeDivergence(solver, evidence, sink, candidate.weight >= confidence::certain);
    const auto [earlier, isNew] = byPlace.try_emplace(finding.place, findings.size());
    if (isNew) {
      // The way to the rank says more than a name, where it is sure or ends in the rank itself.
      if (const TellingName told = solver.tellingNameOf(sink);
          !told.name.empty() && !sink.testsRank &&
          solver.dependences.likelihood(sink.vertex) < confidence::certain)
        finding.notes.push_back(Note{evidence.place(sink.site),
                                     fmt::format("by its name, '{}' is {}", told.name,
                                                 told.kind == TellingName::Kind::Rank
                                                     ? "the rank"
                                                     : "a count that each rank has for itself")});
      else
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
