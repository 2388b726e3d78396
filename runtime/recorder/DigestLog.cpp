#include "runtime/recorder/DigestLog.h"

#include "runtime/base/Clock.h"
#include "runtime/base/Files.h"
#include "runtime/record/RunFolder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

namespace mpilint::recorder {
namespace {

/// Growing a file past the process's limit would raise SIGXFSZ.
std::size_t largestLog() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return std::min<std::size_t>(std::max(options().digestsMaxBytes, sizeof(DigestHeader)),
                               limit.rlim_cur);
}

} // namespace

int createDigestFile(const std::string &folder, int rank) {
  if (!RunFolder(folder.c_str()))
    throw OptionError("cannot keep digests in '" + folder +
                      "': it must be a folder of your own, or a new one in a folder that exists");
  const std::string path = folder + '/' + digestFileName(rank);
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0 && errno == EEXIST)
    throw OptionError("'" + folder +
                      "' holds the digests of another run; remove it, or name another folder");
  if (file < 0)
    throw OptionError("cannot make '" + path + "': " + std::strerror(errno));
  return file;
}

DigestLog::DigestLog(int file)
    : folder_(absolutePath(options().digests)), file_(file), limit_(largestLog()) {
  void *start = mmap(nullptr, limit_, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (start != MAP_FAILED && reserve(sizeof(DigestHeader)))
    header_ = new (start)
        DigestHeader{digestMagic,      digestVersion,   LogState::Open, live().file->header().job,
                     placement().rank, placement().size};
  else
    std::fprintf(stderr,
                 "mpi-lint: note: rank %d keeps no digests, since it cannot map a file in %s\n",
                 placement().rank, folder_.c_str());
}

/// Touching a page for which the file system has no room would raise SIGBUS.
bool DigestLog::reserve(std::size_t size) {
  if (size <= reserved_)
    return true;
  const std::size_t wanted =
      std::min(limit_, reserved_ + std::clamp(reserved_, 64 * kibibyte, 4096 * kibibyte));
  if (size > wanted || posix_fallocate(file_, static_cast<off_t>(reserved_),
                                       static_cast<off_t>(wanted - reserved_)) != 0)
    return false;
  reserved_ = wanted;
  return true;
}

void DigestLog::add(DigestEvent event, ByteView extra) {
  const std::lock_guard lock(mutex_);
  if (header_ == nullptr || header_->state != LogState::Open)
    return;
  event.extraBytes = extra.size();
  event.time = std::chrono::system_clock::now().time_since_epoch() / 1ns;
  const std::size_t used = header_->used + sizeof event + roundUp(extra.size(), 8);
  if (!reserve(sizeof(DigestHeader) + used)) {
    header_->state = LogState::Full;
    return;
  }
  std::byte *next = reinterpret_cast<std::byte *>(header_ + 1) + header_->used;
  std::ranges::copy(extra, std::ranges::copy(bytesOf(event), next).out);
  shared(header_->used).store(used, std::memory_order_release);
}

void DigestLog::saveNewPaths() {
  std::uint64_t paths = 0;
  for (int local = 0; local < std::ssize(placement().localRanks); ++local)
    live().forEach<RankPaths>(local, ChunkKind::Paths,
                              [&](const RankPaths &own) { paths += shared(own.logUsed); });
  if (std::exchange(pathsSaved_, paths) != paths)
    RunFolder(folder_.c_str()).save(live().file->bytes(), Form::ImageOfLiveJob);
}

void DigestLog::close() {
  if (placement().localRank == 0)
    saveNewPaths();
  const std::lock_guard lock(mutex_);
  if (header_ == nullptr)
    return;
  if (header_->state == LogState::Open)
    header_->state = LogState::Finished;
  std::ignore = ftruncate(file_, static_cast<off_t>(sizeof(DigestHeader) + header_->used));
}

} // namespace mpilint::recorder
