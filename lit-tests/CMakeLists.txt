find_package(GTest QUIET)
find_package(Python3 QUIET COMPONENTS Interpreter)
file(GLOB llvm_prefixes /usr/lib/llvm-1[7-9] /usr/lib/llvm-2[0-9])
list(TRANSFORM llvm_prefixes APPEND /bin)
find_program(MPILINT_FILECHECK FileCheck HINTS ${MPILINT_LLVM_BIN_DIR} ${llvm_prefixes})
cmake_path(GET MPILINT_FILECHECK PARENT_PATH test_tools_dir)
find_path(MPILINT_LIT_DIR lit/main.py
  HINTS ${test_tools_dir}/../build/utils/lit ${test_tools_dir}/../utils/lit ${Python3_SITELIB})
find_library(MPILINT_MPFR mpfr)
if(NOT (GTest_FOUND AND Python3_FOUND AND MPILINT_FILECHECK AND MPILINT_LIT_DIR AND MPILINT_MPFR))
  message(STATUS "Tests are left out: they need GoogleTest, MPFR, Python, lit and FileCheck")
  return()
endif()

add_custom_target(test-programs)

# A GoogleTest executable that lit runs: mpilint_unit_test(name SOURCES ... LIBRARIES ...).
function(mpilint_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}-test EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_compile_options(${name}-test PRIVATE -O1)
  target_link_libraries(${name}-test PRIVATE mpilint-common GTest::gtest_main ${arg_LIBRARIES})
  set_target_properties(${name}-test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lit-tests/unit)
  add_dependencies(test-programs ${name}-test)
endfunction()

# A program that lit tests call by name: mpilint_test_program(name SOURCES ... LIBRARIES ...).
function(mpilint_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE mpilint-common ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lit-tests/bin)
  add_dependencies(test-programs ${name})
endfunction()

# A libFuzzer program. Without libFuzzer it is still compiled, so that it keeps up with the code.
function(mpilint_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(MPILINT_SANITIZE MATCHES fuzzer-no-link)
    mpilint_test_program(${name}-fuzzer ${ARGN})
    target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}-fuzzer OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
    target_compile_options(${name}-fuzzer PRIVATE -O0)
    target_link_libraries(${name}-fuzzer PRIVATE mpilint-common ${arg_LIBRARIES})
    add_dependencies(test-programs ${name}-fuzzer)
  endif()
endfunction()

file(GLOB areas CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH area)
  add_subdirectory(${area})
endforeach()

set(mpis "")
foreach(abi IN LISTS MPILINT_MPIS)
  string(APPEND mpis "\n    '${abi}': {")
  foreach(key CC CXX FORT EXEC INCLUDE_DIRS)
    string(APPEND mpis "'${key}': r'${MPILINT_${abi}_${key}}', ")
  endforeach()
  string(APPEND mpis "},")
endforeach()
configure_file(support/lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(support/unit.site.cfg.py.in unit/lit.site.cfg.py @ONLY)
configure_file(support/lit.in ${PROJECT_BINARY_DIR}/lit @ONLY)

add_test(NAME build-test-programs
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target test-programs)
add_test(NAME lit COMMAND ${PROJECT_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(build-test-programs PROPERTIES FIXTURES_SETUP programs)
set_tests_properties(lit PROPERTIES FIXTURES_REQUIRED programs)
