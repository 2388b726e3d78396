// The MPI library's own functions. The runtime defines both the MPI_ and the PMPI_ names.
#pragma once

#include <dlfcn.h>
#include <mpi.h>

namespace mpilint::bench {

inline void *nativeSymbol(const char *name) {
  // The runtime does not wrap this function, so its address tells which file the library is.
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &library);
  return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

template <auto Function> auto native(const char *name) {
  static const auto function = reinterpret_cast<decltype(Function)>(nativeSymbol(name));
  return function;
}

} // namespace mpilint::bench

#define NATIVE(Name) ::mpilint::bench::native<&PMPI_##Name>("PMPI_" #Name)
