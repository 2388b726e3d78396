// A libFuzzer target for the readers of digests, evidence, stacks and baselines;
// docs/record-format.md tells how to run it.
#include "runtime/record/DigestFormat.h"
#include "tools/attach/Describe.h"
#include "tools/attach/Saved.h"
#include "tools/diagnosis/Text.h"
#include "tools/diff/Compare.h"
#include "tools/output/Baseline.h"
#include "tools/output/Formats.h"
#include "tools/output/RunEvidence.h"

#include <fstream>

using namespace mpilint;

namespace {

fs::path write(const fs::path &file, std::string_view contents) {
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file.parent_path();
}

void readDigests(std::string_view rest) {
  const std::string_view magic(record::digestMagic.data(), record::digestMagic.size());
  const std::array<fs::path, 2> folders{"fuzzed/a", "fuzzed/b"};
  for (int log = 0; log < 4; ++log) {
    const std::size_t length = std::min(rest.find(magic, 1), rest.size());
    write(folders[log / 2] / record::digestFileName(log % 2), rest.substr(0, length));
    rest.remove_prefix(length);
  }
  diagnosis::problemsText(diff::compareRuns({folders, "", {}}));
}

void readEvidence(std::string_view text) {
  const auto evidence = diagnosis::readEvidence(write("fuzzed/a.evidence.json", text));
  std::vector<fs::path> files;
  for (const diagnosis::GuardEvidence &guard : evidence.guards)
    files.emplace_back(guard.branch.file);
  Sources sources("", files);
  CheckOutcome outcome = outcomeOf(evidence, sources);
  identify(outcome.findings, sources);
  checkText(outcome, sources, false);
  evenGuardsText(outcome, true);
  checkSarif(outcome, sources);
}

void readStacks(std::string_view text) {
  diagnosis::statusText(attach::describe(*attach::readStacks(write("fuzzed/stacks-0.json", text))));
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer prescribes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) try {
  const std::string_view input(reinterpret_cast<const char *>(data), size);
  if (input.starts_with(record::digestMagic.data()))
    readDigests(input);
  else if (!input.starts_with('{'))
    Baseline(write("fuzzed/baseline", input) / "baseline");
  else if (input.find("guards") != input.npos)
    readEvidence(input);
  else
    readStacks(input);
  return 0;
} catch (const std::runtime_error &) {
  // The commands print it, and end with status 2.
  return 0;
}
