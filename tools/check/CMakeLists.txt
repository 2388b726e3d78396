add_executable(mpi-lint-check Cache.cpp Database.cpp Flags.cpp Frontend.cpp GpuFlags.cpp
               Loader.cpp Main.cpp Progress.cpp Workers.cpp)
target_link_libraries(mpi-lint-check PRIVATE mpilint-output mpilint-lower mpilint-analysis
                      mpilint-clang-libraries nlohmann_json::nlohmann_json)
# GCC 12 sees a null `this` in the lazy pointers of Clang's headers.
target_compile_options(mpi-lint-check PRIVATE -Wno-nonnull $<$<NOT:$<CONFIG:Debug>>:-O2>)
set_target_properties(mpi-lint-check PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/mpi-lint)
