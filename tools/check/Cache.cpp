// An entry is a checksum, the size of the dependencies, the dependencies and the unit. Each
// dependency ends with a zero byte: 'F', 16 digits of hash and a path, or 'A' and a folder,
// followed by a second field with the names absent from it, each ended by a slash.
#include "tools/check/Cache.h"

#include "tools/support/Failure.h"

#include <clang/Basic/Version.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/Path.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mpilint {
namespace {

constexpr std::size_t digits = 16;

std::uint64_t hashOf(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::uint64_t numberAt(llvm::StringRef text) {
  std::uint64_t number = 0;
  return text.take_front(digits).getAsInteger(16, number) ? 0 : number;
}

llvm::StringRef takeField(llvm::StringRef &text, char end) {
  auto [field, rest] = text.split(end);
  text = rest;
  return field;
}

fs::path chooseFolder(const Invocation &invocation) {
  if (invocation.noCache)
    return {};
  if (!invocation.cacheDir.empty())
    return invocation.cacheDir;
  llvm::SmallString<128> home;
  return llvm::sys::path::cache_directory(home) ? fs::path(home.c_str()) / "mpi-lint" : fs::path();
}

} // namespace

void Dependencies::addFile(const std::string &path, llvm::StringRef contents) {
  files_[path] = hashOf(contents);
}

void Dependencies::addAbsent(llvm::StringRef path) {
  auto [folder, name] = path.rtrim('/').rsplit('/');
  absentByFolder_[folder.str() + '/'] += name.str() + '/';
}

std::string Dependencies::entryFor(std::string_view unit) const {
  std::string list;
  for (const auto &[path, hash] : files_)
    list += fmt::format("F{:016x}{}{}", hash, path, '\0');
  for (const auto &[folder, names] : absentByFolder_)
    list += fmt::format("A{}{}{}{}", folder, '\0', names, '\0');
  std::string body = fmt::format("{:016x}{}{}", list.size(), list, unit);
  return fmt::format("{:016x}{}", hashOf(body), body);
}

Cache::Cache(const Invocation &invocation) : folder_(chooseFolder(invocation)) {
  // Someone who works on the solver can pin the version, and so keep the units across builds.
  version_ = environment("MPILINT_CACHE_VERSION");
  if (version_.empty())
    version_ = std::to_string(hashOfFile("/proc/self/exe"));
  version_ += fmt::format(" {} {} {} {}", clang::getClangFullVersion(), environment("CPATH"),
                          environment("C_INCLUDE_PATH"), environment("CPLUS_INCLUDE_PATH"));
}

fs::path Cache::pathOf(const ParseJob &job) const {
  return pathOf(fmt::format("{} {}{}", version_, joinCommand({job.directory, job.file}),
                            joinCommand(job.flags)));
}

// The solver trusts its records, so they never pass from one build of it to another.
fs::path Cache::pathOfRecords(std::string_view name) {
  return pathOf(fmt::format("records {} {}", hashOfFile("/proc/self/exe"), name));
}

fs::path Cache::pathOf(std::string_view key) const {
  XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  // pruneCache touches only files with this prefix.
  return folder_ / fmt::format("llvmcache-{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string_view> Cache::unitOf(std::string_view entry) {
  if (entry.size() < 2 * digits || numberAt(entry) != hashOf(entry.substr(digits)))
    return std::nullopt;
  std::uint64_t listSize = numberAt(entry.substr(digits));
  entry.remove_prefix(2 * digits);
  return listSize <= entry.size() ? std::optional(entry.substr(listSize)) : std::nullopt;
}

std::optional<std::string> Cache::findUnit(const ParseJob &job) {
  auto entry = folder_.empty() ? std::nullopt : readFile(pathOf(job));
  auto unit = entry ? unitOf(*entry) : std::nullopt;
  if (!unit || !stillHolds(llvm::StringRef(*entry).drop_front(2 * digits).drop_back(unit->size())))
    return std::nullopt;
  return std::string(*unit);
}

bool Cache::stillHolds(llvm::StringRef dependencies) {
  while (!dependencies.empty()) {
    llvm::StringRef field = takeField(dependencies, '\0');
    if (field.consume_front("F")) {
      if (hashOfFile(field.substr(digits)) != numberAt(field))
        return false;
      continue;
    }
    const llvm::StringSet<> &present = listing(field.substr(1));
    for (llvm::StringRef names = takeField(dependencies, '\0'); !names.empty();)
      if (present.contains(takeField(names, '/')))
        return false;
  }
  return true;
}

std::uint64_t Cache::hashOfFile(llvm::StringRef path) {
  auto [entry, added] = hashes_.try_emplace(path, 0);
  if (added)
    if (auto contents = readFile(path.str()))
      entry->second = hashOf(*contents);
  return entry->second;
}

const llvm::StringSet<> &Cache::listing(llvm::StringRef folder) {
  auto [entry, added] = listings_.try_emplace(folder);
  if (std::error_code missing; added)
    for (const fs::directory_entry &file : fs::directory_iterator(folder.str(), missing))
      if (!file.is_symlink(missing) || file.exists(missing))
        entry->second.insert(file.path().filename().string());
  return entry->second;
}

std::string_view Cache::findRecords(std::string_view name) {
  if (folder_.empty())
    return {};
  auto file = llvm::MemoryBuffer::getFile(pathOfRecords(name).string(), false, false);
  if (!file)
    return {};
  records_ = std::move(*file);
  const llvm::StringRef entry = records_->getBuffer();
  return numberAt(entry) == hashOf(entry.substr(digits)) ? entry.substr(digits) : "";
}

void Cache::storeRecords(std::string_view name, const RecordCache &records) {
  // A few records are sooner made again than all are written.
  constexpr std::size_t writtenPerMade = 500;
  if (folder_.empty() || records.made() <= records.used() / writtenPerMade)
    return;
  std::string entry(digits, ' ');
  records.appendTo(entry);
  fmt::format_to(entry.data(), "{:016x}", hashOf(std::string_view(entry).substr(digits)));
  write(pathOfRecords(name), entry);
}

void Cache::store(const ParseJob &job, std::string_view entry) { write(pathOf(job), entry); }

void Cache::write(const fs::path &file, std::string_view entry) {
  if (folder_.empty() || !writable_)
    return;
  try {
    std::error_code reportedByTheWrite;
    fs::create_directories(folder_, reportedByTheWrite);
    replaceFile(file, entry);
  } catch (const Failure &failure) {
    writable_ = false;
    fmt::print(stderr, "mpi-lint: note: going on without the cache: {}\n", failure.what());
  }
}

void Cache::prune() const {
  llvm::CachePruningPolicy policy;
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = std::uint64_t{2} << 30;
  if (!folder_.empty() && writable_)
    llvm::pruneCache(folder_.string(), policy);
}

} // namespace mpilint
