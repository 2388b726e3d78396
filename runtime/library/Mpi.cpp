#include "runtime/library/Mpi.h"

#include "runtime/base/Files.h"
#include "runtime/base/LoadedModules.h"
#include "runtime/record/Incident.h"

#include <array>
#include <cstdio>
#include <dlfcn.h>

namespace mpilint::library {
namespace {

#ifdef OPEN_MPI
constexpr bool isForOpenMpi = true;
#else
constexpr bool isForOpenMpi = false;
#endif

/// Not a literal: conda rewrites this path in place, and a literal shares its end with others.
[[gnu::used]] char builtForLibrary[] = MPILINT_MPI_LIBRARY;

/// No profiler defines it, so its owner is the library.
constexpr const char *landmark = "PMPI_Get_library_version";

struct Library {
  void *scope = nullptr; ///< Where the program would find MPI's functions without us.
  void *handle = nullptr;
  LoadedModule module;
};

const LoadedModule &ownModule() {
  static const LoadedModule module = moduleAt(&bindFunction);
  return module;
}

bool isRuntime(const LoadedModule &module) {
  const std::string_view name = fileNameOf(module.path);
  return module.begin == ownModule().begin ||
         (name.starts_with("libmpilint-") && !name.starts_with("libmpilint-sum-"));
}

bool isComponent(const LoadedModule &module) {
  const std::string_view name = fileNameOf(module.path);
  return name.starts_with("mca_") || name.starts_with("libmca_");
}

/// Leaves no message for the program's next `dlerror`.
void *lookUp(void *scope, const char *name) {
  void *address = dlsym(scope, name);
  dlerror();
  return address;
}

void *handleOf(const char *path) { return dlopen(path, RTLD_LAZY | RTLD_NOLOAD); }

std::optional<Library> libraryIn(void *scope) {
  void *function = scope != nullptr ? lookUp(scope, landmark) : nullptr;
  if (function == nullptr)
    return std::nullopt;
  const LoadedModule module = moduleAt(function);
  return Library{scope, handleOf(module.path), module};
}

std::optional<Library> findLoaded() {
  if (auto found = libraryIn(RTLD_NEXT))
    return found;
  // An interpreter keeps the libraries of its modules out of the global scope.
  std::vector<std::string> paths;
  forEachModule([&](const LoadedModule &module) { paths.emplace_back(module.path); });
  for (const std::string &path : paths) {
    void *handle = handleOf(path.c_str());
    if (auto found = libraryIn(handle))
      return found;
    if (handle != nullptr)
      dlclose(handle);
  }
  return std::nullopt;
}

[[noreturn]] void refuse(const std::string &message) {
  std::fprintf(stderr, "mpi-lint: error: %s\n", message.c_str());
  std::_Exit(setupStatus);
}

bool hasStandardAbi(const Library &library) {
  using GetVersion = int(int *, int *);
  int major = -1;
  int minor = -1;
  if (void *function = lookUp(library.handle, "PMPI_Abi_get_version"))
    reinterpret_cast<GetVersion *>(function)(&major, &minor);
  return major > 0 || fileNameOf(library.module.path).starts_with("libmpi_abi");
}

Library findAndCheck() {
  std::optional<Library> found = findLoaded();
  if (void *init = found ? nullptr : lookUp(RTLD_NEXT, "MPI_Init"))
    refuse(std::string("the program takes MPI_Init from ") + moduleAt(init).path +
           ", which is neither Open MPI nor of the MPICH family");
  // A linker drops the library from a program that calls nothing but what the runtime defines.
  if (!found)
    found = libraryIn(dlopen(builtForLibrary, RTLD_LAZY | RTLD_GLOBAL));
  if (!found)
    refuse("the program calls MPI, but has loaded no MPI library");
  const std::string path = found->module.path;
  if (hasStandardAbi(*found))
    refuse("the program uses " + path +
           ", and there is no runtime for the standard ABI of MPI 5; " +
           "build the program for its MPI's own library");
  if ((lookUp(found->handle, "ompi_mpi_comm_world") != nullptr) != isForOpenMpi)
    refuse(std::string("this runtime is for ") + (isForOpenMpi ? "Open MPI" : "MPICH") +
           ", but the program uses another MPI, " + path + "; use libmpilint-" +
           (isForOpenMpi ? "mpich" : "openmpi") + ".so, which 'mpi-lint run' picks by itself");
  return *found;
}

const Library &theLibrary() {
  static const Library library = findAndCheck();
  return library;
}

void *bind(Binding &binding, void *scope, const char *name) {
  const Library &library = theLibrary();
  void *address = lookUp(scope, name);
  if (address == nullptr || isRuntime(moduleAt(address)))
    address = lookUp(library.handle, name);
  if (address == nullptr)
    refuse(std::string(library.module.path) + " has no " + name +
           "; build mpi-lint with the MPI that the program uses");
  if (scope != RTLD_DEFAULT && !library.module.holds(reinterpret_cast<std::uintptr_t>(address)))
    hasProfilerBehind = true;
  binding = address;
  return address;
}

bool isPartOfMpi(const LoadedModule &module) {
  return module.begin == theLibrary().module.begin || isRuntime(module) || isComponent(module);
}

/// A module that was opened with RTLD_LOCAL may bring the runtime along. Later ones must find it
/// too, and before the library, which Open MPI makes global in MPI_Init.
[[gnu::constructor]] void joinGlobalScope() {
  dlopen(ownModule().path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

} // namespace

void *bindFunction(Binding &binding, const char *name) {
  return bind(binding, theLibrary().scope, name);
}

// The executable may hold the copy of an object that counts.
void *bindObject(Binding &binding, const char *name) { return bind(binding, RTLD_DEFAULT, name); }

bool isLibraryCode(std::uintptr_t address) {
  struct Known {
    LoadedModule module;
    bool isLibrary;
    const Known *next;
  };
  // Few modules call PMPI_ functions.
  static constinit std::atomic<const Known *> first = nullptr;
  for (const Known *known = first.load(std::memory_order_acquire); known; known = known->next)
    if (known->module.holds(address))
      return known->isLibrary;
  const LoadedModule module = moduleAt(address);
  if (!module.holds(address))
    return false;
  auto *known = new Known{module, isPartOfMpi(module), first};
  while (!first.compare_exchange_weak(known->next, known)) {
  }
  return known->isLibrary;
}

bool isLoadedBeforeRuntime() {
  const std::uintptr_t own = ownModule().begin;
  const std::uintptr_t library = theLibrary().module.begin;
  std::uintptr_t first = 0;
  forEachModule([&](const LoadedModule &module) {
    if (first == 0 && (module.begin == own || module.begin == library))
      first = module.begin;
  });
  return first == library;
}

bool hasInitializedAnyMpi() {
  int initialized = 0;
  if (const std::optional<Library> library = findLoaded())
    if (void *function = lookUp(library->handle, "PMPI_Initialized"))
      reinterpret_cast<int (*)(int *)>(function)(&initialized);
  return initialized != 0;
}

bool isBehindOtherRuntime() {
  const std::uintptr_t own = ownModule().begin;
  std::uintptr_t first = 0;
  forEachModule([&](const LoadedModule &module) {
    if (first == 0 && isRuntime(module))
      first = module.begin;
  });
  return first != own;
}

bool isPartOfAnyMpi(const LoadedModule &module) {
  const std::string_view name = fileNameOf(module.path);
  return isComponent(module) ||
         std::ranges::any_of(
             std::array{"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpilint-"},
             [&](const char *prefix) { return name.starts_with(prefix); });
}

FunctionsPastRuntime functionsPastRuntime(std::vector<std::string> (&candidates)()) {
  const std::optional<Library> library = findLoaded();
  if (!library)
    return {};
  FunctionsPastRuntime past{library->module.path, candidates()};
  void *own = handleOf(ownModule().path);
  std::erase_if(past.names, [&](const std::string &name) {
    return lookUp(own, name.c_str()) != nullptr || lookUp(library->handle, name.c_str()) == nullptr;
  });
  return past;
}

} // namespace mpilint::library
