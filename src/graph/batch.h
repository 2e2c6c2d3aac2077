/* Multithreaded execution of a graph over many curves. */
#pragma once

#include "base/context.h"
#include "graph/executor.h"

/* One executor per worker thread. Zero-initialize it. */
typedef struct {
    lw_executor *executors;
    size_t executor_count;
} lw_executor_pool;

/* Calls lw_executor_init for each of `worker_count` executors. Free the pool even on failure. */
lw_status lw_executor_pool_init(lw_executor_pool *pool, size_t worker_count, const lw_graph *graph,
                                size_t max_batch_size, bool is_training, lw_error *error);
/* Frees the executors and zeroes `pool`. */
void lw_executor_pool_free(lw_executor_pool *pool);

/* The curves `curves[indices[i]]` for i < `count`. Both arrays are borrowed. */
typedef struct {
    const lw_curve *curves;
    const size_t *indices;
    size_t count;
} lw_curve_selection;

/* Runs `graph`, whose weights must be packed, and writes its output for each selected curve to
 * `outputs`, in the order of the selection. Progress is reported under `stage_name`; if that is
 * NULL, no progress is reported and the call cannot be canceled. */
lw_status lw_graph_predict(const lw_graph *graph, lw_curve_selection selection,
                           const lw_context *context, const char *stage_name, float *outputs,
                           lw_error *error);
