add_library(mpilint-output STATIC Annotations.cpp Baseline.cpp Changes.cpp Diagnostic.cpp Html.cpp
            Json.cpp Outcome.cpp RunEvidence.cpp Sarif.cpp Sources.cpp Terminal.cpp)
target_link_libraries(mpilint-output PUBLIC mpilint-tool-support mpilint-prediction-tools
                      PRIVATE nlohmann_json::nlohmann_json)
# Higher levels spend minutes on inlining the JSON library, for no gain that shows.
target_compile_options(mpilint-output PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(mpilint-output PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
