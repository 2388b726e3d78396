mpilint_unit_test(options SOURCES OptionsTest.cpp LIBRARIES mpilint-core)
