// Words the finding for a sink that varies.
#include "clang-plugin/checks/DivergenceWording.h"

#include <fmt/format.h>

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
  std::string reachText() const {
    return fmt::format("'{}' {} '{}' on only some ranks", evidence_.calleeName(calls_.front()),
                       isCertain_ ? "reaches" : "may reach", collective());
  }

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
    const bool isOnBothSides =
        !otherCalls_.empty() && evidence_.calleeName(otherCalls_.back()) == collective();
    if (isOnBothSides)
      finding_.message =
          fmt::format("ranks {}reach {} by different sequences of collectives",
                      isCertain_ ? "" : "may ", evidence_.collectiveText(calls_.back()));
    else if (calls_.size() > 1)
      finding_.message = reachText();
    else
      finding_.message =
          fmt::format("{} {} called on only some ranks", evidence_.collectiveText(calls_.back()),
                      isCertain_ ? "is" : "may be");
    finding_.hint = "Make the call on every rank, or agree on the condition first with a reduction "
                    "or a broadcast.";
    noteBranch(sink_.site);
    for (const Site decider : sink_.deciders)
      if (evidence_.place(decider).line != evidence_.place(sink_.site).line)
        finding_.notes.push_back(Note{evidence_.place(decider), "this branch then decides"});
    noteExit();
    if (!isOnBothSides)
      return noteOtherSide(" instead");
    finding_.notes.push_back(
        Note{evidence_.place(otherCalls_.front()),
             fmt::format("the other side's sequence differs from this call of '{}' on",
                         evidence_.calleeName(otherCalls_.front()))});
  }

  void noteExit() {
    if (sink_.exit.function == none)
      return;
    const Instruction &exit = evidence_.instruction(sink_.exit);
    if (exit.kind == Instruction::Kind::Call) {
      finding_.notes.push_back(
          Note{evidence_.place(sink_.exit),
               fmt::format("ranks on which '{}' throws skip '{}'", evidence_.calleeName(sink_.exit),
                           evidence_.calleeName(calls_.front()))});
      return;
    }
    const char *word = exit.kind == Instruction::Kind::Return  ? "return"
                       : exit.kind == Instruction::Kind::Throw ? "throw"
                       : exit.has(Instruction::Break)          ? "break"
                       : exit.has(Instruction::Continue)       ? "continue"
                                                               : "goto";
    finding_.notes.push_back(
        Note{evidence_.place(sink_.exit), fmt::format("ranks that take this '{}' skip '{}'", word,
                                                      evidence_.calleeName(calls_.front()))});
  }

  void describeDispatch() {
    finding_.message = reachText();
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

} // namespace

Finding describeDivergence(const Solver &solver, const Evidence &evidence, const Sink &sink,
                           bool isCertain) {
  return Wording(solver, evidence, sink, isCertain).finding();
}

} // namespace mpilint
