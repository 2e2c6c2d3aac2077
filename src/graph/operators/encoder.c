/* A GRU stack with input attention: [steps][signals] to the top layer's state at each step. The
 * first layer has `units` units, and the others have one unit per signal.
 *
 *   weights = softmax(tanh(x W + b + h U) V), with h the previous top-layer state
 *
 * The stack's input is signals * weights * x, which equals x for uniform weights. */
#include "graph/gru_stack.h"
#include "graph/operators.h"

/* Tensor indices, relative to the end of the stack's tensors. */
enum { SIGNAL_WEIGHTS, SIGNAL_BIAS, QUERY_WEIGHTS, SCORE_WEIGHTS, SCORE_BIAS };

typedef struct {
    lw_stack stack;
    size_t first_tensor; /* after the stack's */
    size_t signal_count;
    size_t scoring_size;
    lw_step_ring inputs; /* a step-major copy */
    lw_step_ring hidden;
    lw_step_ring attention_weights;
    lw_step_ring d_hidden;
    lw_step_ring d_scores;
    lw_rows temporaries[2];
} encoder_state;

static lw_stack_shape get_stack_shape(const lw_node *node) {
    return (lw_stack_shape){.layer_count = lw_node_get_setting(node, LW_ATTENTION_LAYERS),
                            .step_count = node->input_shapes[0].step_count,
                            .input_size = node->input_shapes[0].feature_count,
                            .first_unit_count = lw_node_get_setting(node, LW_ATTENTION_UNITS),
                            .unit_count = node->input_shapes[0].feature_count};
}

static const char *infer_shape(lw_node *node) {
    lw_stack_shape stack = get_stack_shape(node);
    size_t scoring_size = lw_node_get_setting(node, LW_ATTENTION_SCORING);
    node->output_shape =
        (lw_shape){.step_count = stack.step_count,
                   .feature_count = lw_node_get_setting(node, LW_ATTENTION_OUTPUTS_WEIGHTS)
                                        ? stack.input_size
                                        : lw_stack_get_output_size(stack)};
    lw_stack_declare_tensors(node, stack);
    lw_node_declare_tensor(node, (lw_tensor){.name = "signal_weights",
                                             .row_count = stack.input_size,
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "signal_bias",
                                             .row_count = 1,
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE});
    lw_node_declare_tensor(node, (lw_tensor){.name = "query_weights",
                                             .row_count = lw_stack_get_output_size(stack),
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "score_weights",
                                             .row_count = scoring_size,
                                             .column_count = stack.input_size,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "score_bias",
                                             .row_count = 1,
                                             .column_count = stack.input_size,
                                             .flags = LW_TENSOR_TRAINABLE});
    return stack.input_size <= 4096 ? NULL : "expected at most 4096 input features";
}

static void init_weights(lw_node *node, lw_random *random) {
    lw_stack_init_weights(node, get_stack_shape(node), random);
    for (lw_tensor *tensor =
             node->tensors + get_stack_shape(node).layer_count * LW_GRU_TENSOR_COUNT;
         tensor < node->tensors + node->tensor_count; tensor++)
        if (tensor->flags & LW_TENSOR_MATRIX)
            lw_tensor_init_uniform(tensor, random, 0.5 / sqrt((double)tensor->row_count));
}

static void allocate_buffers(lw_operator_context *context, encoder_state *state) {
    lw_stack_shape stack = get_stack_shape(context->node);
    size_t ring_capacity = context->is_training ? stack.step_count : 1;
    lw_stack_allocate_buffers(&state->stack, context, stack);
    state->first_tensor = stack.layer_count * LW_GRU_TENSOR_COUNT;
    state->signal_count = stack.input_size;
    state->scoring_size = lw_node_get_setting(context->node, LW_ATTENTION_SCORING);
    state->inputs = lw_step_ring_allocate(&context->tape, ring_capacity, context->batch_size,
                                          state->signal_count);
    state->hidden = lw_step_ring_allocate(&context->tape, ring_capacity, context->batch_size,
                                          state->scoring_size);
    state->attention_weights = lw_step_ring_allocate(&context->tape, ring_capacity,
                                                     context->batch_size, state->signal_count);
    state->d_hidden = lw_step_ring_allocate(&context->scratch, ring_capacity, context->batch_size,
                                            state->scoring_size);
    state->d_scores = lw_step_ring_allocate(&context->scratch, ring_capacity, context->batch_size,
                                            state->signal_count);
    for (size_t i = 0; i < 2; i++)
        state->temporaries[i] =
            lw_step_ring_allocate(&context->scratch, 1, context->batch_size, state->scoring_size)
                .rows;
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context, &(encoder_state){0});
}

static lw_rows get_step_rows(float *value, lw_shape shape, size_t step) {
    return (lw_rows){value + step * shape.feature_count, lw_shape_get_size(shape)};
}

/* out = signal_count * a * b. All three have the same stride. */
static void multiply_scaled_rows(const lw_operator_context *context, const encoder_state *state,
                                 lw_rows a, lw_rows b, lw_rows out) {
    for (size_t offset = 0; offset < context->batch_size * a.stride; offset += a.stride) {
        context->kernels->multiply_elements(state->signal_count, a.data + offset, b.data + offset,
                                            out.data + offset);
        context->kernels->add_scaled(state->signal_count, (float)state->signal_count,
                                     out.data + offset, 0, out.data + offset, out.data + offset);
    }
}

