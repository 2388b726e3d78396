mpilint_unit_test(fingerprint SOURCES FingerprintTest.cpp
                  ${PROJECT_SOURCE_DIR}/runtime/library/Fingerprint.cpp)

# runtime/agreement/rounds-stress.test runs both: the protocol as it is, and with a planted race.
set(protocol ${PROJECT_SOURCE_DIR}/runtime/agreement/Rounds.cpp
             ${PROJECT_SOURCE_DIR}/runtime/agreement/Slots.cpp)
foreach(program rounds-stress rounds-stress-racy)
  mpilint_test_program(${program} SOURCES RoundsStress.cpp ${protocol} LIBRARIES Threads::Threads)
  target_compile_options(${program} PRIVATE -fno-sanitize=all -fsanitize=thread -O1 -g1)
  target_link_options(${program} PRIVATE -fno-sanitize=all -fsanitize=thread)
endforeach()
target_compile_options(rounds-stress-racy PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/NoRelease.h)
