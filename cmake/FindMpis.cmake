# Asks the MPI compiler wrappers where their MPI is. Sets MPILINT_MPIS to the ABIs found and, for
# each, makes the targets mpilint-mpi-<abi> and mpilint-mpi-headers-<abi>, and sets
# MPILINT_<abi>_{CC,CXX,FORT,EXEC,INCLUDE_DIRS,LIBRARY}.

set(MPILINT_MPI_WRAPPERS "" CACHE STRING
  "MPI C compiler wrappers to build a runtime for, one per ABI (default: those on PATH)")

# Only paths and libraries are taken: a wrapper's optimisation and LTO flags suit its own compiler.
function(mpilint_ask_wrapper wrapper includes_out libraries_out)
  execute_process(COMMAND ${wrapper} -show OUTPUT_VARIABLE shown ERROR_QUIET)
  string(REGEX REPLACE " -(I|isystem) +" " -I" shown "${shown}")
  separate_arguments(words UNIX_COMMAND "${shown}")
  foreach(word IN LISTS words)
    if(word MATCHES "^-([ILl])(.+)")
      list(APPEND found_${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
    endif()
  endforeach()
  set(libraries "")
  foreach(name IN LISTS found_l)
    unset(library)
    find_library(library ${name} PATHS ${found_L} NO_DEFAULT_PATH NO_CACHE)
    find_library(library ${name} NO_CACHE)
    if(library)
      list(APPEND libraries "${library}")
    else()
      list(APPEND libraries ${name})
    endif()
  endforeach()
  set(${includes_out} "${found_I}" PARENT_SCOPE)
  set(${libraries_out} "${libraries}" PARENT_SCOPE)
endfunction()

function(mpilint_abi_of includes abi_out)
  set(${abi_out} "" PARENT_SCOPE)
  find_file(header mpi.h PATHS ${includes} NO_DEFAULT_PATH NO_CACHE)
  if(header)
    file(STRINGS "${header}" marks REGEX "^#define +(OPEN_MPI|MPICH_NAME|MPICH_VERSION) ")
    if(marks MATCHES OPEN_MPI)
      set(${abi_out} openmpi PARENT_SCOPE)
    elseif(marks)
      set(${abi_out} mpich PARENT_SCOPE)
    endif()
  endif()
endfunction()

set(wrappers ${MPILINT_MPI_WRAPPERS})
if(NOT wrappers)
  # Plain mpicc goes first: on a cluster it is the module that the user loaded.
  set(wrappers mpicc mpicc.openmpi mpicc.mpich)
endif()

set(MPILINT_MPIS "")
foreach(name IN LISTS wrappers)
  unset(wrapper)
  set(abi "")
  find_program(wrapper "${name}" NO_CACHE)
  if(wrapper)
    mpilint_ask_wrapper("${wrapper}" includes libraries)
    mpilint_abi_of("${includes}" abi)
  endif()
  if(MPILINT_MPI_WRAPPERS AND NOT abi)
    message(FATAL_ERROR "MPILINT_MPI_WRAPPERS: '${name} -show' does not lead to the mpi.h of "
                        "Open MPI or of an MPI of the MPICH family")
  endif()
  if(NOT abi OR abi IN_LIST MPILINT_MPIS)
    continue()
  endif()

  message(STATUS "Found MPI (${abi}): ${wrapper}")
  list(APPEND MPILINT_MPIS ${abi})
  add_library(mpilint-mpi-headers-${abi} INTERFACE IMPORTED GLOBAL)
  target_include_directories(mpilint-mpi-headers-${abi} INTERFACE ${includes})
  target_compile_definitions(mpilint-mpi-headers-${abi} INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_library(mpilint-mpi-${abi} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(mpilint-mpi-${abi} INTERFACE mpilint-mpi-headers-${abi} ${libraries})
  list(FILTER libraries INCLUDE REGEX "/libmpi(ch|_[a-z]+_[0-9]+)?[.]so$")
  list(POP_FRONT libraries library)
  file(REAL_PATH "${library}" library)
  # The name that programs load, which outlasts an update.
  string(REGEX REPLACE "([.]so[.][0-9]+)[.0-9]*$" "\\1" MPILINT_${abi}_LIBRARY "${library}")
  set(MPILINT_${abi}_INCLUDE_DIRS ${includes})

  cmake_path(GET wrapper PARENT_PATH folder)
  foreach(tool cc cxx fort exec)
    string(TOUPPER ${tool} key)
    find_program(MPILINT_${abi}_${key} NAMES mpi${tool}.${abi} mpi${tool}
                 PATHS "${folder}" NO_DEFAULT_PATH NO_CACHE)
  endforeach()
endforeach()

if(NOT MPILINT_MPIS)
  message(FATAL_ERROR "No MPI found. Install libopenmpi-dev or libmpich-dev, load an MPI module, "
                      "or pass -DMPILINT_MPI_WRAPPERS=/path/to/mpicc")
endif()
