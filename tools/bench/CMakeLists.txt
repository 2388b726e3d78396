add_subdirectory(calls)
add_subdirectory(sums)
