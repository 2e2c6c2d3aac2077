add_executable(peak peak.c)
target_compile_options(peak PRIVATE -ffp-contract=fast)
target_link_libraries(peak PRIVATE OpenMP::OpenMP_C)

add_executable(gradients gradients.c)
target_link_libraries(gradients PRIVATE linewise_internal)
