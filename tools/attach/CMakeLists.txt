add_library(mpilint-attach STATIC Describe.cpp Ranks.cpp Saved.cpp Stop.cpp Trace.cpp)
set_target_properties(mpilint-attach PROPERTIES UNITY_BUILD ON)
target_link_libraries(mpilint-attach PUBLIC mpilint-diagnosis mpilint-tool-support
                      PRIVATE ${MPILINT_DW_LIBRARY} nlohmann_json::nlohmann_json)
target_compile_options(mpilint-attach PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
