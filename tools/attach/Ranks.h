// Finds this user's MPI processes on this node, however they were started.
#pragma once

#include "tools/diagnosis/Records.h"

namespace mpilint::attach {

struct RunningJob {
  int launcher = 0; ///< The process that started this node's ranks, which names the job.
  std::string program;
  std::string library;                       ///< The MPI library's file.
  int worldSize = 0;                         ///< 0 if the launcher does not tell.
  std::map<int, int> ranks;                  ///< The process of each.
  std::optional<diagnosis::LocalJob> record; ///< If it runs under the runtime.
};

/// `wanted` is empty, the ID of a rank's process or of any above it, or the start of a record's ID.
std::vector<RunningJob> findRunningJobs(const std::string &wanted);

/// Whether this process and that job belong to one job of Slurm's, as under `srun --jobid`.
bool sharesAllocation(const RunningJob &job);
bool sharesAllocation(const diagnosis::LocalJob &job);

} // namespace mpilint::attach
