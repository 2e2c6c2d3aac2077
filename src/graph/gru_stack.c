#include "graph/gru_stack.h"

#include <string.h>

/* The number of steps whose weight gradients are computed in one GEMM. */
enum { CHUNK_STEPS = 10 };

lw_step_ring lw_step_ring_allocate(lw_arena *arena, size_t capacity, size_t row_count,
                                   size_t width) {
    size_t stride = lw_round_up(width, LW_CACHE_LINE_SIZE / sizeof(float));
    return (lw_step_ring){
        .rows = {lw_arena_allocate(arena, capacity * row_count * stride, sizeof(float)), stride},
        .row_count = row_count,
        .capacity = capacity};
}

static size_t get_unit_count(lw_stack_shape shape, size_t layer) {
    return layer ? shape.unit_count : shape.first_unit_count;
}

size_t lw_stack_get_output_size(lw_stack_shape shape) {
    return get_unit_count(shape, shape.layer_count - 1);
}

static lw_recurrent_layer get_layer(lw_stack_shape shape, size_t layer, size_t step_count) {
    return (lw_recurrent_layer){
        .cell_type = LW_CELL_GRU,
        .unit_count = get_unit_count(shape, layer),
        .is_reversed = false,
        .input_shape = {.step_count = step_count,
                        .feature_count =
                            layer ? get_unit_count(shape, layer - 1) : shape.input_size}};
}

void lw_stack_declare_tensors(lw_node *node, lw_stack_shape shape) {
    for (size_t layer = 0; layer < shape.layer_count; layer++)
        lw_layer_declare_tensors(node, get_layer(shape, layer, shape.step_count));
    for (size_t i = 0; i < node->tensor_count; i++) {
        node->tensors[i].layer_number = 1 + i / LW_GRU_TENSOR_COUNT;
        node->tensors[i].flags |=
            node->tensors[i].flags & LW_TENSOR_MATRIX ? LW_TENSOR_RECURRENT : 0;
    }
}

/* An input must pass through every layer within one step, so most units start with a short time
 * constant, and with larger input weights that compensate for the gates' attenuation. */
void lw_stack_init_weights(lw_node *node, lw_stack_shape shape, lw_random *random) {
    for (size_t layer = 0; layer < shape.layer_count; layer++) {
        lw_tensor *tensors = node->tensors + layer * LW_GRU_TENSOR_COUNT;
        lw_layer_init_weights(tensors, get_layer(shape, layer, 1), random);
        lw_tensor_init_uniform(&tensors[LW_INPUT_WEIGHTS], random,
                               2 / sqrt((double)tensors[LW_INPUT_WEIGHTS].row_count));
        float *update_bias = (float *)tensors[LW_INPUT_BIAS].data + get_unit_count(shape, layer);
        for (size_t unit = 0; unit < get_unit_count(shape, layer); unit++)
            update_bias[unit] = (float)lw_random_draw_uniform(random, -3, 1);
    }
}

void lw_stack_allocate_buffers(lw_stack *stack, lw_operator_context *context,
                               lw_stack_shape shape) {
    size_t row_count = context->batch_size;
    size_t capacity = context->is_training ? shape.step_count : 1;
    *stack = (lw_stack){
        .context = context,
        .shape = shape,
        .inputs = lw_step_ring_allocate(&context->tape, capacity, row_count, shape.input_size)};
    for (size_t i = 0; i < shape.layer_count; i++) {
        size_t unit_count = get_unit_count(shape, i);
        stack->layers[i].unit_count = unit_count;
        stack->layers[i].states =
            lw_step_ring_allocate(&context->tape, capacity + 1, row_count, unit_count);
        stack->layers[i].gates =
            lw_step_ring_allocate(&context->tape, capacity, row_count, 3 * unit_count);
        stack->layers[i].memory =
            lw_step_ring_allocate(&context->tape, capacity, row_count, unit_count);
        stack->layers[i].projected = lw_step_ring_allocate(
            &context->scratch, lw_min(capacity, CHUNK_STEPS), row_count, 3 * unit_count);
        stack->layers[i].d_h =
            lw_step_ring_allocate(&context->scratch, 1, row_count, unit_count).rows;
    }
    stack->d_inputs = lw_step_ring_allocate(&context->scratch, 1, row_count, shape.input_size).rows;
}

