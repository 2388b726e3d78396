find_library(MPILINT_MPFR mpfr REQUIRED)
mpilint_unit_test(terms SOURCES TermsTest.cpp LIBRARIES mpilint-sum ${MPILINT_MPFR})
