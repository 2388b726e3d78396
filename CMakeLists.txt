cmake_minimum_required(VERSION 3.21)
project(mpi-lint VERSION 0.1.0 LANGUAGES C CXX)

option(MPILINT_RUNTIME_ONLY "Build without LLVM: no plugin and no 'mpi-lint check'" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree mirrors the install, so that one set of relative paths serves both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/include/mpilint ${PROJECT_BINARY_DIR}/include/mpilint
     SYMBOLIC)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(mpilint-common INTERFACE)
target_include_directories(mpilint-common INTERFACE ${PROJECT_SOURCE_DIR} runtime/include)
target_compile_options(mpilint-common INTERFACE $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports an impossible overlap in "literal" + std::string.
  target_compile_options(mpilint-common INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
target_link_libraries(mpilint-common INTERFACE fmt::fmt-header-only)

include(cmake/FindMpis.cmake)
if(NOT MPILINT_RUNTIME_ONLY)
  include(cmake/FindLlvm.cmake)
endif()
enable_testing()

set(parts runtime clang-plugin tools lit-tests)
if(MPILINT_RUNTIME_ONLY)
  list(REMOVE_ITEM parts clang-plugin)
endif()
foreach(part IN LISTS parts)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
