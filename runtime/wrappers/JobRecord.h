// Finds out where the job's ranks are, and gives each node its live record.
#pragma once

#include "runtime/recorder/LiveRecord.h"

namespace mpilint::wrappers {

class JobRecord {
public:
  /// Collective. Fills in the job's placement.
  explicit JobRecord(bool isOneNode);

  /// Removes the node's file. The mapping stays, since calls that are under way still write to it.
  static void close();

private:
  LiveRecord record_;
};

} // namespace mpilint::wrappers
