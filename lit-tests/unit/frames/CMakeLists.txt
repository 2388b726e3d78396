# Programs built with the plugin link this in place of the runtime.
add_library(frame-probe SHARED EXCLUDE_FROM_ALL Probe.cpp)
target_link_libraries(frame-probe PRIVATE mpilint-recorder ${CMAKE_DL_LIBS})
set_target_properties(frame-probe PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lit-tests/bin)
add_dependencies(test-programs frame-probe)

mpilint_unit_test(stacks SOURCES SleepTest.cpp StacksTest.cpp LIBRARIES mpilint-attach mpilint-recorder)
