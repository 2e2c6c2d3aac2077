# Compiles src/kernels/set.c once for each instruction set that the target's CPUs may have.
# src/kernels/dispatch.c picks among them at run time.
function(add_kernel_set name)
  string(TOUPPER ${name} upper)
  add_library(kernels_${name} OBJECT ${PROJECT_SOURCE_DIR}/src/kernels/set.c)
  target_link_libraries(kernels_${name} PRIVATE layer_kernels)
  target_compile_definitions(kernels_${name} PRIVATE
    LW_SET_${upper} LW_SET_NAME="${name}" LW_SET_SYMBOL=lw_kernels_${name})
  # Strict C11 turns fused multiply-add off.
  target_compile_options(kernels_${name} PRIVATE -ffp-contract=fast ${ARGN})
  set_property(GLOBAL APPEND PROPERTY linewise_layers kernels_${name})
endfunction()

# Adds the sets for the target.
function(add_kernel_sets)
  add_kernel_set(plain)
  add_kernel_set(baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_kernel_set(avx2 -mavx2 -mfma)
    add_kernel_set(avx512 -mavx512f -mfma -mprefer-vector-width=512)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    add_kernel_set(neon)
  endif()
endfunction()
