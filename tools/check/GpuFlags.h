// Has Clang read the host side of what nvcc or hipcc would compile.
#pragma once

#include "tools/check/Flags.h"

namespace mpilint {

/// What a command says about GPUs.
class GpuCommand {
public:
  /// `flat` has no response files left. nvcc's own spellings in it become Clang's.
  GpuCommand(const ParseJob &job, Words &flat);

  /// What nvcc hands the host's code to, which may be an MPI wrapper; or nothing.
  const std::string &hostCompiler() const { return hostCompiler_; }

  /// Adds the language, and the headers that such a compiler finds by itself.
  void addTo(ParseJob &job) const;

private:
  enum class Dialect { None, Cuda, Hip };

  void translateNvcc(Words &flat);

  Dialect family_ = Dialect::None; ///< Of the compiler, whatever the file's language.
  Dialect language_ = Dialect::None;
  bool isSycl_ = false;
  bool isRelocatable_ = false;
  std::string hostCompiler_;
  std::string toolkit_;
};

/// If those errors of Clang's say that a toolkit's headers are missing, what to do about it.
std::optional<std::string> explainMissingToolkit(const std::string &errors);

} // namespace mpilint
