find_library(MPILINT_DW_LIBRARY dw REQUIRED)

target_sources(mpilint-core PRIVATE
  Activity.cpp Camps.cpp Deadlock.cpp Diagnose.cpp Failures.cpp Hangs.cpp Messages.cpp Mismatch.cpp
  Overview.cpp Parting.cpp RankSet.cpp Records.cpp Scene.cpp Snapshot.cpp SnapshotBuilder.cpp
  Suppressions.cpp Symbols.cpp Text.cpp Waits.cpp)
target_link_libraries(mpilint-core PRIVATE ${MPILINT_DW_LIBRARY})
