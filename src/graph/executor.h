/* Single-threaded execution of a graph whose weights are packed. An executor owns all the memory
 * that it needs, so a pass allocates nothing. The caller enables flushing of denormals to zero, as
 * lw_run_parallel does. */
#pragma once

#include "graph/plan.h"

/* The maximum number of curves per pass; enough for the GEMM to run near its peak throughput. */
enum { LW_MAX_PASS_SIZE = 16 };

typedef struct {
    const lw_graph *graph; /* borrowed */
    bool is_training;
    lw_memory_plan plan;
    char *memory;
    /* The last forward pass */
    size_t batch_size;
    uint32_t seed;
    lw_curve curves[LW_MAX_PASS_SIZE];    /* sorted by descending length */
    size_t row_indices[LW_MAX_PASS_SIZE]; /* the index in `curves` of each of the caller's curves */
} lw_executor;

/* Initializes a zeroed `executor` for passes of up to `max_batch_size` <= LW_MAX_PASS_SIZE curves.
 * Free it even on failure. */
lw_status lw_executor_init(lw_executor *executor, const lw_graph *graph, size_t max_batch_size,
                           bool is_training, lw_error *error);
/* Frees the executor's memory and plan. */
void lw_executor_free(lw_executor *executor);

/* Runs the forward pass on `curve_count` curves. `seed` determines the dropout masks. */
void lw_executor_run_forward(lw_executor *executor, const lw_curve *curves, size_t curve_count,
                             uint32_t seed);
/* Runs the nodes before `node_index` on one curve, and returns the context of that node. */
lw_operator_context lw_executor_run_to_node(lw_executor *executor, const lw_curve *curve,
                                            size_t node_index);
/* Returns the graph's output for one curve of the last pass, valid until the next pass. */
const float *lw_executor_get_output(const lw_executor *executor, size_t curve_index);
/* Returns the buffer where the caller writes the loss's gradient with respect to that output,
 * before the backward pass. */
float *lw_executor_get_output_gradient(const lw_executor *executor, size_t curve_index);
/* Runs the backward pass and adds to `gradient`, which has the graph's `parameter_count` floats. */
void lw_executor_run_backward(lw_executor *executor, float *gradient);
