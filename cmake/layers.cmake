# Each directory of src/ is one layer. Its headers are reached through a symbolic link of its own in
# the build directory, so a layer can include only the layers that it names, and their dependencies.
#
#   add_layer(NAME [LIBRARY...] [EXCLUDE FILE])
function(add_layer name)
  cmake_parse_arguments(layer "" "EXCLUDE" "" ${ARGN})
  set(source_directory ${PROJECT_SOURCE_DIR}/src/${name})
  set(include_directory ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_directory})
  file(CREATE_LINK ${source_directory} ${include_directory}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_directory}/*.c ${source_directory}/*.cpp)
  list(REMOVE_ITEM sources ${source_directory}/${layer_EXCLUDE})
  add_library(layer_${name} OBJECT ${sources})
  target_include_directories(layer_${name}
    PUBLIC ${include_directory} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(layer_${name} PUBLIC ${layer_UNPARSED_ARGUMENTS})
  set_property(GLOBAL APPEND PROPERTY linewise_layers layer_${name})
endfunction()
