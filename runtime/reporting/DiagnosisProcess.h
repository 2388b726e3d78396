// Has another process diagnose a record, name its places and word the report.
//
// A rank thus loads no library for that, and its report needs neither its heap nor much stack. The
// process is started without copying the address space, so memory that is registered with a network
// adapter is safe. Nothing here allocates after MPI_Init, and all of it is async-signal-safe.
#pragma once

#include "runtime/record/DiagnosisRequest.h"
#include "runtime/record/RunFolder.h"
#include "runtime/recorder/LiveRecord.h"

namespace mpilint::reporting {

/// What it takes to start mpi-lint-diagnose, worked out beforehand.
class DiagnosisProgram : public Part<DiagnosisProgram> {
public:
  DiagnosisProgram();

  /// Makes `socket` its standard input. The program sees neither a child nor a SIGCHLD.
  void start(int socket) const;

  const std::string path;

private:
  std::vector<std::string> settings_;
  std::vector<const char *> environment_;
};

/// How long a diagnosis may take.
inline Clock::duration diagnosisLimit() { return 10s + placement().size * 500us; }

/// It starts with the first image, and ends by itself if it is dropped.
class DiagnosisProcess {
public:
  DiagnosisProcess() = default;
  ~DiagnosisProcess();
  DiagnosisProcess(const DiagnosisProcess &) = delete;
  DiagnosisProcess &operator=(const DiagnosisProcess &) = delete;

  /// Takes a live file or an image. Returns whether it was saved in `folder` too.
  bool add(ByteView record, const RunFolder *folder = nullptr);

  void addObservations(ByteView encoded) { send(PieceHeader::Observations, encoded); }

  /// Copies the report, if there is one, to stderr.
  Verdict finish(const DiagnosisRequest &request);

private:
  void connect();
  void send(PieceHeader::Kind kind, ByteView bytes);

  int socket_ = -1;
  bool failed_ = false;
};

} // namespace mpilint::reporting