static void run_forward(lw_operator_context *context) {
    encoder_state state;
    allocate_buffers(context, &state);
    lw_stack_reset_states(&state.stack, false);
    for (size_t step = 0; step < state.stack.shape.step_count; step++) {
        lw_rows x = lw_step_ring_get_rows(state.inputs, step);
        lw_rows attention_weights = lw_step_ring_get_rows(state.attention_weights, step);
        lw_cell_step scoring_cell = {.row_count = context->batch_size,
                                     .unit_count = state.scoring_size,
                                     .projected = state.temporaries[0],
                                     .gates = state.temporaries[1],
                                     .h = lw_step_ring_get_rows(state.hidden, step)};
        context->kernels->copy_rows(
            context->batch_size, state.signal_count,
            get_step_rows(context->in[0], context->node->input_shapes[0], step), x);
        lw_project_rows(context, context->batch_size, x, state.first_tensor + SIGNAL_WEIGHTS, false,
                        lw_get_bias_rows(context, state.first_tensor + SIGNAL_BIAS),
                        scoring_cell.projected);
        lw_project_rows(context, context->batch_size, lw_stack_get_state(&state.stack, step),
                        state.first_tensor + QUERY_WEIGHTS, false, (lw_rows){0},
                        scoring_cell.gates);
        context->kernels->cell_forward[LW_CELL_RNN](&scoring_cell);
        lw_project_rows(
            context, context->batch_size, scoring_cell.h, state.first_tensor + SCORE_WEIGHTS, false,
            lw_get_bias_rows(context, state.first_tensor + SCORE_BIAS), attention_weights);
        for (size_t offset = 0; offset < context->batch_size * attention_weights.stride;
             offset += attention_weights.stride)
            context->kernels->softmax_forward(state.signal_count, attention_weights.data + offset,
                                              attention_weights.data + offset);
        multiply_scaled_rows(context, &state, attention_weights, x,
                             lw_step_ring_get_rows(state.stack.inputs, step));
        lw_stack_step_forward(&state.stack, step);
        context->kernels->copy_rows(context->batch_size, context->node->output_shape.feature_count,
                                    lw_node_get_setting(context->node, LW_ATTENTION_OUTPUTS_WEIGHTS)
                                        ? attention_weights
                                        : lw_stack_get_state(&state.stack, step + 1),
                                    get_step_rows(context->out, context->node->output_shape, step));
    }
}

static void run_backward_step(lw_operator_context *context, const encoder_state *state,
                              size_t step) {
    static const float zeros[4096];
    lw_rows d_state = lw_stack_get_state_gradient(&state->stack);
    lw_rows attention_weights = lw_step_ring_get_rows(state->attention_weights, step);
    lw_rows d_scores = lw_step_ring_get_rows(state->d_scores, step);
    context->kernels->add_rows(context->batch_size, context->node->output_shape.feature_count,
                               get_step_rows(context->d_out, context->node->output_shape, step),
                               d_state);
    lw_rows d_weighted = lw_stack_step_backward(&state->stack, step);
    multiply_scaled_rows(context, state, d_weighted, lw_step_ring_get_rows(state->inputs, step),
                         d_scores);
    for (size_t offset = 0; offset < context->batch_size * attention_weights.stride;
         offset += attention_weights.stride)
        context->kernels->softmax_backward(state->signal_count, attention_weights.data + offset,
                                           d_scores.data + offset);
    lw_cell_step scoring_cell = {.row_count = context->batch_size,
                                 .unit_count = state->scoring_size,
                                 .h = lw_step_ring_get_rows(state->hidden, step),
                                 .d_out = {(float *)zeros, 0},
                                 .d_h = state->temporaries[0],
                                 .d_projected = lw_step_ring_get_rows(state->d_hidden, step)};
    lw_project_rows(context, context->batch_size, d_scores, state->first_tensor + SCORE_WEIGHTS,
                    true, (lw_rows){0}, scoring_cell.d_h);
    context->kernels->cell_backward[LW_CELL_RNN](&scoring_cell);
    lw_project_rows(context, context->batch_size, scoring_cell.d_projected,
                    state->first_tensor + QUERY_WEIGHTS, true, d_state, d_state);
    if (!context->d_in[0])
        return;
    multiply_scaled_rows(context, state, d_weighted, attention_weights, d_weighted);
    lw_project_rows(context, context->batch_size, scoring_cell.d_projected,
                    state->first_tensor + SIGNAL_WEIGHTS, true, d_weighted,
                    get_step_rows(context->d_in[0], context->node->input_shapes[0], step));
}

static void run_backward(lw_operator_context *context) {
    encoder_state state;
    allocate_buffers(context, &state);
    lw_stack_reset_states(&state.stack, true);
    for (size_t step = state.stack.shape.step_count; step--;)
        run_backward_step(context, &state, step);
    size_t row_count = context->batch_size * state.stack.shape.step_count;
    lw_accumulate_gradients(context, row_count, state.inputs.rows,
                            state.first_tensor + SIGNAL_WEIGHTS, true, state.d_hidden.rows);
    lw_accumulate_gradients(context, row_count, lw_stack_get_state(&state.stack, 0),
                            state.first_tensor + QUERY_WEIGHTS, false, state.d_hidden.rows);
    lw_accumulate_gradients(context, row_count, state.hidden.rows,
                            state.first_tensor + SCORE_WEIGHTS, true, state.d_scores.rows);
}

const lw_operator lw_op_encoder = {
    .name = "encoder",
    .input_count = 1,
    .settings = LW_ATTENTION_SETTINGS,
    .infer_shape = infer_shape,
    .init_weights = init_weights,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
    .backward = run_backward,
};
