/* Run-time detection of the instruction sets that the CPU supports. */
#include "kernels/kernels.h"

extern const lw_kernels lw_kernels_plain, lw_kernels_baseline, lw_kernels_avx2, lw_kernels_avx512,
    lw_kernels_neon;

const lw_kernels *lw_get_kernels(size_t index) {
    const lw_kernels *sets[4];
    size_t set_count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        sets[set_count++] = &lw_kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[set_count++] = &lw_kernels_avx2;
#elif defined(__aarch64__)
    sets[set_count++] = &lw_kernels_neon;
#endif
    sets[set_count++] = &lw_kernels_baseline;
    sets[set_count++] = &lw_kernels_plain;
    return index < set_count ? sets[index] : NULL;
}
