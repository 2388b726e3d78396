add_library(mpilint-output STATIC Diagnostic.cpp Html.cpp Json.cpp Sarif.cpp Sources.cpp Terminal.cpp)
target_link_libraries(mpilint-output PUBLIC mpilint-tool-support mpilint-diagnosis
                      PRIVATE nlohmann_json::nlohmann_json)
# Higher levels spend minutes on inlining the JSON library, for no gain that shows.
target_compile_options(mpilint-output PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
