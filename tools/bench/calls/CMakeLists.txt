# Checked MPI calls beside native ones: cmake --build build --target bench-calls-openmpi
foreach(abi IN LISTS MPILINT_MPIS)
  add_executable(bench-calls-${abi} EXCLUDE_FROM_ALL CallBench.cpp)
  target_link_libraries(bench-calls-${abi} PRIVATE mpilint-common mpilint-${abi} mpilint-mpi-${abi})
  set_target_properties(bench-calls-${abi} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()
