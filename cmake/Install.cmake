# What is installed, and the Debian package. Every part finds the others by relative paths.

include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR}/package)

function(mpilint_pkg_config name description cflags libs)
  configure_file(${templates}/mpilint.pc.in lib/pkgconfig/${name}.pc @ONLY)
endfunction()

install(TARGETS mpi-lint DESTINATION bin)
install(TARGETS mpi-lint-diagnose DESTINATION libexec/mpi-lint)
install(FILES ${PROJECT_BINARY_DIR}/lib/mpi-lint/runtimes.tsv DESTINATION lib/mpi-lint)
foreach(mpi IN LISTS MPILINT_RUNTIMES)
  install(TARGETS mpilint-${mpi} mpilint-sum-${mpi} DESTINATION lib)
  # One word, so that pkg-config keeps it together and in place.
  mpilint_pkg_config(mpilint-${mpi} "The mpi-lint runtime for ${mpi}; link it before MPI" ""
    "-Wl,--push-state,--no-as-needed,\${prefix}/lib/libmpilint-${mpi}.so,--pop-state -Wl,-rpath,\${prefix}/lib")
  mpilint_pkg_config(mpilint-sum-${mpi} "Correctly rounded sums for ${mpi}" ""
    "-L\${prefix}/lib -lmpilint-sum-${mpi} -Wl,-rpath,\${prefix}/lib")
endforeach()
if(NOT MPILINT_RUNTIME_ONLY)
  install(TARGETS mpilint-plugin DESTINATION lib/mpi-lint)
  install(TARGETS mpi-lint-check DESTINATION libexec/mpi-lint)
  mpilint_pkg_config(mpilint-plugin "The mpi-lint plugin for Clang ${MPILINT_LLVM_VERSION}"
    "-fplugin=\${prefix}/lib/mpi-lint/mpilint-plugin.so" "")
endif()

configure_file(${templates}/MpiLintConfig.cmake.in lib/cmake/MpiLint/MpiLintConfig.cmake @ONLY)
write_basic_package_version_file(lib/cmake/MpiLint/MpiLintConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

set(share ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share}/bash-completion/completions ${share}/zsh/vendor-completions
     ${share}/fish/vendor_completions.d)
add_custom_command(OUTPUT ${share}/man/man1/mpi-lint.1
  COMMAND mpi-lint config --man man/man1
  COMMAND mpi-lint config --completion bash > bash-completion/completions/mpi-lint
  COMMAND mpi-lint config --completion zsh > zsh/vendor-completions/_mpi-lint
  COMMAND mpi-lint config --completion fish > fish/vendor_completions.d/mpi-lint.fish
  DEPENDS mpi-lint WORKING_DIRECTORY ${share} COMMENT "Writing man pages and shell completion")
add_custom_target(manual ALL DEPENDS ${share}/man/man1/mpi-lint.1)

install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig
  DESTINATION lib)
install(DIRECTORY ${share}/man ${share}/bash-completion ${share}/zsh ${share}/fish
  DESTINATION share)
install(FILES README.md CHANGELOG.md DESTINATION share/mpi-lint)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mpi-lint project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds faults in MPI programs, at compile time and at run time")
set(CPACK_PACKAGE_DESCRIPTION "A static analyser, a Clang plugin and a run-time library that name the
branch where MPI ranks parted, explain hangs and crashes, and make
reductions reproducible.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
if(MPILINT_RUNTIME_ONLY)
  set(CPACK_PACKAGE_NAME mpi-lint-runtime)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS mpi-lint)
else()
  # Without libomp's omp.h, Clang cannot parse a program that uses OpenMP.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${MPILINT_LLVM_VERSION}, libopenmpi-dev | libmpich-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libomp-${MPILINT_LLVM_VERSION}-dev)
endif()
include(CPack)
