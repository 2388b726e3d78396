// The folder in which a job saves its nodes' images. Everything here is async-signal-safe.
#pragma once

#include "runtime/base/SafeText.h"
#include "runtime/record/Image.h"

namespace mpilint::record {

inline constexpr std::string_view runFolderPrefix = "mpilint-";

/// A folder that only this user can enter. It refuses a link, and a folder that another user owns.
class RunFolder {
public:
  enum class Missing : std::uint8_t { Make, Leave };

  explicit RunFolder(const char *path, Missing missing = Missing::Make);
  ~RunFolder();
  RunFolder(const RunFolder &) = delete;
  RunFolder &operator=(const RunFolder &) = delete;

  explicit operator bool() const { return descriptor_ >= 0; }

  /// A file that takes its name only once it is whole. Until then, an older one stays.
  class Draft {
  public:
    Draft(const RunFolder &folder, const SafeText &name);
    ~Draft();
    Draft(const Draft &) = delete;
    Draft &operator=(const Draft &) = delete;

    void write(ByteView bytes);
    bool commit();

  private:
    int folder_;
    const SafeText &name_;
    SafeText draftName_;
    int file_;
    std::size_t room_ = 0; ///< Writing past it would raise SIGXFSZ.
    bool good_ = true;
  };

  /// Writes a node's file, from a live file or an image. `copy` gets the same bytes in any case.
  bool save(ByteView record, Form form = Form::Image, const ImageSink &copy = nullptr) const;

  /// False if a process on any node has claimed the report before.
  bool claimReport() const;

private:
  int descriptor_ = -1;
};

} // namespace mpilint::record
