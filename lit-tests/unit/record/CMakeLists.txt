mpilint_unit_test(record SOURCES RecordTest.cpp Synthetic.cpp LIBRARIES mpilint-core)
mpilint_test_program(make-record SOURCES MakeRecord.cpp Synthetic.cpp LIBRARIES mpilint-core)

add_library(record-fuzzer OBJECT EXCLUDE_FROM_ALL RecordFuzzer.cpp)
target_link_libraries(record-fuzzer PRIVATE mpilint-common)
