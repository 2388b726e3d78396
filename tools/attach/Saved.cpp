#include "tools/attach/Saved.h"

#include "runtime/base/Files.h"
#include "tools/diagnosis/Records.h"
#include "tools/support/Failure.h"
#include "tools/support/System.h"

#include <nlohmann/json.hpp>

namespace mpilint::snapshot {
// NOLINTNEXTLINE(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Module, path, buildId, function)
} // namespace mpilint::snapshot

namespace mpilint::attach {

// NOLINTBEGIN(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadStack, systemId, call, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankStacks, rank, host, process, threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobStacks, id, program, library, worldSize, hasRecord, modules,
                                   ranks, gaps)
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr int stacksVersion = 1;
constexpr std::string_view stacksPrefix = "stacks-";
constexpr std::string_view stacksSuffix = ".json";

JobStacks readNodeStacks(const fs::path &file) try {
  const auto document = nlohmann::json::parse(readText(file).value_or(""));
  if (document.at("version") != stacksVersion)
    throw Failure("'{}' has format version {}, but this mpi-lint reads {}", file.string(),
                  document.at("version").dump(), stacksVersion);
  auto stacks = document.get<JobStacks>();
  const auto isAbsurd = [&](int rank) { return rank < 0 || rank > largestJob; };
  if (isAbsurd(stacks.worldSize) || std::ranges::any_of(stacks.ranks, isAbsurd, &RankStacks::rank))
    throw Failure("'{}' is damaged: it has a rank that no job has", file.string());
  return stacks;
} catch (const nlohmann::json::exception &error) {
  throw Failure("'{}' is damaged: {}", file.string(), error.what());
}

} // namespace

void saveStacks(const JobStacks &stacks, const fs::path &folder) {
  const RunFolder target(folder.c_str());
  requireFolder(target, folder);
  nlohmann::json document = stacks;
  document["version"] = stacksVersion;
  SafeText name;
  name << stacksPrefix << stacks.ranks.front().rank << stacksSuffix;
  RunFolder::Draft draft(target, name);
  draft.write(bytesOfText(document.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
  if (!draft.commit())
    throw Failure("cannot write to '{}': {}", folder.string(), std::strerror(errno));
}

std::optional<JobStacks> readStacks(const fs::path &folder) {
  std::vector<std::string> names = namesIn(folder);
  std::erase_if(names, [](const std::string &name) {
    return !name.starts_with(stacksPrefix) || !name.ends_with(stacksSuffix);
  });
  if (names.empty())
    return std::nullopt;
  std::ranges::sort(names);
  JobStacks all = readNodeStacks(folder / names.front());
  ModuleList modules(all.modules);
  for (const std::string &name : std::span(names).subspan(1)) {
    JobStacks node = readNodeStacks(folder / name);
    if (node.worldSize != all.worldSize) {
      all.gaps.push_back(fmt::format("'{}' belongs to another job.", (folder / name).string()));
      continue;
    }
    for (RankStacks &rank : node.ranks) {
      for (ThreadStack &thread : rank.threads)
        thread.stack = modules.adopt(thread.stack, node.modules);
      all.ranks.push_back(std::move(rank));
    }
    std::ranges::copy(node.gaps, std::back_inserter(all.gaps));
  }
  std::ranges::sort(all.ranks, {}, &RankStacks::rank);
  return all;
}

} // namespace mpilint::attach
