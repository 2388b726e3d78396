#include "tools/diff/Logs.h"

#include "tools/support/Failure.h"

namespace mpilint::diff {

Log::Log(const fs::path &file) : path_(file), file_(file, std::ios::binary) {
  if (!file_)
    throw Failure("cannot read {}: {}", path_.string(), std::strerror(errno));
  if (!file_.read(reinterpret_cast<char *>(&header_), sizeof header_) ||
      header_.magic != digestMagic)
    throw Failure("{} is no log of digests, or its rank never began to write it", path_.string());
  if (header_.version != digestVersion)
    throw Failure("{} has format version {}, and this mpi-lint reads version {}", path_.string(),
                  header_.version, digestVersion);
  left_ = header_.used;
}

bool Log::read(Event &event) {
  const auto take = [&](void *into, std::size_t size) {
    const auto wanted = static_cast<std::streamsize>(size);
    isShort_ = isShort_ || size > left_ ||
               file_.rdbuf()->sgetn(static_cast<char *>(into), wanted) != wanted;
    left_ = isShort_ ? 0 : left_ - size;
    return !isShort_;
  };
  if (left_ == 0 || !take(static_cast<DigestEvent *>(&event), sizeof(DigestEvent)))
    return false;
  if (event.kind > EventKind::Label || event.extraBytes > mostExtraBytes ||
      static_cast<std::size_t>(event.call) >= callCount)
    throw Failure("{} is damaged", path_.string());
  if (!take(event.extra.data(), roundUp(event.extraBytes, 8)))
    return false;
  if (event.kind == EventKind::Label)
    label_ = textOf(event.data());
  event.index = count_;
  count_ += event.kind < EventKind::Arrival ? 1 : 0;
  return true;
}

bool Log::next(Event &event) {
  while (read(event))
    if (event.kind != EventKind::Label)
      return true;
  return false;
}

bool Log::nextLabel() {
  for (Event event; read(event);)
    if (event.kind == EventKind::Label)
      return true;
  return false;
}

std::string Log::whyCut() const {
  if (isShort_)
    return fmt::format("the end of {} is missing", path_.string());
  if (header_.state == LogState::Full)
    return fmt::format("{} reached digests_max_bytes, or its disk was full", path_.string());
  if (header_.state != LogState::Finished)
    return fmt::format("{} ends before MPI_Finalize", path_.string());
  return "";
}

Run::Run(fs::path theFolder) : folder(std::move(theFolder)) {
  if (!fs::exists(folder / digestFileName(0)))
    throw Failure("{} holds no digests; run the job with MPILINT_OPTIONS=digests={}",
                  folder.string(), folder.string());
  header_ = Log(folder / digestFileName(0)).header();
  if (header_.worldSize <= 0)
    throw Failure("{} is damaged", (folder / digestFileName(0)).string());
}

Log Run::open(int rank) const {
  Log log(folder / digestFileName(rank));
  if (log.header().job != header_.job || log.header().rank != rank)
    throw Failure("{} holds the logs of more than one run", folder.string());
  for (bool isThere = !start; !isThere; isThere = log.label() == start)
    if (!log.nextLabel())
      throw Failure("rank {} of {} never sets the label '{}'{}", rank, folder.string(), *start,
                    log.whyCut().empty() ? "" : "; " + log.whyCut());
  log.restartCount();
  return log;
}

} // namespace mpilint::diff
