add_subdirectory(calls)
add_subdirectory(frames)
add_subdirectory(sums)
