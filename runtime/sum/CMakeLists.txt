find_package(hwy REQUIRED)

# The arithmetic, shared with the runtime's reproducible reductions.
add_library(mpilint-arithmetic STATIC Terms.cpp WideSum.cpp)
# Only Highway's assertions need its library, which is slow to load.
target_link_libraries(mpilint-arithmetic PUBLIC mpilint-common
                      -Wl,--push-state,--as-needed hwy::hwy -Wl,--pop-state)
# Each operation must round exactly as written, whatever flags the build was given.
target_compile_options(mpilint-arithmetic PUBLIC -fno-fast-math -ffp-contract=off)
target_compile_definitions(mpilint-arithmetic PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL)")

foreach(abi IN LISTS MPILINT_MPIS)
  add_library(mpilint-sum-${abi} SHARED Accumulator.cpp Collectives.cpp)
  target_link_libraries(mpilint-sum-${abi} PRIVATE mpilint-arithmetic mpilint-mpi-${abi})
  target_link_options(mpilint-sum-${abi} PRIVATE
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/runtime/Exports.map)
endforeach()
