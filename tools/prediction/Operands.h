// What the ranks' operands say: whether another value could change the outcome, and which.
#pragma once

#include "runtime/record/Observations.h"
#include "tools/prediction/GuardTables.h"

namespace mpilint::diagnosis {

class Operands {
public:
  Operands(GuardTables::ComparisonRef source, const Observation &observation);

  /// False if only a marker, or a sign that no rank had, would change the outcome.
  bool canChangeOutcome() const;

  /// "cells was 5 on rank 0, 6 on rank 1": a line for each operand that differs.
  std::vector<std::string> valueLines() const;
  /// "it is 0": what would change the outcome.
  std::string condition() const;

private:
  long double valueOf(const Compared &compared, bool isLeft) const;
  std::string textOf(long double value) const;
  bool varies(bool isLeft) const;

  const GuardTable &table_;
  const GuardTable::Comparison &comparison_;
  const Sample &sample_;
  unsigned members_;
  bool leftVaries_ = varies(true);
  bool rightVaries_ = varies(false);
  /// If one operand is equal on all ranks: its value, and the orders of the other one to it that
  /// would change the outcome.
  long double bound_ = 0;
  unsigned otherOrders_ = 0;
};

} // namespace mpilint::diagnosis
