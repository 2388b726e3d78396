add_library(mpilint-prediction-tools STATIC Evidence.cpp GuardTables.cpp Judge.cpp Operands.cpp)
target_link_libraries(mpilint-prediction-tools PUBLIC mpilint-diagnosis
                      PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Higher levels spend their time on inlining the JSON library, for no gain that shows.
target_compile_options(mpilint-prediction-tools PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(mpilint-prediction-tools PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
