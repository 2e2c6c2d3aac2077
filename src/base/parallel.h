/* Parallel loops, and the floating-point mode in which they run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `worker_index` is less than the thread count, and is unique among concurrently running tasks. */
typedef void (*lw_parallel_task)(void *user_data, size_t task_index, size_t worker_index);

/* Returns OpenMP's default: OMP_NUM_THREADS, or else the number of available processors. */
size_t lw_get_default_thread_count(void);
/* Calls `task` for each index in [0, task_count) on up to `thread_count` threads, with denormals
 * flushed to zero. Returns when all tasks have finished. */
void lw_run_parallel(size_t thread_count, size_t task_count, lw_parallel_task task,
                     void *user_data);

/* Makes the calling thread flush denormals to zero, and returns its previous mode. Arithmetic on
 * denormals is about 100 times slower, and vanishing gradients produce many of them. */
uint64_t lw_flush_denormals(void);
/* Restores the `mode` that lw_flush_denormals returned. */
void lw_restore_float_mode(uint64_t mode);
