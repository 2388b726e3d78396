add_library(mpilint-diff STATIC Alignment.cpp Compare.cpp Lead.cpp Logs.cpp Origin.cpp Survey.cpp
  Values.cpp Wording.cpp)
set_target_properties(mpilint-diff PROPERTIES UNITY_BUILD ON)
target_link_libraries(mpilint-diff PUBLIC mpilint-diagnosis mpilint-tool-support)
target_compile_options(mpilint-diff PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
