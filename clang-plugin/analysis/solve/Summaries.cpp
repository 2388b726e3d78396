// Gets the record for each function and context: an earlier one that still holds, or a new one.
#include "clang-plugin/analysis/solve/Summaries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

namespace mpilint {

/// Brings summaries into the tables of the one function that is being analysed, and notes each
/// question. Nothing else of the rest of the program reaches that analysis.
class Summaries::Callees final : public SummarySource {
public:
  Callees(Summaries &all, const Tables &tables, Trails &trails)
      : all_(all), tables_(tables), trails_(trails) {}

  const Summary *summary(FunctionId function, const Context &context) override {
    std::string bytes = writeContext(tables_, context);
    const std::pair key(function, bytes.empty() ? 0 : llvm::xxh3_64bits(bytes));
    if (const auto found = asked_.find(key); found != asked_.end())
      return found->second;

    const RunId run = answers.emplace_back(all_.answer(function, bytes));
    questions.push_back({tables_.identities.ofSymbol(tables_.program.functions[function].symbol),
                         std::move(bytes), all_.hashOf(run)});
    if (run == none)
      return asked_[key] = nullptr;
    const std::uint32_t question = questions.size() - 1;
    Summary &summary = summaries_.emplace_back(
        all_.runs_[run].record.summary(tables_, Record::Part::Whole, [&](std::uint32_t number) {
          return trails_.borrow(question, number);
        }));
    summary.id = question;
    return asked_[key] = &summary;
  }

  std::vector<Question> questions;
  std::vector<RunId> answers;

private:
  Summaries &all_;
  const Tables &tables_;
  Trails &trails_;
  llvm::DenseMap<std::pair<FunctionId, std::uint64_t>, const Summary *> asked_;
  std::deque<Summary> summaries_;
};

Summaries::Summaries(const PreparedProgram &prepared, Paths &paths, Wanted wanted,
                     RecordCache &cache, Linker linker)
    : prepared_(prepared), tables_{prepared.program, prepared.identities, paths}, wanted_(wanted),
      cache_(cache), linker_(std::move(linker)), latest_(prepared.program.functions.size(), none),
      isSettled_(latest_.size()), nextSpecial_(latest_.size()) {}

void Summaries::update(FunctionId function, Purpose purpose) {
  latest_[function] = analyze(function, function, {}, purpose);
  isSettled_[function] = purpose == Purpose::General;
}

Summaries::RunId Summaries::answer(FunctionId function, std::string_view context) {
  constexpr unsigned maxDepth = 6;
  if (context.empty() || !isSettled_[function])
    return latest_[function];
  const std::pair key(function, llvm::xxh3_64bits(context));
  if (const auto found = special_.find(key); found != special_.end())
    return found->second;
  if (specialDepth_ >= maxDepth)
    return none;

  ++specialDepth_;
  const RunId run = analyze(function, nextSpecial_++, context, Purpose::Special);
  --specialDepth_;
  return special_.try_emplace(key, run).first->second;
}

// While the answers are the same, a new analysis would ask the same next question. So asking has no
// effect that a check without the cache would lack.
bool Summaries::stillHolds(Run &run) {
  run.answers.clear();
  return llvm::all_of(run.record.questions(), [&](const Question &question) {
    const FunctionId callee =
        tables_.program.definition(tables_.identities.symbolOf(question.callee));
    return hashOf(run.answers.emplace_back(answer(callee, question.context))) == question.answer;
  });
}

Summaries::RunId Summaries::analyze(FunctionId function, SummaryId id, std::string_view context,
                                    Purpose purpose) {
  const std::uint64_t mode =
      static_cast<unsigned>(purpose) << 2 | unsigned{wanted_.doubtful} << 1 | wanted_.branches;
  const std::uint64_t key =
      mixHash(mixHash(tables_.identities.ofCode(function), llvm::xxh3_64bits(context)), mode);

  Run run{function, id, Record({}), {}};
  const auto holds = [&](const RecordCache::Entry &earlier) {
    run.record = Record(earlier.second);
    return stillHolds(run);
  };
  if (llvm::any_of(cache_.find(key), holds)) {
    cache_.keep(run.record.bytes());
  } else {
    Paths paths(tables_.identities.ofSymbols());
    Trails trails;
    const Tables own{tables_.program, tables_.identities, paths};
    Callees callees(*this, own, trails);
    auto [summary, facts] = summarize(
        {prepared_, callees, paths, trails, function, readContext(own, context), purpose, wanted_});
    if (purpose == Purpose::Draft)
      facts = {};
    run.record =
        Record(cache_.add(writeRecord(own, trails, key, callees.questions, summary, facts)));
    run.answers = std::move(callees.answers);
  }

  if (!runs_.empty())
    run.firstTrail = runs_.back().firstTrail + runs_.back().record.linkCount();
  if (purpose != Purpose::Draft) {
    llvm::SmallVector<SummaryId, 32> callees;
    for (const RunId callee : run.answers)
      callees.push_back(callee == none ? none : runs_[callee].id);
    linker_(function, purpose, read(run, Record::Part::Outline),
            run.record.facts(tables_, function, callees, run.firstTrail));
  }
  runs_.push_back(std::move(run));
  return runs_.size() - 1;
}

Summary Summaries::read(const Run &run, Record::Part part) const {
  Summary summary = run.record.summary(tables_, part, [&](std::uint32_t number) {
    return run.firstTrail + run.record.linkOfTrail(number);
  });
  summary.id = run.id;
  return summary;
}

Summary Summaries::of(FunctionId function, Record::Part part) const {
  return read(runs_[latest_[function]], part);
}

Trails::Link Summaries::linkOf(TrailId trail) const {
  const Run *run = &*std::prev(std::ranges::upper_bound(runs_, trail, {}, &Run::firstTrail));
  for (std::uint32_t at = trail - run->firstTrail;;) {
    Trails::Link link = run->record.link(tables_.identities, run->function, at);
    if (link.kind != Trails::Link::Kind::Borrowed) {
      link.first += run->firstTrail;
      link.second += run->firstTrail;
      return link;
    }
    run = &runs_[run->answers[link.first]];
    at = run->record.linkOfTrail(link.second);
  }
}

void Summaries::appendSteps(TrailId trail, std::vector<Step> &steps) const {
  for (std::vector<TrailId> stack{trail}; trail != none && !stack.empty();) {
    const Trails::Link link = linkOf(stack.back());
    stack.pop_back();
    if (link.kind == Trails::Link::Kind::Join)
      stack.insert(stack.end(), {link.second, link.first});
    else
      steps.push_back(link.step);
  }
}

Step Summaries::lastStep(TrailId trail) const {
  llvm::SmallVector<TrailId, 8> passed;
  Trails::Link link = linkOf(trail);
  for (; link.kind == Trails::Link::Kind::Join; link = linkOf(link.second)) {
    if (const auto found = lastSteps_.find(link.second); found != lastSteps_.end()) {
      link.step = found->second;
      break;
    }
    passed.push_back(link.second);
  }
  for (const TrailId tail : passed)
    lastSteps_.try_emplace(tail, link.step);
  return link.step;
}

} // namespace mpilint
