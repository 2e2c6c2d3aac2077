/* Prints the GFLOP/s that N threads reach on fused multiply-adds alone: peak N */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SUM_COUNT = 12, ROUND_COUNT = 20000000, TRY_COUNT = 5 };

/* A vector must be as wide as the CPU's registers, or the sums spill to memory. The function
 * returns its floating-point operation count. */
#define DEFINE_FMA_LOOP(name, lanes)                                                               \
    static double name(void) {                                                                     \
        typedef float vector __attribute__((vector_size((lanes) * sizeof(float))));                \
        static volatile float opaque = 0.5F;                                                       \
        vector factor = opaque - (vector){0};                                                      \
        vector sums[SUM_COUNT];                                                                    \
        for (int i = 0; i < SUM_COUNT; i++)                                                        \
            sums[i] = opaque - (vector){0};                                                        \
        for (long round = 0; round < ROUND_COUNT; round++) {                                       \
            _Pragma("GCC unroll 12") for (int i = 0; i < SUM_COUNT; i++) sums[i] =                 \
                sums[i] * factor + factor;                                                         \
        }                                                                                          \
        for (int i = 0; i < SUM_COUNT; i++)                                                        \
            factor += sums[i];                                                                     \
        float total = 0;                                                                           \
        for (int lane = 0; lane < (lanes); lane++)                                                 \
            total += factor[lane];                                                                 \
        return total > 0 ? 2.0 * (lanes)*SUM_COUNT * ROUND_COUNT : 0;                              \
    }

DEFINE_FMA_LOOP(run_fma_128, 4)
#ifdef __x86_64__
__attribute__((target("avx2,fma"))) DEFINE_FMA_LOOP(run_fma_avx2, 8)
    __attribute__((target("avx512f"))) DEFINE_FMA_LOOP(run_fma_avx512, 16)
#endif

        static double run_widest_fma(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return run_fma_avx512();
    if (__builtin_cpu_supports("fma"))
        return run_fma_avx2();
#endif
    return run_fma_128();
}

int main(int argc, char **argv) {
    omp_set_num_threads(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1);
    double best_gflops = 0;
    for (int attempt = 0; attempt < TRY_COUNT; attempt++) {
        double start = omp_get_wtime();
        double flop_count = 0;
#pragma omp parallel reduction(+ : flop_count)
        flop_count += run_widest_fma();
        double gflops = flop_count / (omp_get_wtime() - start) / 1e9;
        best_gflops = gflops > best_gflops ? gflops : best_gflops;
    }
    printf("%.1f\n", best_gflops);
    return 0;
}