lw_rows lw_stack_get_state(const lw_stack *stack, size_t step) {
    return lw_step_ring_get_rows(stack->layers[stack->shape.layer_count - 1].states, step);
}

lw_rows lw_stack_get_state_gradient(const lw_stack *stack) {
    return stack->layers[stack->shape.layer_count - 1].d_h;
}

void lw_stack_reset_states(const lw_stack *stack, bool is_backward) {
    for (size_t i = 0; i < stack->shape.layer_count; i++) {
        lw_rows rows = is_backward ? stack->layers[i].d_h : stack->layers[i].states.rows;
        memset(rows.data, 0, stack->context->batch_size * rows.stride * sizeof(float));
    }
}

static lw_rows get_layer_inputs(const lw_stack *stack, size_t layer, size_t step) {
    return layer ? lw_step_ring_get_rows(stack->layers[layer - 1].states, step + 1)
                 : lw_step_ring_get_rows(stack->inputs, step);
}

static inline lw_cell_step make_cell_step(const lw_stack *stack, size_t layer, size_t step) {
    return (lw_cell_step){.row_count = stack->context->batch_size,
                          .unit_count = stack->layers[layer].unit_count,
                          .gates = lw_step_ring_get_rows(stack->layers[layer].gates, step),
                          .h_previous = lw_step_ring_get_rows(stack->layers[layer].states, step),
                          .h = lw_step_ring_get_rows(stack->layers[layer].states, step + 1),
                          .memory = lw_step_ring_get_rows(stack->layers[layer].memory, step)};
}

void lw_stack_step_forward(const lw_stack *stack, size_t step) {
    const lw_operator_context *context = stack->context;
    for (size_t layer = 0; layer < stack->shape.layer_count; layer++) {
        size_t first_tensor = layer * LW_GRU_TENSOR_COUNT;
        lw_cell_step cell = make_cell_step(stack, layer, step);
        cell.projected = stack->layers[0].unit_count >= cell.unit_count
                             ? stack->layers[0].projected.rows
                             : stack->layers[layer].projected.rows;
        lw_project_rows(context, cell.row_count, cell.h_previous, first_tensor + LW_STATE_WEIGHTS,
                        false, lw_get_bias_rows(context, first_tensor + LW_STATE_BIAS), cell.gates);
        lw_project_rows(context, cell.row_count, get_layer_inputs(stack, layer, step),
                        first_tensor + LW_INPUT_WEIGHTS, false,
                        lw_get_bias_rows(context, first_tensor + LW_INPUT_BIAS), cell.projected);
        context->kernels->cell_forward[LW_CELL_GRU](&cell);
    }
}

lw_rows lw_stack_step_backward(const lw_stack *stack, size_t step) {
    static const float zeros[4096];
    const lw_operator_context *context = stack->context;
    for (size_t layer = stack->shape.layer_count; layer--;) {
        size_t first_tensor = layer * LW_GRU_TENSOR_COUNT;
        lw_cell_step cell = make_cell_step(stack, layer, step);
        cell.d_out = (lw_rows){(float *)zeros, 0}; /* already accumulated in d_h */
        cell.d_h = stack->layers[layer].d_h;
        cell.d_projected = lw_step_ring_get_rows(stack->layers[layer].projected, step);
        cell.d_gates = cell.gates;
        context->kernels->cell_backward[LW_CELL_GRU](&cell);
        lw_project_rows(context, cell.row_count, cell.d_gates, first_tensor + LW_STATE_WEIGHTS,
                        true, cell.d_h, cell.d_h);
        lw_rows d_lower_state = layer ? stack->layers[layer - 1].d_h : (lw_rows){0};
        lw_project_rows(context, cell.row_count, cell.d_projected, first_tensor + LW_INPUT_WEIGHTS,
                        true, d_lower_state, layer ? d_lower_state : stack->d_inputs);
        if (step % CHUNK_STEPS)
            continue;
        size_t row_count = cell.row_count * lw_min(CHUNK_STEPS, stack->shape.step_count - step);
        lw_accumulate_gradients(context, row_count, get_layer_inputs(stack, layer, step),
                                first_tensor + LW_INPUT_WEIGHTS, true, cell.d_projected);
        lw_accumulate_gradients(context, row_count, cell.h_previous,
                                first_tensor + LW_STATE_WEIGHTS, true, cell.d_gates);
    }
    return stack->d_inputs;
}
