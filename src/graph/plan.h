/* Static memory planning: the offset of each buffer in an executor's single allocation. Buffers
 * with disjoint lifetimes share memory. All offsets are in bytes. */
#pragma once

#include "graph/graph.h"

/* The buffers of one node. */
typedef struct {
    size_t value_offset;
    size_t gradient_offset;
    size_t tape_offset;
    size_t last_consumer; /* the index of the last node that reads the value */
} lw_node_plan;

typedef struct {
    lw_node_plan *nodes; /* the caller frees it */
    size_t scratch_offset;
    size_t temporary_offsets[LW_MAX_NODE_INPUTS]; /* for a gradient that is added to another */
    size_t byte_count;
} lw_memory_plan;

/* Plans the memory for passes of up to `max_batch_size` examples. Free `plan->nodes` even on
 * failure. */
lw_status lw_memory_plan_init(const lw_graph *graph, size_t max_batch_size, bool is_training,
                              lw_memory_plan *plan, lw_error *error);
/* Returns whether the node `consumer` is the first in the backward pass to write the gradient of
 * its input number `input`. Later writers add to that gradient. */
bool lw_is_first_gradient_writer(const lw_memory_plan *plan, const lw_graph *graph, size_t consumer,
                                 size_t input);
