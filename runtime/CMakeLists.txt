# mpilint-core holds what needs no mpi.h, and serves the CLI too. The rest is built once per MPI.
add_library(mpilint-core STATIC options/Options.cpp options/Spelling.cpp)
target_link_libraries(mpilint-core PUBLIC mpilint-common Threads::Threads)

foreach(abi IN LISTS MPILINT_MPIS)
  add_library(mpilint-${abi} SHARED)
  target_link_libraries(mpilint-${abi} PRIVATE mpilint-core mpilint-mpi-${abi} ${CMAKE_DL_LIBS})
  # The runtime is loaded with the program, so its thread-local data has a fixed offset.
  target_compile_options(mpilint-${abi} PRIVATE -ftls-model=initial-exec -fno-plt)
  # It has an exit handler and a thread, so it is never unloaded.
  target_link_options(mpilint-${abi} PRIVATE LINKER:-z,nodelete
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
endforeach()

# Adds sources that include mpi.h to the runtime of every MPI.
function(mpilint_runtime_sources)
  foreach(abi IN LISTS MPILINT_MPIS)
    target_sources(mpilint-${abi} PRIVATE ${ARGN})
  endforeach()
endfunction()

add_subdirectory(agree)
add_subdirectory(frames)
add_subdirectory(intercept)
add_subdirectory(sum)
add_subdirectory(reduce)
add_subdirectory(record)
add_subdirectory(diagnose)
