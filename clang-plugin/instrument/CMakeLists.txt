add_library(mpilint-instrument OBJECT
  CrashLines.cpp Flow.cpp FramePass.cpp Hooks.cpp Instrument.cpp NullPointers.cpp Reach.cpp Survey.cpp
  TableBuilder.cpp)
target_link_libraries(mpilint-instrument PRIVATE mpilint-common mpilint-clang-headers)
