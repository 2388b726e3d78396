# Finds LLVM and Clang 17 to 22. Sets MPILINT_LLVM_{VERSION,BIN_DIR,LIB_DIR}, MPILINT_CLANG and
# MPILINT_CLANG_RESOURCE_DIR, and makes two targets: mpilint-clang-headers for code that Clang
# loads, and mpilint-clang-libraries for executables.

find_program(MPILINT_LLVM_CONFIG NAMES llvm-config-19 llvm-config-22 llvm-config-21
  llvm-config-20 llvm-config-18 llvm-config-17 llvm-config NAMES_PER_DIR
  HINTS "${LLVM_DIR}/../../../bin" DOC "llvm-config of the LLVM to build the plugin for")
set(advice "Install clang-19, libclang-19-dev and llvm-19-dev (or any of 17 to 22), or pass \
-DMPILINT_LLVM_CONFIG=/path/to/llvm-config. -DMPILINT_RUNTIME_ONLY=ON builds without LLVM.")
if(NOT MPILINT_LLVM_CONFIG)
  message(FATAL_ERROR "No llvm-config found. ${advice}")
endif()

execute_process(COMMAND ${MPILINT_LLVM_CONFIG} --version --bindir --libdir --includedir --has-rtti
  OUTPUT_VARIABLE answers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" answers "${answers}")
list(POP_FRONT answers version MPILINT_LLVM_BIN_DIR MPILINT_LLVM_LIB_DIR include_dir has_rtti)
string(REGEX MATCH "^[0-9]+" MPILINT_LLVM_VERSION "${version}")
set(MPILINT_CLANG "${MPILINT_LLVM_BIN_DIR}/clang")
find_library(clang_library NAMES clang-cpp PATHS "${MPILINT_LLVM_LIB_DIR}" NO_DEFAULT_PATH NO_CACHE)
find_library(llvm_library NAMES LLVM LLVM-${MPILINT_LLVM_VERSION} PATHS "${MPILINT_LLVM_LIB_DIR}"
  NO_DEFAULT_PATH NO_CACHE)
if(MPILINT_LLVM_VERSION LESS 17 OR NOT EXISTS "${MPILINT_CLANG}" OR NOT clang_library
   OR NOT llvm_library OR NOT EXISTS "${include_dir}/clang/AST/AST.h")
  set(rejected "${MPILINT_LLVM_CONFIG}")
  unset(MPILINT_LLVM_CONFIG CACHE)
  message(FATAL_ERROR "${rejected} (LLVM ${version}) is too old, or comes without Clang, its "
                      "headers or its shared libraries. ${advice}")
endif()
message(STATUS "Found LLVM ${version}: ${MPILINT_LLVM_CONFIG}")
execute_process(COMMAND ${MPILINT_CLANG} -print-resource-dir
  OUTPUT_VARIABLE MPILINT_CLANG_RESOURCE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
# Relative to Clang's prefix, so that it holds for a Clang that is installed elsewhere too.
cmake_path(GET MPILINT_LLVM_BIN_DIR PARENT_PATH llvm_prefix)
cmake_path(RELATIVE_PATH MPILINT_CLANG_RESOURCE_DIR BASE_DIRECTORY "${llvm_prefix}")

add_library(mpilint-clang-headers INTERFACE IMPORTED GLOBAL)
target_include_directories(mpilint-clang-headers INTERFACE "${include_dir}")
if(NOT has_rtti)
  target_compile_options(mpilint-clang-headers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

add_library(mpilint-clang-libraries INTERFACE IMPORTED GLOBAL)
target_link_libraries(mpilint-clang-libraries INTERFACE
  mpilint-clang-headers "${clang_library}" "${llvm_library}")
