// Puts the solver's trails into words, in the user's own names.
#pragma once

#include "clang-plugin/analysis/solve/Solver.h"

namespace mpilint {

class Evidence {
public:
  explicit Evidence(const Solver &solver) : solver_(solver), program_(solver.program) {}

  const Instruction &instruction(Site site) const {
    return program_.functions[site.function].code[site.position];
  }
  Place place(Site site) const { return program_.place(instruction(site).where); }

  /// The calls of a chain that stand in the source: the outermost first, the collective last.
  std::vector<Site> callsOf(TrailId chain) const;
  std::string calleeName(Site call) const;
  /// Such as "'MPI_Allreduce' on 'comm'".
  std::string collectiveText(Site call) const;
  /// Notes from the collective up to, but without, the outermost call.
  void explainCalls(const std::vector<Site> &calls, std::vector<Note> &notes) const;

  /// From the sink's value back to its source.
  std::vector<Step> causeOf(const Witness &witness) const;
  void explainCause(const std::vector<Step> &steps, std::vector<Note> &notes) const;

private:
  /// As in the source, or empty where the IR has no name for it.
  std::string text(const Function &function, ExprId id, unsigned depth = 0) const;
  std::string argumentText(Site call, std::initializer_list<Role> roles) const;
  std::string subjectOf(const Step &step) const;
  std::string describe(const Step &step, const std::string &source) const;

  const Solver &solver_;
  const Program &program_;
};

} // namespace mpilint
