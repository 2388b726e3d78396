// Finds and reads the records of jobs, for `mpi-lint status` and `mpi-lint report`.
#pragma once

#include "runtime/record/RunFolder.h"
#include "runtime/snapshot/Snapshot.h"
#include "tools/diagnosis/Layer.h"

#include <filesystem>
#include <stdexcept>

namespace mpilint::diagnosis {

/// Its message names the cause.
struct RecordError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A job of this user with files in this node's shared memory.
struct LocalJob {
  std::string id;
  std::string program;
  std::int64_t startedAt = 0;
  int ranks = 0;
  bool live = false;
  std::vector<std::filesystem::path> files;
};

/// The newest first.
std::vector<LocalJob> findLocalJobs();

/// Does not disturb a live job.
Snapshot readJob(const LocalJob &job);

/// Throws unless the folder is there, or can be made.
void requireFolder(const RunFolder &opened, const std::filesystem::path &folder);

/// Copies this node's part of a job into `folder`, which it makes if need be. Run on every node,
/// that gives a record of the whole job.
void saveJob(const LocalJob &job, const std::filesystem::path &folder);

/// Reads a run folder, or one node's file.
Snapshot readRecord(const std::filesystem::path &path);

/// The one run folder that `path` holds, or else `path` itself. Throws if it holds several.
std::filesystem::path resolveRunFolder(const std::filesystem::path &path);

struct FoundRecord {
  Snapshot snapshot;
  std::filesystem::path place;
};

/// The newest among the run folders in `folder` and the records that its programs left on this
/// node. Failing that, the newest that any dead job left there.
FoundRecord readLatestRecord(const std::filesystem::path &folder);

} // namespace mpilint::diagnosis
