# The models are compiled in, so that the plugin needs no path to them.
set(model_names system mpi sum boost hdf5 petsc pnetcdf)
set(model_text)
foreach(name IN LISTS model_names)
  file(READ models/${name}.mpi-lint text)
  string(APPEND model_text "R\"models(${text})models\"\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS models/${name}.mpi-lint)
endforeach()
file(CONFIGURE OUTPUT ShippedModels.inc CONTENT "@model_text@" @ONLY)

add_library(mpilint-project STATIC Model.cpp Project.cpp ProjectParser.cpp Suppression.cpp
  CheckList.cpp)
target_include_directories(mpilint-project PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mpilint-project PUBLIC mpilint-common mpilint-clang-headers)
set_target_properties(mpilint-project PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
