#include "tools/diagnosis/SourceLine.h"

#include "runtime/base/Spelling.h"

#include <filesystem>
#include <fstream>

namespace mpilint::diagnosis {

std::string sourceLine(const StackFrame &place) {
  std::error_code error;
  if (place.line <= 0 || place.sourceChanged ||
      !std::filesystem::is_regular_file(place.file, error))
    return "";
  std::ifstream file(place.file);
  std::string line;
  for (int number = 0; number < place.line; ++number)
    if (!std::getline(file, line))
      return "";
  return std::string(trim(line));
}

} // namespace mpilint::diagnosis
