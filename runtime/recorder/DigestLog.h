// This rank's log of digests. It is a mapped file, so what it holds outlives a kill.
#pragma once

#include "runtime/record/DigestFormat.h"
#include "runtime/recorder/LiveRecord.h"

namespace mpilint::recorder {

/// Gives a new file's descriptor, or throws an OptionError. It replaces no earlier run's log.
int createDigestFile(const std::string &folder, int rank);

class DigestLog : public Part<DigestLog> {
public:
  explicit DigestLog(int file);

  void add(DigestEvent event, ByteView extra = {});
  void close();

  /// The node's record gives the paths their names, so its first rank keeps a copy beside the logs.
  /// This does nothing unless a rank has taken a new path since the last time.
  void saveNewPaths();

  const bool mayReadBuffers = areBuffersOnHost();

private:
  bool reserve(std::size_t size);

  const std::string folder_;
  const int file_;
  std::size_t limit_;
  std::size_t reserved_ = 0;
  DigestHeader *header_ = nullptr; ///< Null if the file could not be mapped.
  std::mutex mutex_;
  std::uint64_t pathsSaved_ = 0;
};

} // namespace mpilint::recorder
