add_subdirectory(project)
add_subdirectory(instrument)

# All that reads the AST. Parsing Clang's headers takes most of the time of each of these files.
add_library(mpilint-lower STATIC
  lower/Calls.cpp lower/Containers.cpp lower/Expressions.cpp lower/Library.cpp lower/Lower.cpp
  lower/Operators.cpp lower/Statements.cpp lower/Symbols.cpp checks/ArrivalOrderSum.cpp
  checks/BufferMismatch.cpp checks/CallSite.cpp)
target_link_libraries(mpilint-lower PUBLIC mpilint-common mpilint-clang-headers)
set_target_properties(mpilint-lower PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# GCC 12 sees a null `this` in the lazy pointers of Clang's headers.
target_compile_options(mpilint-lower PRIVATE -Wno-nonnull)

# All that reads the IR. It needs only LLVM's support library.
add_library(mpilint-analysis STATIC
  analysis/ArmArguments.cpp analysis/Balance.cpp analysis/CallGraph.cpp analysis/Calls.cpp
  analysis/Demands.cpp analysis/Dependences.cpp analysis/ErrorExits.cpp analysis/Exports.cpp
  analysis/ExternalCalls.cpp analysis/FlowGraph.cpp analysis/HandMade.cpp analysis/Imbalances.cpp
  analysis/IndirectCalls.cpp analysis/Interpreter.cpp analysis/Joins.cpp analysis/Leaves.cpp
  analysis/TellingNames.cpp analysis/Memory.cpp analysis/Models.cpp analysis/MpiCalls.cpp
  analysis/Paths.cpp ir/Program.cpp analysis/RankVariables.cpp analysis/Solver.cpp
  analysis/Summaries.cpp ir/UnitFile.cpp analysis/Values.cpp checks/CollectiveInTask.cpp
  checks/DirectMpiCall.cpp checks/Divergence.cpp checks/DivergenceWording.cpp checks/Evidence.cpp
  checks/Filter.cpp checks/RunChecks.cpp)
target_link_libraries(mpilint-analysis PUBLIC mpilint-project)
# As one unit it builds sooner, and the solver's small functions are inlined.
set_target_properties(mpilint-analysis PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Its structures give every member a default, and name only those that differ.
target_compile_options(mpilint-analysis PRIVATE -Wno-missing-field-initializers)

include(plugin.cmake)
