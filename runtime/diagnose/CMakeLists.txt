target_sources(mpilint-core PRIVATE RankSet.cpp)
target_sources(mpilint-core PRIVATE Mismatch.cpp)
target_sources(mpilint-core PRIVATE Camps.cpp Parting.cpp)
