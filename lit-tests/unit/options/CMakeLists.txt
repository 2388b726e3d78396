mpilint_unit_test(options SOURCES OptionsTest.cpp LIBRARIES mpilint-base)
mpilint_fuzzer(options SOURCES OptionsFuzzer.cpp LIBRARIES mpilint-base)
