# liblinewise, shared and static: every layer so far, exposing only the public header.
get_property(_layers GLOBAL PROPERTY linewise_layers)

add_library(linewise_shared SHARED)
target_link_libraries(linewise_shared PRIVATE ${_layers})
set(_exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(linewise_shared PRIVATE "LINKER:--version-script=${_exports}")
set_target_properties(linewise_shared PROPERTIES
  EXPORT_NAME linewise SOVERSION ${PROJECT_VERSION_MAJOR})

# One object, in which names that are not ours, such as ONNX's, cannot clash with a user's.
list(TRANSFORM _layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE _objects)
set(_merged_object ${PROJECT_BINARY_DIR}/generated/linewise.o)
set(_linker ${CMAKE_LINKER})
if(_linker MATCHES "lld") # Clang's choice, which cannot dissolve section groups
  find_program(LINEWISE_GNU_LD ld.bfd REQUIRED)
  set(_linker ${LINEWISE_GNU_LD})
endif()
add_custom_command(OUTPUT ${_merged_object}
  COMMAND ${_linker} -r --force-group-allocation -o ${_merged_object} ${_objects}
  # Without this, C++'s static variables stay global.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* ${_merged_object}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=lw_* ${_merged_object}
  DEPENDS ${_objects} ${_layers}
  COMMENT "Merging the layers"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(linewise_static STATIC ${_merged_object})
set(LINEWISE_LINK_LIBRARIES ${csv_library} ${lbfgs_library} ${svm_library} ${OpenMP_C_LIBRARIES}
                   -lstdc++ -lm)
foreach(package ${LINEWISE_PACKAGES})
  list(APPEND LINEWISE_LINK_LIBRARIES ${${package}_LDFLAGS})
endforeach()
list(REMOVE_DUPLICATES LINEWISE_LINK_LIBRARIES)
target_link_libraries(linewise_static INTERFACE ${LINEWISE_LINK_LIBRARIES})
set_target_properties(linewise_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

foreach(target linewise_shared linewise_static)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME linewise)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endforeach()
add_library(linewise::linewise ALIAS linewise_shared)
add_library(linewise::static ALIAS linewise_static)

# For tests and benchmarks, which reach past the public header.
add_library(linewise_internal INTERFACE)
target_link_libraries(linewise_internal INTERFACE linewise_static OpenMP::OpenMP_C)
target_include_directories(linewise_internal INTERFACE
  $<TARGET_PROPERTY:layer_api,INTERFACE_INCLUDE_DIRECTORIES>)
