#include "runtime/base/Files.h"

#include "runtime/record/NodeFile.h"

#include <cerrno>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mpilint::record {
namespace {

std::string userPrefix() { return fmt::format("mpilint-{}-", geteuid()); }

struct flock lockOn(int localRank) {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_start = std::max(localRank, 0);
  lock.l_len = localRank < 0 ? 0 : 1;
  return lock;
}

bool isOwnFile(const struct stat &status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid();
}

} // namespace

NodeFile::NodeFile(std::string path, int descriptor, std::span<std::byte> bytes)
    : path_(std::move(path)), descriptor_(descriptor), bytes_(bytes) {}

NodeFile::~NodeFile() {
  munmap(bytes_.data(), bytes_.size());
  if (descriptor_ >= 0)
    close(descriptor_);
}

std::unique_ptr<NodeFile> NodeFile::map(const std::string &path, int descriptor, int protection) {
  if (descriptor < 0)
    return nullptr;
  struct stat status{};
  void *start = MAP_FAILED;
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    start = mmap(nullptr, status.st_size, protection, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) {
    close(descriptor);
    return nullptr;
  }
  const std::span bytes(static_cast<std::byte *>(start), status.st_size);
  return std::unique_ptr<NodeFile>(new NodeFile(path, descriptor, bytes));
}

std::unique_ptr<NodeFile> NodeFile::create(const std::string &path, int rankCount) {
  const std::size_t size = rankAreaOffset(rankCount);
  // Growing a file past this limit raises SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
    return nullptr;
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0)
    return nullptr;
  // If this fails the file stays empty, and cannot be mapped.
  [[maybe_unused]] const int grown = ftruncate(descriptor, static_cast<off_t>(size));
  auto file = map(path, descriptor, PROT_READ | PROT_WRITE);
  if (file && file->commit(file->bytes_.data(), headerCapacity))
    return file;
  unlink(path.c_str());
  return nullptr;
}

std::unique_ptr<NodeFile> NodeFile::join(const std::string &path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  auto file = map(path, descriptor, PROT_READ | PROT_WRITE);
  struct stat status{};
  return file && fstat(descriptor, &status) == 0 && isOwnFile(status) ? std::move(file) : nullptr;
}

std::unique_ptr<NodeFile> NodeFile::read(const std::string &path) {
  return map(path, open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), PROT_READ);
}

std::unique_ptr<NodeFile> NodeFile::createPrivate() {
  const std::size_t size = rankAreaOffset(1);
  // Shared, because each thread's frames are mapped a second time.
  void *start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return nullptr;
  return std::unique_ptr<NodeFile>(new NodeFile("", -1, {static_cast<std::byte *>(start), size}));
}

bool NodeFile::commit(const void *start, std::size_t size) const {
  if (descriptor_ < 0 || size == 0)
    return true;
  const off_t offset = static_cast<const std::byte *>(start) - bytes_.data();
  return TEMP_FAILURE_RETRY(fallocate(descriptor_, 0, offset, static_cast<off_t>(size))) == 0;
}

void NodeFile::markAlive(int localRank) const {
  const struct flock lock = lockOn(localRank);
  fcntl(descriptor_, F_SETLK, &lock);
}

bool NodeFile::isAlive(int localRank) const {
  struct flock lock = lockOn(localRank);
  return fcntl(descriptor_, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

void NodeFile::remove() const {
  if (!path_.empty())
    unlink(path_.c_str());
}

std::string nodeFilePath(const std::string &folder, std::uint64_t token) {
  return fmt::format("{}/{}{:016x}{}", folder, userPrefix(), token, recordSuffix);
}

std::vector<std::string> listNodeFiles(const std::string &folder) {
  const std::string prefix = userPrefix();
  std::vector<std::tuple<time_t, long, std::string>> found;
  for (const std::string &name : namesIn(folder)) {
    const std::string path = folder + '/' + name;
    struct stat status{};
    if (name.starts_with(prefix) && name.ends_with(recordSuffix) &&
        lstat(path.c_str(), &status) == 0 && isOwnFile(status))
      found.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path);
  }
  std::ranges::sort(found, std::greater{});
  std::vector<std::string> paths;
  for (auto &file : found)
    paths.push_back(std::move(std::get<2>(file)));
  return paths;
}

void pruneNodeFiles(const std::string &folder) {
  const auto paths = listNodeFiles(folder);
  if (paths.size() <= keptNodeFiles)
    return;
  std::size_t dead = 0;
  for (const auto &path : paths) {
    const auto file = NodeFile::read(path);
    if (file && !file->isAlive() && ++dead > keptNodeFiles)
      file->remove();
  }
}

std::string jobName(std::uint64_t job) { return fmt::format("{:08x}", job >> 32); }

} // namespace mpilint::record
