#include "runtime/record/RunFolder.h"

#include "runtime/record/NodeFile.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace mpilint::record {

RunFolder::RunFolder(const char *path, Missing missing) {
  if (missing == Missing::Make)
    mkdir(path, 0700);
  descriptor_ = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  struct stat status{};
  if (descriptor_ >= 0 && (fstat(descriptor_, &status) != 0 || status.st_uid != geteuid())) {
    close(descriptor_);
    descriptor_ = -1;
  }
}

RunFolder::~RunFolder() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

RunFolder::Draft::Draft(const RunFolder &folder, const SafeText &name)
    : folder_(folder.descriptor_), name_(name), draftName_(name) {
  draftName_ << "." << getpid();
  file_ = openat(folder_, draftName_.get(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0)
    room_ = limit.rlim_cur;
}

RunFolder::Draft::~Draft() {
  good_ = false;
  commit();
}

void RunFolder::Draft::write(ByteView bytes) {
  good_ = good_ && file_ >= 0 && bytes.size() <= room_ && writeAll(file_, textOf(bytes));
  room_ -= bytes.size();
}

bool RunFolder::Draft::commit() {
  if (file_ < 0)
    return false;
  if (close(std::exchange(file_, -1)) == 0 && good_ &&
      renameat(folder_, draftName_.get(), folder_, name_.get()) == 0)
    return true;
  unlinkat(folder_, draftName_.get(), 0);
  return false;
}

bool RunFolder::save(ByteView record, Form form, const ImageSink &copy) const {
  SafeText name;
  name << "node-" << load<NodeHeader>(record).node << recordSuffix;
  Draft draft(*this, name);
  writeImage(record, form, [&](ByteView piece) {
    draft.write(piece);
    if (copy)
      copy(piece);
  });
  return draft.commit();
}

bool RunFolder::claimReport() const {
  // Making a folder is atomic on network file systems too.
  return mkdirat(descriptor_, "reported", 0700) == 0 || errno != EEXIST;
}

} // namespace mpilint::record
