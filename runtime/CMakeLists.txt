find_package(hwy REQUIRED)
# ZLIB_USE_STATIC_LIBS would need CMake 3.24.
find_library(ZLIB_LIBRARY libz.a REQUIRED)
find_package(ZLIB REQUIRED)

add_library(mpilint-runtime-options INTERFACE)
target_link_libraries(mpilint-runtime-options INTERFACE mpilint-common Threads::Threads)
# The runtime is loaded with the program, so its thread-local data has a fixed offset.
target_compile_options(mpilint-runtime-options INTERFACE
  -ftls-model=initial-exec -fno-plt -ffunction-sections -fdata-sections
  $<$<NOT:$<CONFIG:Debug>>:-Os>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # GCC would clear and copy small structures with `rep`, which costs more than the rest of a wrapper.
  target_compile_options(mpilint-runtime-options INTERFACE -mstringop-strategy=libcall)
endif()
# The runtime prints no floating-point numbers, and needs no locale. So that this copy of fmt is not
# mixed up with that of the tools, it has other names.
target_compile_definitions(mpilint-runtime-options INTERFACE
  FMT_USE_FLOAT=0 FMT_USE_DOUBLE=0 FMT_USE_LONG_DOUBLE=0 FMT_USE_INT128=0
  "FMT_STATIC_THOUSANDS_SEPARATOR=','"
  "FMT_BEGIN_NAMESPACE=namespace fmt { inline namespace integers {" "FMT_END_NAMESPACE=} }")
# Every rank maps all of it, so only what runs in each call is compiled for speed.
file(GLOB hot RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     agreement/Blocks.cpp agreement/CollectiveScope.cpp agreement/Communicator.cpp
     agreement/LateChecks.cpp agreement/LeaderLink.cpp agreement/RepeatedCalls.cpp
     agreement/Rounds.cpp agreement/Slots.cpp
     paths/PythonReader.cpp prediction/OpenGuards.cpp
     recorder/Callers.cpp recorder/Capture.cpp recorder/FrameArray.cpp recorder/Traffic.cpp
     reductions/Exchange.cpp reductions/Lane.cpp reductions/*Reduc*.cpp
     waiting/RequestTable.cpp waiting/WaitLoop.cpp
     wrappers/*Collectives.cpp wrappers/Completion.cpp wrappers/DataArguments.cpp
     wrappers/OneSided.cpp wrappers/PointToPoint.cpp wrappers/Requests.cpp)
file(GLOB vectorized library/Digest.cpp sum/*.cpp reductions/*Fold.cpp)
set_property(SOURCE ${vectorized} PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
# Digits that were written one by one are slow to read in pairs.
set_property(SOURCE sum/Terms.cpp sum/WideSum.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)

# Optimising at link time makes the library smaller, and finds a name that has two definitions.
add_library(mpilint-link-time INTERFACE)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  # A plain `ar` may find no symbols in such objects, as in a conda environment.
  set(CMAKE_AR ${CMAKE_CXX_COMPILER_AR})
  set(CMAKE_RANLIB ${CMAKE_CXX_COMPILER_RANLIB})
  target_compile_options(mpilint-link-time INTERFACE -flto)
  target_link_options(mpilint-link-time INTERFACE -flto=auto -Werror=odr)
endif()

# mpilint_layer(NAME [PER_MPI] [USES LAYER...] [LIBRARIES ...] [WITHOUT FILE...]): the sources of a
# folder, as the target mpilint-NAME, or as mpilint-NAME-<mpi> for each MPI if they include mpi.h.
function(mpilint_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg PER_MPI "" "USES;LIBRARIES;WITHOUT")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
  list(REMOVE_ITEM sources ${arg_WITHOUT} ${hot})
  # A unity build takes no options for some of its files, so the hot ones get a unit of their own.
  set(includes ${hot})
  list(FILTER includes INCLUDE REGEX ^${name}/)
  if(includes)
    list(TRANSFORM includes REPLACE ".+" "#include \"runtime/\\0\"\n")
    list(JOIN includes "" text)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/hot/${name}.cpp)
    file(CONFIGURE OUTPUT ${unit} CONTENT "@text@" @ONLY)
    # At link time they would get the small and slow copies of inline functions.
    # A vector load of arguments that were just stored one by one would stall.
    set_property(SOURCE ${unit} PROPERTY COMPILE_OPTIONS
                 "$<$<NOT:$<CONFIG:Debug>>:-O2;-fno-lto;-fno-tree-slp-vectorize>")
    list(APPEND sources ${unit})
  endif()
  foreach(mpi IN LISTS MPILINT_RUNTIMES)
    set(target mpilint-${name})
    if(arg_PER_MPI)
      string(APPEND target -${mpi})
    endif()
    if(NOT TARGET ${target})
      add_library(${target} STATIC ${sources})
      # Most of the time to compile a file goes to its headers.
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
      target_link_libraries(${target} PUBLIC mpilint-common ${arg_LIBRARIES}
                            PRIVATE mpilint-runtime-options)
      foreach(used IN LISTS arg_USES)
        target_link_libraries(${target} PUBLIC mpilint-${used}$<$<TARGET_EXISTS:mpilint-${used}-${mpi}>:-${mpi}>)
      endforeach()
      if(NOT name STREQUAL sum)
        target_link_libraries(${target} PRIVATE mpilint-link-time)
      endif()
      if(arg_PER_MPI)
        target_link_libraries(${target} PUBLIC mpilint-mpi-headers-${mpi})
      endif()
    endif()
  endforeach()
endfunction()

mpilint_layer(base LIBRARIES Threads::Threads)
# Only Highway's assertions need its library, which is slow to load.
mpilint_layer(sum USES base WITHOUT sum/Accumulator.cpp sum/Collectives.cpp
              LIBRARIES -Wl,--push-state,--as-needed hwy::hwy -Wl,--pop-state)
mpilint_layer(record USES base)
mpilint_layer(paths USES record LIBRARIES ZLIB::ZLIB -Wl,--exclude-libs,libz.a)
mpilint_layer(snapshot USES paths)
mpilint_layer(recorder USES paths)
mpilint_layer(library PER_MPI USES record LIBRARIES ${CMAKE_DL_LIBS})
mpilint_layer(reporting PER_MPI USES library recorder)
mpilint_layer(waiting PER_MPI USES reporting snapshot)
mpilint_layer(failures PER_MPI USES waiting)
mpilint_layer(prediction PER_MPI USES reporting)
mpilint_layer(agreement PER_MPI USES prediction failures)
# The kernels and the plans of messages need no mpi.h, so they are built once.
set(kernels Fold.cpp Route.cpp Tree.cpp VectorFold.cpp)
list(TRANSFORM kernels PREPEND reductions/)
add_library(mpilint-reduction-kernels STATIC ${kernels})
target_link_libraries(mpilint-reduction-kernels PUBLIC mpilint-sum PRIVATE mpilint-runtime-options)
mpilint_layer(reductions PER_MPI USES agreement reduction-kernels WITHOUT ${kernels})
mpilint_layer(usage PER_MPI USES agreement)
mpilint_layer(wrappers PER_MPI USES reductions usage)

# Each operation must round exactly as written, whatever flags the build was given.
target_compile_options(mpilint-sum PUBLIC -fno-fast-math -ffp-contract=off)
target_compile_definitions(mpilint-sum PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL)")

set(exports LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
foreach(mpi IN LISTS MPILINT_RUNTIMES)
  target_compile_definitions(mpilint-library-${mpi} PRIVATE
    MPILINT_MPI_LIBRARY="${MPILINT_${mpi}_LIBRARY}")

  # These layers define what the library exports, which nothing in it refers to.
  add_library(mpilint-${mpi} SHARED $<TARGET_OBJECTS:mpilint-wrappers-${mpi}>
              $<TARGET_OBJECTS:mpilint-failures-${mpi}> $<TARGET_OBJECTS:mpilint-recorder>)
  target_link_libraries(mpilint-${mpi} PRIVATE mpilint-wrappers-${mpi})
  # It has an exit handler and a thread, so it is never unloaded.
  target_link_options(mpilint-${mpi} PRIVATE ${exports} LINKER:-z,nodelete LINKER:--gc-sections)
  add_dependencies(mpilint-${mpi} mpi-lint-diagnose)
  # Whatever it loaded would take the place of the program's own version of that library.
  set_target_properties(mpilint-${mpi} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH ""
                        INSTALL_RPATH_USE_LINK_PATH OFF)
  if(NOT MPILINT_SANITIZE)
    target_link_options(mpilint-${mpi} PRIVATE -static-libstdc++ LINKER:-z,defs)
    # zlib needs its large `crc32` only for the gzip format, which `uncompress` does not accept.
    target_link_options(mpilint-${mpi} PRIVATE LINKER:--defsym=crc32=adler32)
  endif()

  add_library(mpilint-sum-${mpi} SHARED sum/Accumulator.cpp sum/Collectives.cpp)
  target_link_libraries(mpilint-sum-${mpi} PRIVATE mpilint-sum mpilint-mpi-${mpi} mpilint-runtime-options)
  target_link_options(mpilint-sum-${mpi} PRIVATE ${exports})
endforeach()
