# Benchmarks of exact sums and reproducible reductions: cmake --build build --target bench-sums
set(MPILINT_REPROBLAS "" CACHE PATH "The prefix of an installed ReproBLAS, to time beside our sums")
add_custom_target(bench-sums)

function(mpilint_sum_benchmark name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE mpilint-common ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(bench-sums ${name})
endfunction()

list(GET MPILINT_MPIS 0 abi)
mpilint_sum_benchmark(bench-exact-sum Sums.cpp mpilint-sum-${abi} mpilint-mpi-${abi})
# The plain loop gets the widest vectors that this machine has.
target_compile_options(bench-exact-sum PRIVATE -O3 -march=native)
if(MPILINT_REPROBLAS)
  target_compile_definitions(bench-exact-sum PRIVATE MPILINT_HAVE_REPROBLAS)
  target_include_directories(bench-exact-sum SYSTEM PRIVATE ${MPILINT_REPROBLAS}/include)
  target_link_directories(bench-exact-sum PRIVATE ${MPILINT_REPROBLAS}/lib)
  target_link_libraries(bench-exact-sum PRIVATE reproblas binnedblas binned)
endif()

mpilint_sum_benchmark(bench-reduce-scaling Scaling.cpp mpilint-reduction-kernels)
target_compile_options(bench-reduce-scaling PRIVATE -O3 -march=native)

foreach(abi IN LISTS MPILINT_MPIS)
  mpilint_sum_benchmark(bench-reduce-${abi} Reductions.cpp mpilint-${abi} mpilint-mpi-${abi})
endforeach()
