add_library(mpilint-instrument OBJECT
  CrashLines.cpp Flow.cpp FramePass.cpp Hooks.cpp Instrument.cpp NullPointers.cpp Reach.cpp Sleep.cpp
  Survey.cpp TableBuilder.cpp ReadSource.cpp)
target_link_libraries(mpilint-instrument PRIVATE mpilint-common mpilint-clang-headers)
# GCC 12 sees a null `this` in the lazy pointers of Clang's headers.
set_source_files_properties(ReadSource.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-nonnull;-Wno-missing-field-initializers;$<$<NOT:$<CONFIG:Debug>>:-O1>")

# Most of the time to compile these goes to LLVM's headers.
set(guard_sources Colours.cpp GuardPass.cpp GuardWriter.cpp Influence.cpp Regions.cpp
    TableNotes.cpp Tracer.cpp)
target_sources(mpilint-instrument PRIVATE ${guard_sources})
set_source_files_properties(${guard_sources} PROPERTIES UNITY_GROUP guards)
set_source_files_properties(CrashLines.cpp Flow.cpp FramePass.cpp Hooks.cpp Instrument.cpp
  NullPointers.cpp Reach.cpp Sleep.cpp Survey.cpp TableBuilder.cpp PROPERTIES UNITY_GROUP frames)
set_target_properties(mpilint-instrument PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
