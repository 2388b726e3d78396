if(TARGET mpilint-analysis)
  mpilint_unit_test(unit-file SOURCES UnitFileTest.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
  mpilint_unit_test(policy SOURCES PolicyTest.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
  mpilint_fuzzer(unit-file SOURCES UnitFileFuzzer.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
endif()
