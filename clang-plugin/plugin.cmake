# Clang itself supplies the symbols of Clang and LLVM when it loads the plugin.
add_library(mpilint-plugin MODULE Plugin.cpp)
target_link_libraries(mpilint-plugin PRIVATE mpilint-lower mpilint-analysis mpilint-instrument)
set_target_properties(mpilint-plugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpi-lint)
