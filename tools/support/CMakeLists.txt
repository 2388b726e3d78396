add_library(mpilint-tool-support STATIC CommandLine.cpp Install.cpp Mpi.cpp System.cpp)
target_link_libraries(mpilint-tool-support PUBLIC mpilint-common PRIVATE CLI11::CLI11)
set_property(SOURCE Install.cpp PROPERTY COMPILE_DEFINITIONS
  MPILINT_VERSION="${PROJECT_VERSION}" MPILINT_LLVM_VERSION="${MPILINT_LLVM_VERSION}"
  MPILINT_CLANG="${MPILINT_CLANG}" MPILINT_CLANG_RESOURCE_DIR="${MPILINT_CLANG_RESOURCE_DIR}")
# It runs once per process, and optimising CLI11 would triple the time to compile it.
set_source_files_properties(CommandLine.cpp PROPERTIES COMPILE_OPTIONS -Og)
