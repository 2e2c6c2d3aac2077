/* A GRU stack with temporal attention. Maps an encoder's outputs e, [steps][width], and the past
 * targets, [steps][count], to the last state and context vector, [1][units + width].
 *
 *   weights = softmax over j of v . tanh(e[j] W + b + h U), with h the previous top-layer state
 *   context vector = sum over j of weights[j] * e[j]
 *
 * The stack's input is the context vector followed by the step's targets. */
#include "graph/gru_stack.h"
#include "graph/operators.h"

#include <string.h>

/* Tensor indices, relative to the end of the stack's tensors. */
enum { KEY_WEIGHTS, KEY_BIAS, QUERY_WEIGHTS, SCORE_WEIGHTS };

typedef struct {
    lw_stack stack;
    size_t first_tensor; /* after the stack's */
    size_t step_count;
    size_t encoded_size;
    size_t scoring_size;
    float *keys; /* [rows][steps][scoring] */
    float *d_keys;
    float *d_scores;
    lw_step_ring queries; /* the backward pass overwrites them with their gradient */
    lw_step_ring attention_weights;
    lw_step_ring d_contexts;
} decoder_state;

static lw_stack_shape get_stack_shape(const lw_node *node) {
    size_t unit_count = lw_node_get_setting(node, LW_ATTENTION_UNITS);
    return (lw_stack_shape){.layer_count = lw_node_get_setting(node, LW_ATTENTION_LAYERS),
                            .step_count = node->input_shapes[0].step_count,
                            .input_size = node->input_shapes[0].feature_count +
                                          node->input_shapes[1].feature_count,
                            .first_unit_count = unit_count,
                            .unit_count = unit_count};
}

static const char *infer_shape(lw_node *node) {
    lw_stack_shape stack = get_stack_shape(node);
    size_t scoring_size = lw_node_get_setting(node, LW_ATTENTION_SCORING);
    node->output_shape =
        lw_node_get_setting(node, LW_ATTENTION_OUTPUTS_WEIGHTS)
            ? (lw_shape){.step_count = stack.step_count, .feature_count = stack.step_count}
            : (lw_shape){.step_count = 1,
                         .feature_count = stack.unit_count + node->input_shapes[0].feature_count};
    lw_stack_declare_tensors(node, stack);
    lw_node_declare_tensor(node, (lw_tensor){.name = "key_weights",
                                             .row_count = node->input_shapes[0].feature_count,
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "key_bias",
                                             .row_count = 1,
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE});
    lw_node_declare_tensor(node, (lw_tensor){.name = "query_weights",
                                             .row_count = stack.unit_count,
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "score_weights",
                                             .row_count = 1,
                                             .column_count = scoring_size,
                                             .flags = LW_TENSOR_TRAINABLE});
    return node->input_shapes[0].step_count == node->input_shapes[1].step_count
               ? NULL
               : "expected two inputs with equal step counts";
}

static void init_weights(lw_node *node, lw_random *random) {
    lw_stack_init_weights(node, get_stack_shape(node), random);
    lw_tensor *tensors = node->tensors + get_stack_shape(node).layer_count * LW_GRU_TENSOR_COUNT;
    lw_tensor_init_uniform(&tensors[KEY_WEIGHTS], random,
                           1 / sqrt((double)tensors[KEY_WEIGHTS].row_count));
    lw_tensor_init_uniform(&tensors[QUERY_WEIGHTS], random,
                           1 / sqrt((double)tensors[QUERY_WEIGHTS].row_count));
    lw_tensor_init_uniform(&tensors[SCORE_WEIGHTS], random,
                           1 / sqrt((double)tensors[SCORE_WEIGHTS].column_count));
}

