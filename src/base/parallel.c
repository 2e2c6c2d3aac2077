#include "base/parallel.h"

#include "base/memory.h"
#include "platform/thread.h"

#include <omp.h>
#include <stdatomic.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

uint64_t lw_flush_denormals(void) {
    const unsigned flush_to_zero_bit = 0x8000;
    const unsigned denormals_are_zero_bit = 0x0040;
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | flush_to_zero_bit | denormals_are_zero_bit);
    return mode;
}

void lw_restore_float_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
uint64_t lw_flush_denormals(void) {
    const uint64_t flush_to_zero_bit = 1U << 24;
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    lw_restore_float_mode(mode | flush_to_zero_bit);
    return mode;
}

void lw_restore_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
uint64_t lw_flush_denormals(void) {
    return 0;
}

void lw_restore_float_mode(uint64_t mode) {
    (void)mode;
}
#endif

/* libgomp keeps a pool of workers for each thread that has run a parallel region. A child process
 * inherits the forking thread's pool without its workers, and would wait for them forever. Released
 * before the fork, the pool is created again by the next parallel region of either process. */
static void release_thread_pool(void) {
    omp_pause_resource_all(omp_pause_soft);
}

/* At load time, since other code in the process may create the pool first. */
__attribute__((constructor)) static void register_fork_handler(void) {
    lw_register_fork_handler(release_thread_pool);
}

size_t lw_get_default_thread_count(void) {
    return (size_t)omp_get_max_threads();
}

void lw_run_parallel(size_t thread_count, size_t task_count, lw_parallel_task task,
                     void *user_data) {
    atomic_size_t claimed_count = 0; /* tasks claimed after each worker's first */
#pragma omp parallel num_threads((int)lw_max(lw_min(thread_count, task_count), 1))
    {
        size_t worker_index = (size_t)omp_get_thread_num();
        size_t worker_count = (size_t)omp_get_num_threads();
        uint64_t mode = lw_flush_denormals();
        /* A worker's first task has the same index in every call, so its data is still cached. */
        for (size_t task_index = worker_index; task_index < task_count;
             task_index = worker_count + claimed_count++)
            task(user_data, task_index, worker_index);
        lw_restore_float_mode(mode);
    }
}
