#include "graph/plan.h"

#include <stdlib.h>

/* A buffer and its lifetime, inclusive. Of n nodes, node i runs forward at time i and backward
 * at time 2n - 1 - i. */
typedef struct {
    size_t *offset;
    size_t byte_count;
    size_t first_use;
    size_t last_use;
} planned_buffer;

typedef struct {
    planned_buffer *buffers; /* sorted by offset */
    size_t buffer_count;
    size_t byte_count;
} buffer_layout;

/* First fit: assigns the lowest offset that is free throughout the buffer's lifetime. */
static void assign_offset(buffer_layout *layout, planned_buffer buffer) {
    /* Kernels may read the extra cache line, and it prevents cache set conflicts between buffers of
     * equal size. */
    buffer.byte_count = lw_round_up(buffer.byte_count, LW_CACHE_LINE_SIZE) + LW_CACHE_LINE_SIZE;
    size_t offset = 0;
    for (const planned_buffer *other = layout->buffers;
         other < layout->buffers + layout->buffer_count; other++) {
        if (other->last_use < buffer.first_use || other->first_use > buffer.last_use)
            continue;
        if (offset + buffer.byte_count <= *other->offset)
            break;
        offset = lw_max(offset, *other->offset + other->byte_count);
    }
    *buffer.offset = offset;
    size_t i = layout->buffer_count++;
    for (; i && *layout->buffers[i - 1].offset > offset; i--)
        layout->buffers[i] = layout->buffers[i - 1];
    layout->buffers[i] = buffer;
    layout->byte_count = lw_max(layout->byte_count, offset + buffer.byte_count);
}

static void find_last_consumers(const lw_graph *graph, lw_memory_plan *plan) {
    for (size_t i = 0; i < graph->node_count; i++) {
        plan->nodes[i].last_consumer = i;
        for (size_t input = 0; input < graph->nodes[i].op->input_count; input++)
            plan->nodes[graph->nodes[i].inputs[input]].last_consumer = i;
    }
}

bool lw_is_first_gradient_writer(const lw_memory_plan *plan, const lw_graph *graph, size_t consumer,
                                 size_t input) {
    const size_t *inputs = graph->nodes[consumer].inputs;
    return plan->nodes[inputs[input]].last_consumer == consumer &&
           (input == 0 || inputs[0] != inputs[input]);
}

lw_status lw_memory_plan_init(const lw_graph *graph, size_t max_batch_size, bool is_training,
                              lw_memory_plan *plan, lw_error *error) {
    LW_OWNED planned_buffer *buffers =
        lw_alloc_zeroed(3 * graph->node_count + 1 + LW_MAX_NODE_INPUTS, sizeof *buffers);
    plan->nodes = lw_alloc_zeroed(graph->node_count, sizeof *plan->nodes);
    if (!buffers || !plan->nodes)
        return lw_fail_out_of_memory(error);
    find_last_consumers(graph, plan);
    buffer_layout layout = {.buffers = buffers};
    size_t end_time = 2 * graph->node_count - 1;
    size_t scratch_size = 0;
    size_t temporary_sizes[LW_MAX_NODE_INPUTS] = {0};
    for (size_t i = 0; i < graph->node_count; i++) {
        const lw_node *node = &graph->nodes[i];
        lw_node_plan *node_plan = &plan->nodes[i];
        lw_operator_context context = {.node = node,
                                       .kernels = graph->kernels,
                                       .batch_size = max_batch_size,
                                       .is_training = is_training};
        if (node->op->reserve_buffers)
            node->op->reserve_buffers(&context);
        scratch_size = lw_max(scratch_size, context.scratch.used_bytes);
        size_t byte_count = max_batch_size * lw_shape_get_size(node->output_shape) * sizeof(float);
        assign_offset(
            &layout,
            (planned_buffer){.offset = &node_plan->value_offset,
                             .byte_count = byte_count,
                             .first_use = i,
                             .last_use = is_training ? end_time - i : node_plan->last_consumer});
        assign_offset(&layout, (planned_buffer){.offset = &node_plan->tape_offset,
                                                .byte_count = context.tape.used_bytes,
                                                .first_use = i,
                                                .last_use = is_training ? end_time - i : i});
        if (!is_training || !node->needs_gradient)
            continue;
        assign_offset(&layout,
                      (planned_buffer){.offset = &node_plan->gradient_offset,
                                       .byte_count = byte_count,
                                       .first_use = lw_min(end_time - node_plan->last_consumer,
                                                           end_time - i - 1),
                                       .last_use = end_time - i});
        for (size_t input = 0; input < node->op->input_count; input++)
            if (graph->nodes[node->inputs[input]].needs_gradient &&
                !lw_is_first_gradient_writer(plan, graph, i, input))
                temporary_sizes[input] = lw_max(
                    temporary_sizes[input],
                    max_batch_size * lw_shape_get_size(node->input_shapes[input]) * sizeof(float));
    }
    assign_offset(&layout, (planned_buffer){.offset = &plan->scratch_offset,
                                            .byte_count = scratch_size,
                                            .first_use = 0,
                                            .last_use = end_time});
    for (size_t input = 0; input < LW_MAX_NODE_INPUTS; input++)
        assign_offset(&layout, (planned_buffer){.offset = &plan->temporary_offsets[input],
                                                .byte_count = temporary_sizes[input],
                                                .first_use = 0,
                                                .last_use = end_time});
    plan->byte_count = layout.byte_count;
    return LW_OK;
}
