add_executable(mpi-lint-check Cache.cpp Database.cpp Flags.cpp Frontend.cpp GpuFlags.cpp
               Loader.cpp Main.cpp Progress.cpp Workers.cpp)
target_link_libraries(mpi-lint-check PRIVATE mpilint-output mpilint-lower mpilint-analysis
                      mpilint-clang-libraries nlohmann_json::nlohmann_json)
set_target_properties(mpi-lint-check PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/mpi-lint)
