find_library(MPILINT_MPFR mpfr REQUIRED)
mpilint_unit_test(reduce SOURCES FoldTest.cpp RouteTest.cpp LIBRARIES mpilint-reduction-kernels ${MPILINT_MPFR})

foreach(abi IN LISTS MPILINT_MPIS)
  mpilint_test_program(reduce-oracle-${abi}
    SOURCES ${PROJECT_SOURCE_DIR}/lit-tests/runtime/reductions/Inputs/oracle.cpp
    LIBRARIES mpilint-mpi-${abi} ${MPILINT_MPFR})
  # The serial loops must round each operation, as the runtime does.
  target_compile_options(reduce-oracle-${abi} PRIVATE -O1 -ffp-contract=off)
endforeach()
