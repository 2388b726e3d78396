// The stacks of a job's ranks, as they were taken from outside.
#pragma once

#include "runtime/snapshot/Snapshot.h"
#include "tools/diagnosis/Layer.h"

namespace mpilint::attach {

using namespace diagnosis;

struct ThreadStack {
  int systemId = 0;
  std::string call;           ///< Such as "MPI_Allreduce"; empty outside MPI.
  std::vector<Address> stack; ///< Innermost first.
};

struct RankStacks {
  int rank = 0;
  std::string host;
  int process = 0;
  std::vector<ThreadStack> threads; ///< The main thread, and then the others of the program's own.
};

struct JobStacks {
  std::string id;
  std::string program;
  std::string library;
  int worldSize = 0;      ///< 0 if the launcher does not tell.
  bool hasRecord = false; ///< The job runs under the runtime.
  std::vector<Module> modules;
  std::vector<RankStacks> ranks;
  std::vector<std::string> gaps;
};

/// Adds to a list of modules, each one once.
class ModuleList {
public:
  explicit ModuleList(std::vector<Module> &modules) : modules_(modules) {
    for (const Module &module : modules)
      index_.emplace(module, &module - modules.data());
  }

  Address addressOf(const Module &module, std::uint64_t offset) {
    const auto [entry, added] = index_.try_emplace(module, modules_.size());
    if (added)
      modules_.push_back(module);
    return addressIn(entry->second, offset);
  }

  /// The same places as `stack` has in `others`.
  std::vector<Address> adopt(std::vector<Address> stack, const std::vector<Module> &others) {
    for (Address &address : stack)
      address = moduleOf(address) < others.size()
                    ? addressOf(others[moduleOf(address)], offsetOf(address))
                    : 0;
    return stack;
  }

private:
  std::vector<Module> &modules_;
  std::map<Module, std::size_t> index_;
};

} // namespace mpilint::attach
