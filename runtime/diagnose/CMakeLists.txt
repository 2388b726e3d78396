target_sources(mpilint-core PRIVATE RankSet.cpp)
