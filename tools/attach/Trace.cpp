#include "tools/attach/Trace.h"

#include "runtime/base/Files.h"
#include "runtime/paths/PythonReader.h"
#include "runtime/record/Chunks.h"
#include "runtime/snapshot/RankSet.h"
#include "tools/attach/Stop.h"
#include "tools/diagnosis/Symbols.h"
#include "tools/support/Failure.h"

#include <elfutils/libdwfl.h>
#include <sys/utsname.h>

namespace mpilint::attach {
namespace {

constexpr std::size_t mostFrames = 256;

/// The symbols that tell of an interpreter, for each file that may hold one.
using PythonSymbols = std::map<std::string, std::map<std::string, std::uint64_t>>;

/// One stopped process.
class Tracer {
public:
  Tracer(int process, ModuleList &modules, PythonSymbols &symbols)
      : process_(process), modules_(modules) {
    // Unwinding needs no debug information, and the ranks wait while we look for it.
    static const Dwfl_Callbacks callbacks{
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = [](Dwfl_Module *, void **, const char *, Dwarf_Addr, const char *,
                             const char *, GElf_Word, char **) { return -1; },
        .section_address = nullptr,
        .debuginfo_path = nullptr};
    session_.reset(dwfl_begin(&callbacks));
    dwfl_linux_proc_report(session_.get(), process);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    dwfl_linux_proc_attach(session_.get(), process, true);
    findInterpreter(symbols);
  }

  std::vector<Address> stackOf(int thread) {
    std::vector<Dwarf_Addr> native;
    const auto visit = [](Dwfl_Frame *frame, void *data) -> int {
      auto &addresses = *static_cast<std::vector<Dwarf_Addr> *>(data);
      Dwarf_Addr address = 0;
      bool interrupted = false;
      if (!dwfl_frame_pc(frame, &address, &interrupted))
        return DWARF_CB_ABORT;
      // Readers take every address for the one after a call.
      addresses.push_back(address + (interrupted ? 1 : 0));
      return addresses.size() < mostFrames ? DWARF_CB_OK : DWARF_CB_ABORT;
    };
    dwfl_getthread_frames(session_.get(), thread, visit, &native);

    const std::vector<Address> script = scriptOf(thread);
    std::vector<Address> stack;
    for (const Dwarf_Addr address : native) {
      Dwfl_Module *module = dwfl_addrmodule(session_.get(), address - 1);
      if (module == interpreter_ && !script.empty())
        break;
      if (Dwarf_Addr bias = 0; module != nullptr && dwfl_module_getelf(module, &bias) != nullptr)
        stack.push_back(modules_.addressOf({pathOf(module), buildIdOf(module)}, address - bias));
    }
    stack.insert(stack.end(), script.begin(), script.end());
    return stack;
  }

private:
  static std::string pathOf(Dwfl_Module *module) {
    return dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  }

  static std::uint64_t buildIdOf(Dwfl_Module *module) {
    const unsigned char *id = nullptr;
    GElf_Addr ignored = 0;
    const int size = std::max(dwfl_module_build_id(module, &id, &ignored), 0);
    return load<std::uint64_t>(std::as_bytes(std::span(id, size)));
  }

  void findInterpreter(PythonSymbols &known) {
    std::vector<Dwfl_Module *> all;
    const auto collect = [](Dwfl_Module *module, void **, const char *, Dwarf_Addr, void *list) {
      static_cast<std::vector<Dwfl_Module *> *>(list)->push_back(module);
      return int{DWARF_CB_OK};
    };
    dwfl_getmodules(session_.get(), collect, &all, 0);
    std::error_code error;
    const auto program =
        std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process_), error);
    for (Dwfl_Module *module : all) {
      const std::string path = pathOf(module);
      Dwarf_Addr bias = 0;
      if (python_ || (path != program && !fileNameOf(path).starts_with("libpython3")) ||
          dwfl_module_getelf(module, &bias) == nullptr)
        continue;
      const auto [entry, isNew] = known.try_emplace(path);
      std::map<std::string, std::uint64_t> &symbols = entry->second;
      for (int i = isNew ? dwfl_module_getsymtab(module) : 0; i-- > 0;) {
        GElf_Sym symbol{};
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
        if (name != nullptr && symbol.st_shndx != SHN_UNDEF && std::strstr(name, "Py") != nullptr)
          symbols[name] = address - bias;
      }
      interpreter_ = module;
      python_ = findPythonLayout(process_, [&](const char *name) {
        return symbols.contains(name) ? symbols[name] + bias : 0;
      });
    }
  }

