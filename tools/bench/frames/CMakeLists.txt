add_executable(bench-frames EXCLUDE_FROM_ALL Main.cpp)
target_link_libraries(bench-frames PRIVATE mpilint-recorder)
set_target_properties(bench-frames PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
