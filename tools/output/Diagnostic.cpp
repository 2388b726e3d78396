// Fingerprints of diagnostics. Baselines store them, so a change here needs a new baseline version.
#include "tools/output/Diagnostic.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mpilint {
namespace {

/// Leaves white space out, so that indenting a line again does not make its finding new.
std::string digest(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

std::string_view codeAt(const Place &place, Sources &sources) {
  std::string_view line = sources.line(place.file, place.line).value_or("");
  return line.substr(0, std::min(line.find("//"), line.find("/*", place.column)));
}

} // namespace

void identify(std::vector<Diagnostic> &diagnostics, Sources &sources) {
  std::map<std::string, unsigned> twins;
  for (Diagnostic &diagnostic : diagnostics) {
    const Place &place = diagnostic.place;
    diagnostic.identity = digest(fmt::format("{}\n{}\n{}\n{}", diagnostic.check,
                                             fs::path(place.file).filename().string(),
                                             diagnostic.function, codeAt(place, sources)));
    std::string context = sources.relative(place.file);
    for (const Note &note : diagnostic.notes)
      context += fmt::format("\n{}", codeAt(note.place, sources));
    diagnostic.context = digest(context).substr(0, 8);
    diagnostic.fingerprint =
        fmt::format("{}:{}", diagnostic.identity, ++twins[diagnostic.identity]);
  }
}

} // namespace mpilint
