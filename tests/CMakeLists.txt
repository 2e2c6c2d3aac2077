pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
# Debian's own, which has the modules that the tests use.
find_program(test_python python3 HINTS /usr/bin REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE linewise_internal PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
foreach(name test_library test_memory)
  target_link_options(${name} PRIVATE
    "LINKER:--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=strdup")
endforeach()
target_link_options(test_memory PRIVATE "LINKER:--wrap=json_loadb,--wrap=json_loads")
target_link_options(test_store PRIVATE "LINKER:--wrap=statfs")
foreach(name test_model test_store)
  target_compile_definitions(${name} PRIVATE
    LW_COMPATIBILITY_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}/compatibility")
endforeach()

execute_process(COMMAND ${test_python} -c "import sysconfig; print(sysconfig.get_path('include'))"
  OUTPUT_VARIABLE _headers OUTPUT_STRIP_TRAILING_WHITESPACE)
set(LINEWISE_PYTHON_HEADERS ${_headers} PARENT_SCOPE)

# `make fuzz` links it; here it is only compiled, which also tells clang-tidy how.
add_library(fuzz_driver OBJECT fuzz/fuzz.c)
target_link_libraries(fuzz_driver PRIVATE linewise_internal)

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE linewise::linewise Threads::Threads m)
endforeach()

file(GLOB command_tests CONFIGURE_DEPENDS test_*.py)
if(LINEWISE_SANITIZE)
  # They run builds of their own, which would not be sanitized.
  list(FILTER command_tests EXCLUDE REGEX "test_(packages|arm|dependency_check)")
endif()
foreach(source ${command_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${test_python} -B ${source})
  # Tests run side by side, so an idle thread must not spin.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "LINEWISE=$<TARGET_FILE:linewise>;OMP_WAIT_POLICY=passive")
  if(LINEWISE_SANITIZE)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT LINEWISE_SANITIZED=1)
  endif()
endforeach()
# `make test-quick` skips these. The cost makes CTest start them first.
set(_slow_tests packages arm export python reports measure tutorial station_faults station_watch
    station_page tune memory)
foreach(name ${_slow_tests})
  if(TEST test_${name})
    set_tests_properties(test_${name} PROPERTIES LABELS slow COST 100)
  endif()
endforeach()
set_property(TEST test_python APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(LINEWISE_SANITIZE)
  # Python itself leaks, and must load the sanitizer before all else.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE _sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST test_python APPEND PROPERTY ENVIRONMENT
    "LD_PRELOAD=${_sanitizer} libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
endif()
