mpilint_unit_test(record SOURCES RecordTest.cpp Synthetic.cpp LIBRARIES mpilint-diagnosis mpilint-recorder)
mpilint_test_program(make-record SOURCES MakeRecord.cpp Synthetic.cpp LIBRARIES mpilint-diagnosis mpilint-recorder)
mpilint_fuzzer(record SOURCES RecordFuzzer.cpp LIBRARIES mpilint-output)
mpilint_fuzzer(files SOURCES FilesFuzzer.cpp LIBRARIES mpilint-output mpilint-diff mpilint-attach)
