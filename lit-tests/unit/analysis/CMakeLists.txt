if(TARGET mpilint-analysis)
  mpilint_unit_test(unit-file SOURCES UnitFileTest.cpp
    LIBRARIES mpilint-analysis mpilint-clang-libraries)
endif()
