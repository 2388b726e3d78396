add_subdirectory(project)
add_subdirectory(instrument)

# All that reads the AST. Parsing Clang's headers takes most of the time of each of these files.
add_library(mpilint-lower STATIC
  lower/Calls.cpp lower/Containers.cpp lower/Expressions.cpp lower/Kokkos.cpp lower/Library.cpp
  lower/Lower.cpp lower/Operators.cpp lower/Statements.cpp lower/Symbols.cpp checks/ArrivalOrderSum.cpp
  checks/BufferMismatch.cpp checks/CallSite.cpp)
target_link_libraries(mpilint-lower PUBLIC mpilint-common mpilint-clang-headers)
set_target_properties(mpilint-lower PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# GCC 12 sees a null `this` in the lazy pointers of Clang's headers.
target_compile_options(mpilint-lower PRIVATE -Wno-nonnull)

# All that reads the IR. It needs only LLVM's support library.
file(GLOB_RECURSE analysis_sources CONFIGURE_DEPENDS ir/*.cpp analysis/*.cpp)
add_library(mpilint-analysis STATIC ${analysis_sources}
  checks/CollectiveInTask.cpp checks/Conventions.cpp checks/DirectMpiCall.cpp checks/Divergence.cpp
  checks/DivergenceWording.cpp checks/Evidence.cpp checks/Filter.cpp checks/RunChecks.cpp)
target_link_libraries(mpilint-analysis PUBLIC mpilint-project)
# As one unit it builds sooner, and the solver's small functions are inlined.
set_target_properties(mpilint-analysis PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Its structures give every member a default, and name only those that differ.
target_compile_options(mpilint-analysis PRIVATE -Wno-missing-field-initializers)

include(plugin.cmake)
