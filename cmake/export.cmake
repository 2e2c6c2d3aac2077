# The inputs of the exporters: ONNX's schema, and the library's inference sources as text.
find_program(protoc_c protoc-c REQUIRED)
find_file(onnx_schema onnx.proto PATH_SUFFIXES onnx REQUIRED)
set(_generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${_generated})
get_filename_component(_schema_directory ${onnx_schema} DIRECTORY)
add_custom_command(OUTPUT ${_generated}/onnx.pb-c.c ${_generated}/onnx.pb-c.h
  COMMAND ${protoc_c} --c_out=${_generated} -I${_schema_directory} ${onnx_schema}
  DEPENDS ${onnx_schema}
  COMMENT "Generating the ONNX messages")

# An export contains only the declarations that its model reaches, so whole modules are listed.
set(_root ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE _modules CONFIGURE_DEPENDS RELATIVE ${_root}
     ${_root}/signal/*.c ${_root}/graph/*.c ${_root}/inference/*.c)
set(_runtime base/memory.c base/string_set.c cases/case_base.c cases/case_search.c ${_modules}
    kernels/set.c)
string(REPLACE ";" "," _runtime_list "${_runtime}")
list(TRANSFORM _runtime PREPEND ${_root}/)
file(GLOB_RECURSE _headers CONFIGURE_DEPENDS ${_root}/*.h ${PROJECT_SOURCE_DIR}/include/*.h)
set(_script ${PROJECT_SOURCE_DIR}/cmake/concatenate_sources.cmake)
add_custom_command(OUTPUT ${_generated}/runtime.txt
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${_generated}/runtime.txt
          -DSOURCES=${_runtime_list} -P ${_script}
  DEPENDS ${_runtime} ${_headers} ${_script}
  COMMENT "Concatenating the sources of the C export")

add_layer(export layer_model PkgConfig::libprotobuf-c)
target_sources(layer_export PRIVATE ${_generated}/onnx.pb-c.c)
target_include_directories(layer_export SYSTEM PRIVATE ${_generated})
target_compile_definitions(layer_export PRIVATE LW_GENERATED="${_generated}/")
file(GLOB _templates CONFIGURE_DEPENDS ${_root}/export/templates/*)
embed_files(export/c_export.c ${_templates})
embed_files(export/c_runtime.c ${_generated}/runtime.txt)
