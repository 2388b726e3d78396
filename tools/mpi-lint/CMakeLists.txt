find_library(MPILINT_LIBELF elf REQUIRED)

add_executable(mpi-lint Compile.cpp Config.cpp Executable.cpp Explain.cpp Main.cpp Manual.cpp
               Record.cpp Run.cpp RuntimeChoice.cpp)
target_link_libraries(mpi-lint PRIVATE mpilint-attach mpilint-diff mpilint-output ${MPILINT_LIBELF})
set_target_properties(mpi-lint PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(mpi-lint PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
