if(TARGET mpilint-project)
  mpilint_unit_test(project SOURCES ProjectTest.cpp LIBRARIES mpilint-project mpilint-clang-libraries)
endif()
