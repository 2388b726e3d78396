add_subdirectory(sums)
