#include "graph/executor.h"

#include <stdlib.h>

lw_status lw_executor_init(lw_executor *executor, const lw_graph *graph, size_t max_batch_size,
                           bool is_training, lw_error *error) {
    executor->graph = graph;
    executor->is_training = is_training;
    LW_TRY(lw_memory_plan_init(graph, max_batch_size, is_training, &executor->plan, error));
    executor->memory = lw_alloc_aligned(executor->plan.byte_count, 1);
    if (!executor->memory)
        return lw_fail(error, LW_NO_MEMORY,
                       "out of memory: cannot allocate %zu MB per thread to run the model",
                       executor->plan.byte_count / 1000000 + 1);
    return LW_OK;
}

void lw_executor_free(lw_executor *executor) {
    lw_free_pointer(&executor->plan.nodes);
    lw_free_pointer(&executor->memory);
}

static float *get_buffer(const lw_executor *executor, size_t offset) {
    return (float *)(executor->memory + offset);
}

static lw_operator_context make_operator_context(const lw_executor *executor, size_t node_index) {
    const lw_node *node = &executor->graph->nodes[node_index];
    const lw_node_plan *plans = executor->plan.nodes;
    lw_operator_context context = {
        .node = node,
        .kernels = executor->graph->kernels,
        .batch_size = executor->batch_size,
        .curves = executor->curves,
        .is_training = executor->is_training,
        .seed = (executor->seed + (uint32_t)node_index) * 0x9e3779b9U,
        .out = get_buffer(executor, plans[node_index].value_offset),
        .scratch = {.block = executor->memory + executor->plan.scratch_offset, .used_bytes = 0},
        .tape = {.block = executor->memory + plans[node_index].tape_offset, .used_bytes = 0}};
    for (size_t i = 0; i < node->op->input_count; i++)
        context.in[i] = get_buffer(executor, plans[node->inputs[i]].value_offset);
    return context;
}

static void run_nodes(const lw_executor *executor, size_t node_count) {
    for (size_t i = 0; i < node_count; i++) {
        lw_operator_context context = make_operator_context(executor, i);
        context.node->op->forward(&context);
    }
}

void lw_executor_run_forward(lw_executor *executor, const lw_curve *curves, size_t curve_count,
                             uint32_t seed) {
    executor->batch_size = curve_count;
    executor->seed = seed;
    for (size_t i = 0; i < curve_count; i++) {
        size_t row = 0;
        for (size_t other = 0; other < curve_count; other++)
            row += curves[other].step_count > curves[i].step_count ||
                   (curves[other].step_count == curves[i].step_count && other < i);
        executor->row_indices[i] = row;
        executor->curves[row] = curves[i];
    }
    run_nodes(executor, executor->graph->node_count);
}

lw_operator_context lw_executor_run_to_node(lw_executor *executor, const lw_curve *curve,
                                            size_t node_index) {
    executor->batch_size = 1;
    executor->curves[0] = *curve;
    run_nodes(executor, node_index);
    return make_operator_context(executor, node_index);
}

static size_t get_output_offset(const lw_executor *executor, size_t curve_index) {
    return executor->row_indices[curve_index] *
           lw_shape_get_size(lw_graph_get_output_shape(executor->graph));
}

const float *lw_executor_get_output(const lw_executor *executor, size_t curve_index) {
    return get_buffer(executor,
                      executor->plan.nodes[executor->graph->node_count - 1].value_offset) +
           get_output_offset(executor, curve_index);
}

float *lw_executor_get_output_gradient(const lw_executor *executor, size_t curve_index) {
    return get_buffer(executor,
                      executor->plan.nodes[executor->graph->node_count - 1].gradient_offset) +
           get_output_offset(executor, curve_index);
}

static void run_node_backward(lw_executor *executor, size_t node_index, float *gradient) {
    lw_operator_context context = make_operator_context(executor, node_index);
    const lw_node *node = context.node;
    context.d_out = get_buffer(executor, executor->plan.nodes[node_index].gradient_offset);
    context.gradient = gradient;
    float *input_gradients[LW_MAX_NODE_INPUTS] = {0};
    for (size_t i = 0; i < node->op->input_count; i++) {
        if (!executor->graph->nodes[node->inputs[i]].needs_gradient)
            continue;
        input_gradients[i] =
            get_buffer(executor, executor->plan.nodes[node->inputs[i]].gradient_offset);
        bool is_first_writer =
            lw_is_first_gradient_writer(&executor->plan, executor->graph, node_index, i);
        context.d_in[i] = is_first_writer
                              ? input_gradients[i]
                              : get_buffer(executor, executor->plan.temporary_offsets[i]);
    }
    node->op->backward(&context);
    for (size_t i = 0; i < node->op->input_count; i++)
        if (context.d_in[i] != input_gradients[i])
            context.kernels->add_scaled(
                executor->batch_size * lw_shape_get_size(node->input_shapes[i]), 1,
                input_gradients[i], 1, context.d_in[i], input_gradients[i]);
}

void lw_executor_run_backward(lw_executor *executor, float *gradient) {
    for (size_t i = executor->graph->node_count; i--;)
        if (executor->graph->nodes[i].needs_gradient)
            run_node_backward(executor, i, gradient);
}
