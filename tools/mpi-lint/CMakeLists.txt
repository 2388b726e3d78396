find_library(MPILINT_LIBELF elf REQUIRED)

add_executable(mpi-lint Compile.cpp Config.cpp Executable.cpp Explain.cpp Main.cpp Manual.cpp
               Record.cpp Run.cpp)
target_link_libraries(mpi-lint PRIVATE mpilint-attach mpilint-diff mpilint-output ${MPILINT_LIBELF})