static void allocate_buffers(lw_operator_context *context, decoder_state *state) {
    lw_stack_shape stack = get_stack_shape(context->node);
    size_t ring_capacity = context->is_training ? stack.step_count : 1;
    lw_stack_allocate_buffers(&state->stack, context, stack);
    state->first_tensor = stack.layer_count * LW_GRU_TENSOR_COUNT;
    state->step_count = stack.step_count;
    state->encoded_size = context->node->input_shapes[0].feature_count;
    state->scoring_size = lw_node_get_setting(context->node, LW_ATTENTION_SCORING);
    state->keys = lw_arena_allocate(&context->tape,
                                    context->batch_size * state->step_count * state->scoring_size,
                                    sizeof(float));
    state->queries = lw_step_ring_allocate(&context->tape, ring_capacity, context->batch_size,
                                           state->scoring_size);
    state->attention_weights = lw_step_ring_allocate(&context->tape, ring_capacity,
                                                     context->batch_size, state->step_count);
    state->d_keys = lw_arena_allocate(&context->scratch,
                                      context->batch_size * state->step_count * state->scoring_size,
                                      sizeof(float));
    state->d_scores = lw_arena_allocate(&context->scratch, state->step_count, sizeof(float));
    state->d_contexts = lw_step_ring_allocate(&context->scratch, ring_capacity, context->batch_size,
                                              state->encoded_size);
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context, &(decoder_state){0});
}

static float *get_ring_row(lw_step_ring ring, size_t step, size_t row) {
    return lw_step_ring_get_rows(ring, step).data + row * ring.rows.stride;
}

static lw_attention get_attention(const lw_operator_context *context, const decoder_state *state,
                                  size_t step, size_t row) {
    return (lw_attention){.key_count = state->step_count,
                          .key_size = state->scoring_size,
                          .keys = state->keys + row * state->step_count * state->scoring_size,
                          .query = get_ring_row(state->queries, step, row),
                          .v = context->node->tensors[state->first_tensor + SCORE_WEIGHTS].data,
                          .scores = get_ring_row(state->attention_weights, step, row)};
}

static lw_rows get_step_targets(const lw_node *node, float *targets, size_t step) {
    return (lw_rows){targets + step * node->input_shapes[1].feature_count,
                     lw_shape_get_size(node->input_shapes[1])};
}

static void run_forward_step(lw_operator_context *context, const decoder_state *state,
                             size_t step) {
    const lw_kernels *kernels = context->kernels;
    lw_rows inputs = lw_step_ring_get_rows(state->stack.inputs, step);
    lw_project_rows(context, context->batch_size, lw_stack_get_state(&state->stack, step),
                    state->first_tensor + QUERY_WEIGHTS, false, (lw_rows){0},
                    lw_step_ring_get_rows(state->queries, step));
    for (size_t row = 0; row < context->batch_size; row++) {
        lw_attention attention = get_attention(context, state, step, row);
        kernels->attention_forward(&attention);
        kernels->softmax_forward(state->step_count, attention.scores, attention.scores);
        kernels->multiply_matrices(
            &(lw_gemm){.row_count = 1,
                       .column_count = state->encoded_size,
                       .depth = state->step_count,
                       .a = attention.scores,
                       .a_row_stride = 0,
                       .a_column_stride = 1,
                       .b = context->in[0] + row * state->step_count * state->encoded_size,
                       .b_row_stride = state->encoded_size,
                       .b_panel_stride = kernels->panel_width,
                       .c = {inputs.data + row * inputs.stride}});
    }
    kernels->copy_rows(context->batch_size, context->node->input_shapes[1].feature_count,
                       get_step_targets(context->node, context->in[1], step),
                       (lw_rows){inputs.data + state->encoded_size, inputs.stride});
    lw_stack_step_forward(&state->stack, step);
}

static void run_forward(lw_operator_context *context) {
    decoder_state state;
    allocate_buffers(context, &state);
    bool outputs_weights = lw_node_get_setting(context->node, LW_ATTENTION_OUTPUTS_WEIGHTS);
    size_t output_size = lw_shape_get_size(context->node->output_shape);
    lw_stack_reset_states(&state.stack, false);
    lw_project_rows(context, context->batch_size * state.step_count,
                    (lw_rows){context->in[0], state.encoded_size}, state.first_tensor + KEY_WEIGHTS,
                    false, lw_get_bias_rows(context, state.first_tensor + KEY_BIAS),
                    (lw_rows){state.keys, state.scoring_size});
    for (size_t step = 0; step < state.step_count; step++) {
        run_forward_step(context, &state, step);
        if (outputs_weights)
            context->kernels->copy_rows(
                context->batch_size, state.step_count,
                lw_step_ring_get_rows(state.attention_weights, step),
                (lw_rows){context->out + step * state.step_count, output_size});
    }
    if (outputs_weights)
        return;
    context->kernels->copy_rows(context->batch_size, output_size - state.encoded_size,
                                lw_stack_get_state(&state.stack, state.step_count),
                                (lw_rows){context->out, output_size});
    context->kernels->copy_rows(
        context->batch_size, state.encoded_size,
        lw_step_ring_get_rows(state.stack.inputs, state.step_count - 1),
        (lw_rows){context->out + output_size - state.encoded_size, output_size});
}