  std::vector<Address> scriptOf(int thread) {
    if (!python_)
      return {};
    const PythonReader reader(*python_, process_);
    std::vector<Address> frames(mostFrames);
    frames.resize(reader.readFrames(reader.findThread(thread), frames,
                                    [&](std::string_view text, std::uint32_t line) {
                                      return modules_.addressOf(scriptFunction(text), line);
                                    }));
    return frames;
  }

  int process_;
  ModuleList &modules_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, &dwfl_end};
  Dwfl_Module *interpreter_ = nullptr;
  std::optional<PythonLayout> python_;
};

/// "MPI_Allreduce" for any of its names in C or Fortran, or else nothing.
std::string mpiCallOf(std::string symbol) {
  std::ranges::transform(symbol, symbol.begin(), [](unsigned char c) { return std::tolower(c); });
  std::string_view name = symbol;
  const bool isBinding =
      name.starts_with("ompi_") && (name.ends_with("_f") || name.ends_with("_f08"));
  name.remove_prefix(isBinding || name.starts_with('p') ? 1 : 0);
  if (!name.starts_with("mpi_"))
    return "";
  for (const std::string_view suffix : {"_", "_", "_f08ts", "_f08", "_f"})
    name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
  return name.size() > 4 ? fmt::format("MPI_{:c}{}", std::toupper(name[4]), name.substr(5)) : "";
}

/// Finds the MPI call that the thread is in, and drops what lies further in, which varies.
void nameCall(Symbols &symbols, ThreadStack &thread) {
  const auto isInMpi = [&](Address address) {
    return fileNameOf(symbols.pathOf(address)).starts_with("libmpi");
  };
  const auto first = std::ranges::find_if(thread.stack, isInMpi);
  auto end = first;
  for (; end != thread.stack.end() && symbols.isPlumbing(*end); ++end)
    if (isInMpi(*end))
      if (std::string call = mpiCallOf(symbols.framesAt(*end).back().function); !call.empty())
        thread.call = std::move(call);
  // The library's function may have left the stack by a jump.
  if (first != end && thread.call.empty())
    thread.call = "inside MPI";
  if (first != end)
    thread.stack.erase(thread.stack.begin(), end);
}

/// Not one of MPI's, or an idle one of a library's pool.
bool isProgramsThread(const Symbols &symbols, const ThreadStack &thread, const ThreadStack &main) {
  const auto isOwn = [&](Address address) { return !symbols.isPlumbing(address); };
  const auto start = std::ranges::find_if(main.stack.rbegin(), main.stack.rend(), isOwn);
  return std::ranges::any_of(thread.stack, [&](Address address) {
    return isOwn(address) &&
           (thread.call.starts_with("MPI_") || symbols.isScript(address) ||
            (start != main.stack.rend() && moduleOf(address) == moduleOf(*start)));
  });
}

void traceRanks(const RunningJob &job, JobStacks &stacks) {
  std::vector<int> processes;
  for (const auto &[rank, process] : job.ranks)
    processes.push_back(process);
  utsname system{};
  uname(&system);
  ModuleList modules(stacks.modules);
  PythonSymbols symbols;
  std::map<std::string, RankSet> refused;

  const StoppedProcesses stopped(processes);
  for (const auto &[rank, process] : job.ranks) {
    const std::vector<int> threads = stopped.threadsOf(process);
    RankStacks &own = stacks.ranks.emplace_back(RankStacks{rank, system.nodename, process, {}});
    if (threads.empty() || threads.front() != process) {
      refused[stopped.whyNotStopped(process)].add(rank);
      continue;
    }
    Tracer tracer(process, modules, symbols);
    for (const int thread : threads)
      own.threads.push_back({thread, "", tracer.stackOf(thread)});
  }
  for (const auto &[reason, ranks] : refused) {
    if (ranks.size() == job.ranks.size())
      throw Failure("cannot attach to {}: {}", ranks.text(), reason);
    stacks.gaps.push_back(fmt::format("Cannot attach to {}: {}.", ranks.text(), reason));
  }
}

} // namespace

JobStacks takeStacks(const RunningJob &job) {
  JobStacks stacks{std::to_string(job.launcher), job.program, job.library, job.worldSize,
                   job.record.has_value(),       {},          {},          {}};
  traceRanks(job, stacks);
  Symbols symbols(stacks.modules);
  for (RankStacks &rank : stacks.ranks) {
    std::vector<ThreadStack> kept;
    for (ThreadStack &thread : rank.threads) {
      nameCall(symbols, thread);
      if (kept.empty() || isProgramsThread(symbols, thread, kept.front()))
        kept.push_back(std::move(thread));
    }
    rank.threads = std::move(kept);
  }
  return stacks;
}

} // namespace mpilint::attach
