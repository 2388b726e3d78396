mpilint_unit_test(record SOURCES RecordTest.cpp Synthetic.cpp LIBRARIES mpilint-core)
mpilint_test_program(make-record SOURCES MakeRecord.cpp Synthetic.cpp LIBRARIES mpilint-core)

if(MPILINT_SANITIZE MATCHES fuzzer-no-link)
  mpilint_test_program(record-fuzzer SOURCES RecordFuzzer.cpp LIBRARIES mpilint-output)
  target_link_options(record-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