static void run_backward_step(lw_operator_context *context, const decoder_state *state,
                              size_t step) {
    const lw_kernels *kernels = context->kernels;
    size_t output_size = context->node->output_shape.feature_count;
    lw_rows d_inputs = lw_stack_step_backward(&state->stack, step);
    if (step + 1 == state->step_count)
        kernels->add_rows(
            context->batch_size, state->encoded_size,
            (lw_rows){context->d_out + output_size - state->encoded_size, output_size}, d_inputs);
    kernels->copy_rows(context->batch_size, state->encoded_size, d_inputs,
                       lw_step_ring_get_rows(state->d_contexts, step));
    if (context->d_in[1])
        kernels->copy_rows(context->batch_size, context->node->input_shapes[1].feature_count,
                           (lw_rows){d_inputs.data + state->encoded_size, d_inputs.stride},
                           get_step_targets(context->node, context->d_in[1], step));
    for (size_t row = 0; row < context->batch_size; row++) {
        lw_attention attention = get_attention(context, state, step, row);
        kernels->compute_dot_products(state->step_count, state->encoded_size,
                                      context->in[0] +
                                          row * state->step_count * state->encoded_size,
                                      get_ring_row(state->d_contexts, step, row), state->d_scores);
        kernels->softmax_backward(state->step_count, attention.scores, state->d_scores);
        attention.scores = state->d_scores;
        attention.d_keys = state->d_keys + row * state->step_count * state->scoring_size;
        attention.d_query = get_ring_row(state->queries, step, row);
        attention.d_v = lw_get_tensor_gradient(context, state->first_tensor + SCORE_WEIGHTS);
        kernels->attention_backward(&attention);
    }
    lw_rows d_state = lw_stack_get_state_gradient(&state->stack);
    lw_project_rows(context, context->batch_size, lw_step_ring_get_rows(state->queries, step),
                    state->first_tensor + QUERY_WEIGHTS, true, d_state, d_state);
}

static void run_backward(lw_operator_context *context) {
    decoder_state state;
    allocate_buffers(context, &state);
    size_t row_count = context->batch_size * state.step_count;
    lw_rows d_keys = {state.d_keys, state.scoring_size};
    memset(state.d_keys, 0, row_count * state.scoring_size * sizeof(float));
    lw_stack_reset_states(&state.stack, true);
    context->kernels->copy_rows(
        context->batch_size, state.stack.shape.unit_count,
        (lw_rows){context->d_out, context->node->output_shape.feature_count},
        lw_stack_get_state_gradient(&state.stack));
    for (size_t step = state.step_count; step--;)
        run_backward_step(context, &state, step);
    lw_accumulate_gradients(context, row_count, lw_stack_get_state(&state.stack, 0),
                            state.first_tensor + QUERY_WEIGHTS, false, state.queries.rows);
    lw_accumulate_gradients(context, row_count, (lw_rows){context->in[0], state.encoded_size},
                            state.first_tensor + KEY_WEIGHTS, true, d_keys);
    if (!context->d_in[0])
        return;
    lw_project_rows(context, row_count, d_keys, state.first_tensor + KEY_WEIGHTS, true,
                    (lw_rows){0}, (lw_rows){context->d_in[0], state.encoded_size});
    for (size_t row = 0; row < context->batch_size; row++) {
        lw_rows attention_weights = {get_ring_row(state.attention_weights, 0, row),
                                     context->batch_size * state.attention_weights.rows.stride};
        lw_rows d_contexts = {get_ring_row(state.d_contexts, 0, row),
                              context->batch_size * state.d_contexts.rows.stride};
        lw_add_weight_gradient(context->kernels, state.step_count, attention_weights,
                               state.step_count, d_contexts, state.encoded_size,
                               context->d_in[0] + row * state.step_count * state.encoded_size);
    }
}

const lw_operator lw_op_decoder = {
    .name = "decoder",
    .input_count = 2,
    .settings = LW_ATTENTION_SETTINGS,
    .infer_shape = infer_shape,
    .init_weights = init_weights,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
    .backward = run_backward,
};
