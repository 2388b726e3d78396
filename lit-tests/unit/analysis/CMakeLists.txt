if(TARGET mpilint-analysis)
  mpilint_unit_test(unit-file SOURCES UnitFileTest.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
  mpilint_unit_test(policy SOURCES PolicyTest.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
endif()

if(TARGET mpilint-analysis AND MPILINT_SANITIZE MATCHES fuzzer-no-link)
  mpilint_test_program(unit-file-fuzzer SOURCES UnitFileFuzzer.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
  target_link_options(unit-file-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
