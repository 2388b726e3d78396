if(TARGET mpilint-project)
  mpilint_unit_test(project SOURCES ProjectTest.cpp LIBRARIES mpilint-project mpilint-clang-libraries)
  mpilint_fuzzer(project SOURCES ProjectFuzzer.cpp
    LIBRARIES mpilint-project mpilint-clang-libraries)
endif()
