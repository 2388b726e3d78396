if(TARGET mpilint-project)
  mpilint_unit_test(project SOURCES ProjectTest.cpp LIBRARIES mpilint-project mpilint-clang-libraries)
endif()

if(TARGET mpilint-project AND MPILINT_SANITIZE MATCHES fuzzer-no-link)
  mpilint_test_program(project-fuzzer SOURCES ProjectFuzzer.cpp
    LIBRARIES mpilint-project mpilint-clang-libraries)
  target_link_options(project-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
