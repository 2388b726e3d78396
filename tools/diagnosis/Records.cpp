#include "tools/diagnosis/Records.h"

#include "runtime/base/Options.h"
#include "runtime/record/NodeFile.h"
#include "runtime/record/RunFolder.h"
#include "runtime/snapshot/SnapshotBuilder.h"

#include <cerrno>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <functional>
#include <sys/stat.h>
#include <unistd.h>

namespace mpilint::diagnosis {

using namespace record;
namespace fs = std::filesystem;

namespace {

fs::path sharedMemoryFolder() {
  const char *text = std::getenv(optionsVariable);
  return parseOptions(text != nullptr ? text : "").shmDir;
}

/// Of a link itself, not of its target.
std::optional<uid_t> ownerOf(const fs::path &path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

std::vector<fs::path> recordsIn(const fs::path &folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    if (entry->path().extension() == recordSuffix)
      files.push_back(entry->path());
  // By node number.
  std::ranges::sort(files, {}, [](const fs::path &path) {
    return std::pair<std::size_t, const std::string &>(path.native().size(), path.native());
  });
  return files;
}

/// In a folder that all may write to, another user's entry must not stand in for ours.
bool isPlanted(const fs::path &entry, const fs::path &folder) {
  return ownerOf(entry) != geteuid() && ownerOf(entry) != ownerOf(folder / ".");
}

fs::file_time_type writtenAt(const fs::path &file) {
  std::error_code error;
  return fs::last_write_time(file, error);
}

/// Those that hold a record, the newest first.
std::vector<fs::path> runFoldersIn(const fs::path &folder) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> byTime;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    if (entry->path().filename().native().starts_with(runFolderPrefix) &&
        !isPlanted(entry->path(), folder))
      if (const std::vector<fs::path> files = recordsIn(entry->path()); !files.empty())
        byTime.emplace(writtenAt(files[0]), entry->path().lexically_normal());
  std::vector<fs::path> folders;
  for (const auto &[time, path] : byTime)
    folders.push_back(path);
  return folders;
}

Snapshot readFiles(const std::vector<fs::path> &files) {
  SnapshotBuilder builder;
  bool live = false;
  for (const fs::path &path : files) {
    const auto file = NodeFile::read(path);
    builder.add(file ? file->bytes() : ByteView(), fmt::format("'{}'", path.native()));
    live |= file && load<NodeHeader>(file->bytes()).form == Form::Live && file->isAlive();
  }
  Snapshot snapshot = std::move(builder).finish();
  if (snapshot.hosts.empty())
    throw RecordError(snapshot.gaps.empty() ? "the job has ended" : snapshot.gaps.front());
  snapshot.live |= live;
  return snapshot;
}

} // namespace

std::vector<LocalJob> findLocalJobs() {
  std::vector<LocalJob> jobs;
  for (const std::string &path : listNodeFiles(sharedMemoryFolder())) {
    const auto file = NodeFile::read(path);
    const auto header = load<NodeHeader>(file ? file->bytes() : ByteView());
    if (header.magic != magic || header.job == 0)
      continue;
    auto job = std::ranges::find(jobs, jobName(header.job), &LocalJob::id);
    if (job == jobs.end())
      job = jobs.insert(job, {jobName(header.job),
                              std::string(header.program.view()),
                              header.startedAt,
                              header.worldSize,
                              false,
                              {}});
    job->live |= file->isAlive();
    job->files.emplace_back(path);
  }
  return jobs;
}

Snapshot readJob(const LocalJob &job) { return readFiles(job.files); }

void requireFolder(const RunFolder &opened, const fs::path &folder) {
  if (!opened)
    throw RecordError(fmt::format("cannot save in '{}': it must be a folder of your own, or a new "
                                  "name in one that you can write to",
                                  folder.native()));
}

void saveJob(const LocalJob &job, const fs::path &folder) {
  const RunFolder target(folder.c_str());
  requireFolder(target, folder);
  for (const fs::path &path : job.files) {
    const auto file = NodeFile::read(path);
    if (!file)
      throw RecordError("the job has ended");
    if (!target.save(file->bytes(), job.live ? Form::ImageOfLiveJob : Form::Image))
      throw RecordError(
          fmt::format("cannot write to '{}': {}", folder.native(), std::strerror(errno)));
  }
}

Snapshot readRecord(const fs::path &path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!error && fs::is_directory(status))
    const fs::directory_iterator readable(path, error);
  if (error)
    throw RecordError(fmt::format("cannot read '{}': {}", path.native(), error.message()));
  if (!fs::is_directory(status))
    return readFiles({path});
  const std::vector<fs::path> files = recordsIn(path);
  if (files.empty())
    throw RecordError(fmt::format("'{}' holds no record: a run folder has files named node-N{}",
                                  path.native(), recordSuffix));
  return readFiles(files);
}

fs::path resolveRunFolder(const fs::path &path) {
  const std::vector<fs::path> folders = runFoldersIn(path);
  if (folders.empty() || !recordsIn(path).empty())
    return path;
  if (folders.size() == 1)
    return folders.front();
  std::string list;
  for (const fs::path &folder : folders)
    list += "\n  " + folder.native();
  throw RecordError(fmt::format("'{}' holds {} run folders; name one of them, the newest first:{}",
                                path.native(), folders.size(), list));
}

FoundRecord readLatestRecord(const fs::path &folder) {
  std::vector<fs::path> files = recordsIn(folder);
  std::erase_if(files, [&](const fs::path &path) { return isPlanted(path, folder); });
  fs::path place = folder;
  if (const std::vector<fs::path> folders = runFoldersIn(folder);
      !folders.empty() &&
      (files.empty() || writtenAt(recordsIn(folders[0])[0]) > writtenAt(files[0]))) {
    place = folders[0];
    files = recordsIn(place);
  }

  // The node's shared memory does not tell in which folder a job ran, only where its program lies.
  std::optional<FoundRecord> foreign;
  std::error_code error;
  const std::string here = fs::canonical(folder, error) / "";
  for (const LocalJob &job : findLocalJobs()) {
    if (job.live || (!files.empty() && writtenAt(job.files[0]) <= writtenAt(files[0])))
      continue;
    FoundRecord left{readJob(job), job.files[0]};
    if (!left.snapshot.modules.empty() && left.snapshot.modules[0].path.starts_with(here))
      return left;
    if (!foreign)
      foreign = std::move(left);
  }
  if (!files.empty()) {
    FoundRecord own{readFiles(files), place};
    if (foreign && foreign->snapshot.job != own.snapshot.job)
      own.snapshot.gaps.push_back(
          fmt::format("A later job of '{}' has left a record on this node: mpi-lint report {}",
                      foreign->snapshot.program, foreign->place.native()));
    return own;
  }
  if (!foreign)
    throw RecordError(fmt::format("no record in '{}', and no job has left one on this node; for a "
                                  "job that is still running, use 'mpi-lint status'",
                                  folder.native()));
  foreign->snapshot.gaps.emplace_back("This folder holds no record. This is the last one that a "
                                      "job left on this node, and it may have run elsewhere.");
  return std::move(*foreign);
}

} // namespace mpilint::diagnosis
