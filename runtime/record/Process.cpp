#include "runtime/record/Process.h"

#include "runtime/record/Node.h"

#include <elf.h>
#include <link.h>
#include <mutex>
#include <set>
#include <unwind.h>

namespace mpilint::record {
namespace {

std::uint64_t buildIdIn(ByteView notes) {
  while (notes.size() > sizeof(ElfW(Nhdr))) {
    const auto note = load<ElfW(Nhdr)>(notes);
    const std::size_t value = sizeof note + roundUp(note.n_namesz, 4);
    if (note.n_type == NT_GNU_BUILD_ID &&
        load<std::array<char, 4>>(notes, sizeof note) == std::array<char, 4>{'G', 'N', 'U', '\0'})
      return load<std::uint64_t>(slice(notes, value, note.n_descsz));
    notes = slice(notes, value + roundUp(note.n_descsz, 4));
  }
  return 0;
}

ModuleRecord describeModule(const dl_phdr_info &info) {
  ModuleRecord module;
  module.bias = info.dlpi_addr;
  for (const auto &segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const std::uint64_t start = info.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD)
      module.end = std::max(module.end, start + segment.p_memsz);
    if (segment.p_type == PT_NOTE && module.buildId == 0)
      module.buildId = buildIdIn({reinterpret_cast<const std::byte *>(start), segment.p_memsz});
  }
  std::error_code error;
  module.path = internText(*info.dlpi_name == '\0'
                               ? std::filesystem::read_symlink("/proc/self/exe", error).native()
                               : std::filesystem::absolute(info.dlpi_name, error).native());
  return module;
}

bool containsAny(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

bool isReportedSetting(std::string_view entry) {
  constexpr std::string_view prefixes[] = {"FI_",  "MPICH_", "MPIR_CVAR_",
                                           "UCX_", "I_MPI_", "OMPI_MCA_"};
  if (std::ranges::none_of(prefixes, [&](auto prefix) { return entry.starts_with(prefix); }))
    return false;
  std::string name(entry.substr(0, entry.find('=')));
  for (char &letter : name)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  // An "env_list" setting carries other variables' values, and a UUID is a fabric's job key.
  const bool secret = containsAny(name, {"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CRED", "COOKIE",
                                         "UUID", "ENV_LIST", "VNI"});
  const bool fromLauncher =
      containsAny(name, {"MCA_ORTE_", "MCA_ESS", "MCA_PMIX", "MCA_PLM", "MCA_INITIAL_WDIR",
                         "MCA_SHMEM_RUNTIME", "MCA_NUM_PROCS", "INTERFACE_HOSTNAME"});
  return !secret && !fromLauncher && entry.find('\n') == entry.npos;
}

std::set<int> listThreads() {
  std::set<int> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/task", error), end; entry != end;
       entry.increment(error))
    threads.insert(std::atoi(entry->path().filename().c_str()));
  return threads;
}

const std::set<int> *threadsBeforeInit = nullptr;
const std::set<int> *libraryThreads = nullptr;

} // namespace

void recordModules(bool again) {
  static constinit std::mutex mutex;
  static unsigned long long loadsSeen = 0;
  static void *chunk = nullptr;
  const std::lock_guard lock(mutex);
  if (again)
    loadsSeen = 0, chunk = nullptr;

  std::vector<ModuleRecord> modules;
  dl_iterate_phdr(
      [](dl_phdr_info *info, std::size_t, void *list) {
        auto &found = *static_cast<std::vector<ModuleRecord> *>(list);
        if (found.empty() && std::exchange(loadsSeen, info->dlpi_adds) == info->dlpi_adds)
          return 1;
        found.push_back(describeModule(*info));
        return 0;
      },
      &modules);
  if (modules.empty())
    return;
  // A few sizes only, so that a program that keeps loading libraries reuses its chunks.
  void *fresh = allocateChunk(ChunkKind::Modules, roundUp(modules.size(), 8) * sizeof modules[0]);
  std::ranges::copy(modules, static_cast<ModuleRecord *>(fresh));
  if (chunk != nullptr)
    releaseChunk(chunk);
  chunk = fresh;
}

std::string selectSettings(const char *const *environment) {
  std::set<std::string_view> entries;
  for (; environment != nullptr && *environment != nullptr; ++environment)
    if (isReportedSetting(*environment))
      entries.insert(*environment);
  std::string text;
  for (const std::string_view entry : entries)
    text.append(entry).push_back('\n');
  return text;
}

void noteThreadsBeforeInit() { threadsBeforeInit = new std::set(listThreads()); }

void noteThreadsAfterInit() {
  // A thread of the program that ran during MPI_Init may have made others.
  if (threadsBeforeInit == nullptr || threadsBeforeInit->size() != 1)
    return;
  auto *threads = new std::set(listThreads());
  threads->erase(*threadsBeforeInit->begin());
  libraryThreads = threads;
}

bool allThreadsAreInMpi(int localRank) {
  if (libraryThreads == nullptr)
    return false;
  std::set<int> threads = listThreads();
  if (threads.empty())
    return false;
  live.forEach<ThreadRecord>(localRank, ChunkKind::Thread, [&](const ThreadRecord &thread) {
    if (thread.current.phase != Phase::Outside)
      threads.erase(thread.systemId);
  });
  return std::ranges::includes(*libraryThreads, threads);
}

void captureStack(ThreadRecord &thread, std::uint64_t firstAddress) {
  struct Walk {
    ThreadRecord &thread;
    std::uint64_t firstAddress;
    std::uint32_t depth = 0;
  } walk{thread, firstAddress};
  thread.stackDepth = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context *context, void *data) {
        Walk &state = *static_cast<Walk *>(data);
        int interrupted = 0;
        // Readers take every address for the one after a call.
        std::uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
        address += interrupted != 0 ? 1 : 0;
        if (address == 0)
          return _URC_END_OF_STACK;
        if (address == state.firstAddress)
          state.depth = 0, state.firstAddress = 0;
        state.thread.stack[state.depth++] = address;
        // A stack that is broken further out must not cost us this much.
        state.thread.stackDepth = state.depth;
        return state.depth < stackCapacity ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  // Only now, since another rank saves the record as soon as it sees this.
  shared(thread.stackCalls).store(thread.calls, std::memory_order_release);
}

} // namespace mpilint::record
