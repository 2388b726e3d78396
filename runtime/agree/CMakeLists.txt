target_sources(mpilint-core PRIVATE CallText.cpp)
