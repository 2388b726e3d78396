# The kernels and the message plans need no mpi.h.
add_library(mpilint-reduce STATIC Fold.cpp Route.cpp Tree.cpp VectorFold.cpp)
target_link_libraries(mpilint-reduce PUBLIC mpilint-arithmetic)

mpilint_runtime_sources(Engine.cpp Exchange.cpp Lane.cpp NodeReduction.cpp Operation.cpp Reduce.cpp)
foreach(abi IN LISTS MPILINT_MPIS)
  target_link_libraries(mpilint-${abi} PRIVATE mpilint-reduce)
endforeach()
