find_package(ZLIB REQUIRED)
find_library(MPILINT_ELF_LIBRARY elf REQUIRED)

target_sources(mpilint-core PRIVATE
  Capture.cpp Decode.cpp FrameArray.cpp PathWatch.cpp SiteTables.cpp Slips.cpp Steps.cpp Suspects.cpp)
target_link_libraries(mpilint-core PRIVATE ${ZLIB_LIBRARIES} ${MPILINT_ELF_LIBRARY})
