add_executable(mpi-lint-diagnose Main.cpp)
target_link_libraries(mpi-lint-diagnose PRIVATE mpilint-prediction-tools)
set_target_properties(mpi-lint-diagnose PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/mpi-lint)
