# Builds the package in the build directory's python/, for the stable ABI of Python 3.11 and later.
set(_package ${CMAKE_CURRENT_BINARY_DIR}/linewise)
add_library(native MODULE call_context.c native.c)
target_include_directories(native SYSTEM PRIVATE ${LINEWISE_PYTHON_HEADERS})
target_include_directories(native PRIVATE
  $<TARGET_PROPERTY:layer_platform,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(native PRIVATE linewise_static)
target_link_options(native PRIVATE "LINKER:--exclude-libs,ALL")
set_target_properties(native PROPERTIES
  PREFIX _ SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${_package})

file(MAKE_DIRECTORY ${_package})
file(GLOB _modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} linewise/*.*)
foreach(module ${_modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${_package}/../${module} SYMBOLIC)
endforeach()
