# One libFuzzer program for each reader and for the model loader. `make fuzz` builds and runs them.
foreach(target delimited json ts workbook model record)
  add_executable(fuzz_${target} fuzz.c)
  target_compile_definitions(fuzz_${target} PRIVATE TARGET="${target}")
  target_link_libraries(fuzz_${target} PRIVATE linewise_internal)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
