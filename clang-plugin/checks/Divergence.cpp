// divergent-collective, divergent-argument and maybe-divergent: one finding for each call.
#include "clang-plugin/checks/Divergence.h"

#include "clang-plugin/analysis/facts/Policy.h"
#include "clang-plugin/analysis/program/TellingNames.h"
#include "clang-plugin/checks/DivergenceWording.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace mpilint {
namespace {

/// Lines of source, so that the instances of a template and the operands of `&&` count as one.
using Line = std::pair<SymbolId, std::uint32_t>;

struct Candidate {
  const Sink *sink = nullptr;
  Assumptions assumes;
  std::vector<Step> cause;
  /// Set where a name is the only evidence.
  TellingName told;
  Place place;
  bool followsAnother = false;

  bool isBranch() const {
    return sink->kind == Sink::Kind::Branch || sink->kind == Sink::Kind::ArmArguments;
  }
};

class Divergences {
public:
  Divergences(const Solver &solver, std::vector<Finding> &findings)
      : solver_(solver), evidence_(solver), findings_(findings) {}

  void report(bool takesDoubtful) {
    for (const Candidate &candidate : findCandidates(takesDoubtful))
      add(candidate);
    groupByCause();
  }

private:
  Line lineOf(Site site) const {
    const Location where = evidence_.instruction(site).where;
    return {where.file, where.line};
  }

  /// A branch among `lines`, other than its own, that decides the candidate's value.
  template <class Lines>
  const Step *decidedBy(const Candidate &candidate, const Lines &lines) const {
    const auto found = llvm::find_if(candidate.cause, [&](const Step &step) {
      return step.isBranch() && lines.contains(lineOf(step.site)) &&
             lineOf(step.site) != lineOf(candidate.sink->site);
    });
    return found == candidate.cause.end() ? nullptr : &*found;
  }

  std::optional<Candidate> candidateFor(const Dependences::LinkedSink &linked,
                                        bool takesDoubtful) const {
    const Sink &sink = linked.sink;
    if (const std::optional<Witness> witness = solver_.witness(linked)) {
      if (isDoubtful(witness->assumes) && !takesDoubtful)
        return std::nullopt;
      return Candidate{&sink, witness->assumes, evidence_.causeOf(*witness)};
    }
    if (!takesDoubtful || sink.kind != Sink::Kind::Branch)
      return std::nullopt;
    const TellingName told = nameTestedAt(solver_.program, sink.site, sink.origin);
    if (told.name.empty() || told.isAmbiguous)
      return std::nullopt;
    return Candidate{&sink, sink.assumes | Assumption::Name, {}, told};
  }

  /// Those that are on by default first, and among those, causes before their consequences.
  std::vector<Candidate> findCandidates(bool takesDoubtful) const {
    std::vector<Candidate> candidates;
    std::set<Line> suspects;
    for (const Dependences::LinkedSink &linked : solver_.dependences.sinks()) {
      std::optional<Candidate> candidate = linked.sink.kind == Sink::Kind::Observed
                                               ? std::nullopt
                                               : candidateFor(linked, takesDoubtful);
      if (!candidate)
        continue;
      candidate->place = evidence_.place(linked.sink.site);
      if (candidate->isBranch() && !isDoubtful(candidate->assumes))
        suspects.insert(lineOf(linked.sink.site));
      candidates.push_back(std::move(*candidate));
    }
    for (Candidate &candidate : candidates)
      candidate.followsAnother = decidedBy(candidate, suspects);
    llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
      return std::forward_as_tuple(isDoubtful(a.assumes), a.followsAnother, a.assumes, a.place) <
             std::forward_as_tuple(isDoubtful(b.assumes), b.followsAnother, b.assumes, b.place);
    });
    return candidates;
  }

  void addNote(std::size_t finding, Note note) {
    std::vector<Note> &notes = findings_[finding].notes;
    if (llvm::none_of(notes, [&](const Note &known) { return known.place == note.place; }))
      notes.push_back(std::move(note));
  }

  void add(const Candidate &candidate) {
    const Sink &sink = *candidate.sink;
    const bool isCertain = !isDoubtful(candidate.assumes);
    if (candidate.isBranch() && !seen_.insert(lineOf(sink.site)).second)
      return;
    Finding finding = describeDivergence(solver_, evidence_, sink, isCertain);
    // Once ranks have parted in a function, what they go on to compute there differs too.
    const Step *earlier = decidedBy(candidate, guilty_);
    const bool isConsequence = earlier && earlier->site.function == sink.site.function;
    const auto known = byPlace_.find(finding.place);
    std::size_t index = findings_.size();
    if (isConsequence) {
      index = guilty_.at(lineOf(earlier->site));
      if (isCertain)
        addNote(index, {finding.place, "the ranks then differ at this call too"});
    } else if (known != byPlace_.end()) {
      index = known->second;
      if (candidate.isBranch() && findings_[index].check == finding.check)
        addNote(index, {candidate.place, "ranks may also part at this branch", true});
    } else {
      explain(candidate, finding);
      byPlace_.emplace(finding.place, index);
      findings_.push_back(std::move(finding));
      noteCause(candidate, index);
    }
    if (candidate.isBranch() && isCertain)
      guilty_.emplace(lineOf(sink.site), index);
  }

  void explain(const Candidate &candidate, Finding &finding) const {
    evidence_.explainCause(candidate.cause, finding.notes);
    if (!candidate.told.name.empty())
      finding.notes.push_back(
          {candidate.place, fmt::format("by its name, '{}' is {}", candidate.told.name,
                                        candidate.told.kind == TellingName::Kind::Rank
                                            ? "the rank"
                                            : "a count that each rank has for itself")});
    std::vector<std::string> assumed;
    for (const AssumptionInfo &info : candidate.assumes.list())
      assumed.push_back(fmt::format("{} ({})", info.text, info.name));
    if (!assumed.empty())
      finding.notes.push_back(
          {candidate.place, fmt::format("this assumes that {}", fmt::join(assumed, "; that "))});
  }

  /// A cause is the first step in another function, short of the call that gives the rank.
  void noteCause(const Candidate &candidate, std::size_t index) {
    for (const Step &step : candidate.cause)
      if (step.site.function != candidate.sink->site.function && step.kind != Step::Kind::Rank)
        return byCause_[{evidence_.place(step.site), findings_[index].check}].push_back(index);
  }

  void groupByCause() {
    for (const auto &[cause, sharers] : byCause_)
      for (const std::size_t index : sharers)
        if (sharers.size() > 1)
          findings_[index].notes.push_back(
              {cause.first, fmt::format("{} findings share this cause", sharers.size())});
  }

  const Solver &solver_;
  const Evidence evidence_;
  std::vector<Finding> &findings_;
  std::set<Line> seen_;
  /// The branches of the findings that are on by default, and those findings.
  std::map<Line, std::size_t> guilty_;
  std::map<Place, std::size_t> byPlace_;
  std::map<std::pair<Place, Check>, std::vector<std::size_t>> byCause_;
};

} // namespace

void checkDivergence(const Solver &solver, CheckSet checks, std::vector<Finding> &findings) {
  Divergences(solver, findings).report(checks.has(Check::MaybeDivergent));
}

} // namespace mpilint
