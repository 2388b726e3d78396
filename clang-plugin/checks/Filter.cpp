// Leaves out the findings that the user does not want to see.
#include "clang-plugin/checks/Filter.h"

#include "clang-plugin/project/Suppression.h"

#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <set>

namespace mpilint {

void keepWanted(std::vector<Finding> &findings, const Project &project, CheckSet checks) {
  std::map<std::string, Suppressions> byFile;
  const auto isSuppressed = [&](const Place &place, Check check) {
    if (!byFile.contains(place.file)) {
      const auto source = llvm::MemoryBuffer::getFile(place.file);
      byFile.try_emplace(place.file, source ? (*source)->getBuffer() : "");
    }
    return byFile.at(place.file).covers(place.line, checkInfo(check).name);
  };
  std::erase_if(findings, [&](const Finding &finding) {
    return !checks.has(finding.check) || project.excludes(finding.place.file) ||
           isSuppressed(finding.place, finding.check) ||
           std::ranges::any_of(finding.notes, [&](const Note &note) {
             return note.isBranch && isSuppressed(note.place, finding.check);
           });
  });

  std::set<std::pair<Place, Check>> seen;
  std::erase_if(findings, [&](const Finding &finding) {
    return !seen.emplace(finding.place, finding.check).second;
  });
  std::ranges::sort(findings);
}

} // namespace mpilint
