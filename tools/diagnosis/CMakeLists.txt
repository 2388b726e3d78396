find_library(MPILINT_DW_LIBRARY dw REQUIRED)

add_library(mpilint-diagnosis STATIC
  Activity.cpp Diagnose.cpp Failures.cpp Hangs.cpp Leaks.cpp Leftovers.cpp MessageTypes.cpp
  Mismatch.cpp Overview.cpp Parting.cpp
  PathGroups.cpp Records.cpp Suspects.cpp SymbolizedSnapshot.cpp Symbols.cpp Text.cpp)
set_target_properties(mpilint-diagnosis PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)
target_link_libraries(mpilint-diagnosis PUBLIC mpilint-snapshot PRIVATE ${MPILINT_DW_LIBRARY})
