#include "tools/prediction/Evidence.h"

#include <cstring>
#include <fmt/format.h>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

namespace mpilint::diagnosis {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int evidenceVersion = 1;
constexpr std::string_view evidenceSuffix = ".evidence.json";
constexpr std::array<std::string_view, 3> verdictNames = {"even", "harmless", "lucky"};

json toJson(const StackFrame &place) {
  return {{"function", place.function}, {"file", place.file}, {"line", place.line}};
}

StackFrame placeFrom(const json &place) {
  return {place.at("function"), place.at("file"), place.at("line")};
}

json toJson(const GuardEvidence &guard) {
  json entry = {{"branch", toJson(guard.branch)},
                {"column", guard.column},
                {"verdict", verdictNames[static_cast<std::size_t>(guard.verdict)]}};
  if (guard.verdict == GuardEvidence::Verdict::Harmless)
    entry["reason"] = guard.reason;
  if (guard.verdict == GuardEvidence::Verdict::Lucky)
    entry.update({{"message", guard.message},
                  {"comparison", toJson(guard.comparison)},
                  {"values", guard.values},
                  {"call", toJson(guard.call)},
                  {"consequence", guard.consequence}});
  return entry;
}

GuardEvidence guardFrom(const json &entry) {
  const std::string verdict = entry.at("verdict");
  const auto *known = std::ranges::find(verdictNames, verdict);
  if (known == verdictNames.end())
    throw std::runtime_error(fmt::format("'{}' is no verdict", verdict));
  GuardEvidence guard{placeFrom(entry.at("branch")), entry.at("column"),
                      static_cast<GuardEvidence::Verdict>(known - verdictNames.begin())};
  if (guard.verdict == GuardEvidence::Verdict::Lucky) {
    guard.message = entry.at("message");
    guard.comparison = placeFrom(entry.at("comparison"));
    entry.at("values").get_to(guard.values);
    guard.call = placeFrom(entry.at("call"));
    guard.consequence = entry.at("consequence");
  }
  return guard;
}

std::set<fs::path> evidenceFilesIn(const fs::path &folder) {
  std::set<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, error))
    if (entry.path().string().ends_with(evidenceSuffix))
      files.insert(entry.path());
  return files;
}

} // namespace

void mergeByLine(std::vector<GuardEvidence> &guards, bool addsRuns) {
  std::map<std::pair<std::string, int>, GuardEvidence> byLine;
  for (const GuardEvidence &guard : guards) {
    const auto [entry, isNew] = byLine.try_emplace({guard.branch.file, guard.branch.line}, guard);
    if (GuardEvidence &kept = entry->second; guard.verdict > kept.verdict)
      kept = guard;
    else if (!isNew && addsRuns && guard.verdict == kept.verdict)
      kept.runs += guard.runs;
  }
  guards.clear();
  for (auto &[line, guard] : byLine)
    guards.push_back(std::move(guard));
}

void saveEvidence(const fs::path &folder, std::string_view program, int ranks,
                  const std::vector<GuardEvidence> &guards) {
  json document = {{"version", evidenceVersion},
                   {"kind", "evidence"},
                   {"program", program},
                   {"ranks", ranks},
                   {"guards", json::array()}};
  for (const GuardEvidence &guard : guards)
    document["guards"].push_back(toJson(guard));
  std::random_device random;
  const fs::path draft = folder / fmt::format("{}-{:08x}{:08x}", program, random(), random());
  std::error_code error;
  fs::create_directories(folder, error);
  std::ofstream file(draft);
  file << document.dump(-1, ' ', false, json::error_handler_t::replace) << '\n';
  file.close();
  if (error || !file)
    throw std::runtime_error(error ? error.message() : std::strerror(errno));
  fs::rename(draft, fs::path(draft) += evidenceSuffix);
}

bool holdsEvidence(const fs::path &folder) { return !evidenceFilesIn(folder).empty(); }

Evidence readEvidence(const fs::path &folder) {
  Evidence evidence;
  for (const fs::path &file : evidenceFilesIn(folder)) {
    try {
      const json document = json::parse(std::ifstream(file));
      if (document.at("version") != evidenceVersion)
        throw std::runtime_error(fmt::format("it has version {}, and this mpi-lint reads {}",
                                             document.at("version").dump(), evidenceVersion));
      for (const json &entry : document.at("guards"))
        evidence.guards.push_back(guardFrom(entry));
    } catch (const std::exception &error) {
      throw std::runtime_error(
          fmt::format("cannot read the evidence '{}': {}", file.string(), error.what()));
    }
    ++evidence.runs;
  }
  if (evidence.runs == 0)
    throw std::runtime_error(
        fmt::format("there is no evidence in '{0}'; build with --predict, and run with "
                    "MPILINT_OPTIONS=evidence={0}",
                    folder.string()));
  mergeByLine(evidence.guards, true);
  return evidence;
}

} // namespace mpilint::diagnosis
