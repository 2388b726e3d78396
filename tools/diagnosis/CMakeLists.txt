find_library(MPILINT_DW_LIBRARY dw REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mpilint-diagnosis STATIC ${sources})
set_target_properties(mpilint-diagnosis PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)
target_link_libraries(mpilint-diagnosis PUBLIC mpilint-snapshot PRIVATE ${MPILINT_DW_LIBRARY})
target_compile_options(mpilint-diagnosis PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
