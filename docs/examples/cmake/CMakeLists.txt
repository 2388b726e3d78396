cmake_minimum_required(VERSION 3.18)
project(reservoir C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(MPI REQUIRED)
add_executable(reservoir ../reservoir.c)
target_link_libraries(reservoir PRIVATE MPI::MPI_C)

find_package(MpiLint REQUIRED)
mpilint_enable(reservoir)

enable_testing()
add_test(NAME lint COMMAND MpiLint::mpi-lint check -p ${CMAKE_BINARY_DIR})
add_test(NAME four-ranks
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:reservoir>)
set_tests_properties(four-ranks PROPERTIES
  ENVIRONMENT MPILINT_OPTIONS=timeout=30:on_timeout=abort
  FAIL_REGULAR_EXPRESSION "mpi-lint: (error|warning)" TIMEOUT 120)
