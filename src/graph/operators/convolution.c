/* Grouped convolution over time: [steps][groups * inputs] to [steps / stride][groups * filters].
 * Each group has its own filters, centered on the step, with zero padding.
 *
 * In a contiguous copy of one group's inputs, the patches of successive steps are overlapping rows
 * of one matrix, so the GEMM reads them in place. */
#include "graph/operators.h"

#include <string.h>

enum { GROUPS, FILTERS, WIDTH, STRIDE };
enum { WEIGHTS, BIAS };

typedef struct {
    lw_operator_context *context;
    lw_shape input_shape;
    lw_shape output_shape;
    size_t group_count;
    size_t group_input_size;
    size_t filter_count;
    size_t tap_count;
    size_t stride;
    size_t padded_size;   /* floats in one group's padded sequence */
    float *padded_inputs; /* [rows][groups][padded], on the tape */
    float *d_patches;
} convolution_state;

static const char *infer_shape(lw_node *node) {
    size_t group_count = lw_node_get_setting(node, GROUPS);
    size_t filter_count = lw_node_get_setting(node, FILTERS);
    if (node->input_shapes[0].feature_count % group_count)
        return "expected an input feature count divisible by 'groups'";
    node->output_shape =
        (lw_shape){.step_count = lw_divide_round_up(node->input_shapes[0].step_count,
                                                    lw_node_get_setting(node, STRIDE)),
                   .feature_count = group_count * filter_count};
    lw_node_declare_tensor(node, (lw_tensor){.name = "weights",
                                             .row_count = lw_node_get_setting(node, WIDTH) *
                                                          node->input_shapes[0].feature_count /
                                                          group_count,
                                             .column_count = filter_count,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX,
                                             .matrix_count = group_count});
    lw_node_declare_tensor(node, (lw_tensor){.name = "bias",
                                             .row_count = 1,
                                             .column_count = group_count * filter_count,
                                             .flags = LW_TENSOR_TRAINABLE});
    return NULL;
}

static void init_weights(lw_node *node, lw_random *random) {
    lw_tensor_init_uniform(&node->tensors[WEIGHTS], random,
                           sqrt(3 / (double)node->tensors[WEIGHTS].row_count));
}

static convolution_state allocate_buffers(lw_operator_context *context) {
    const lw_node *node = context->node;
    size_t group_count = lw_node_get_setting(node, GROUPS);
    convolution_state state = {.context = context,
                               .input_shape = node->input_shapes[0],
                               .output_shape = node->output_shape,
                               .group_count = group_count,
                               .group_input_size =
                                   node->input_shapes[0].feature_count / group_count,
                               .filter_count = lw_node_get_setting(node, FILTERS),
                               .tap_count = lw_node_get_setting(node, WIDTH),
                               .stride = lw_node_get_setting(node, STRIDE)};
    state.padded_size =
        (state.input_shape.step_count + state.tap_count - 1) * state.group_input_size;
    state.padded_inputs = lw_arena_allocate(
        &context->tape, context->batch_size * group_count * state.padded_size, sizeof(float));
    state.d_patches = lw_arena_allocate(
        &context->scratch, state.output_shape.step_count * state.tap_count * state.group_input_size,
        sizeof(float));
    return state;
}

static void reserve_buffers(lw_operator_context *context) {
    allocate_buffers(context);
}

static lw_rows get_group_rows(float *value, lw_shape shape, size_t group_count, size_t row,
                              size_t group) {
    return (lw_rows){value + row * lw_shape_get_size(shape) +
                         group * (shape.feature_count / group_count),
                     shape.feature_count};
}

static lw_rows get_patches(const convolution_state *state, size_t row, size_t group) {
    return (lw_rows){state->padded_inputs + (row * state->group_count + group) * state->padded_size,
                     state->stride * state->group_input_size};
}

static void run_forward(lw_operator_context *context) {
    convolution_state state = allocate_buffers(context);
    const lw_tensor *tensors = context->node->tensors;
    for (size_t row = 0; row < context->batch_size; row++) {
        if (state.tap_count > 1)
            memset(get_patches(&state, row, 0).data, 0,
                   state.group_count * state.padded_size * sizeof(float));
        for (size_t group = 0; group < state.group_count; group++) {
            lw_rows padded_rows = {get_patches(&state, row, group).data +
                                       (state.tap_count - 1) / 2 * state.group_input_size,
                                   state.group_input_size};
            context->kernels->copy_rows(
                state.input_shape.step_count, state.group_input_size,
                get_group_rows(context->in[0], state.input_shape, state.group_count, row, group),
                padded_rows);
        }
        for (size_t group = 0; group < state.group_count; group++) {
            lw_gemm gemm = lw_make_gemm(
                context->kernels, state.output_shape.step_count, get_patches(&state, row, group),
                &tensors[WEIGHTS], group,
                get_group_rows(context->out, state.output_shape, state.group_count, row, group));
            gemm.addend.data = (float *)tensors[BIAS].data + group * state.filter_count;
            context->kernels->multiply_matrices(&gemm);
        }
    }
}

/* Adds the gradient of each tap of the patches to the input step that it read. */
static void accumulate_input_gradient(const convolution_state *state, size_t row, size_t group) {
    const lw_operator_context *context = state->context;
    lw_rows d_patches = {state->d_patches, state->tap_count * state->group_input_size};
    lw_gemm gemm = lw_make_transposed_gemm(
        context->kernels, state->output_shape.step_count,
        get_group_rows(context->d_out, state->output_shape, state->group_count, row, group),
        &context->node->tensors[WEIGHTS], group, d_patches);
    context->kernels->multiply_matrices(&gemm);
    lw_rows d_in =
        get_group_rows(context->d_in[0], state->input_shape, state->group_count, row, group);
    size_t left_padding = (state->tap_count - 1) / 2;
    for (size_t tap = 0;
         tap < state->tap_count && tap < state->input_shape.step_count + left_padding; tap++) {
        size_t start =
            tap < left_padding ? lw_divide_round_up(left_padding - tap, state->stride) : 0;
        size_t end = lw_min(
            state->output_shape.step_count,
            lw_divide_round_up(state->input_shape.step_count + left_padding - tap, state->stride));
        if (start >= end)
            continue;
        lw_rows source = {d_patches.data + start * d_patches.stride + tap * state->group_input_size,
                          d_patches.stride};
        lw_rows destination = {d_in.data +
                                   (start * state->stride + tap - left_padding) * d_in.stride,
                               state->stride * d_in.stride};
        context->kernels->add_rows(end - start, state->group_input_size, source, destination);
    }
}

static void run_backward(lw_operator_context *context) {
    convolution_state state = allocate_buffers(context);
    size_t depth = state.tap_count * state.group_input_size;
    lw_add_bias_gradient(context->kernels, context->batch_size * state.output_shape.step_count,
                         (lw_rows){context->d_out, state.output_shape.feature_count},
                         state.output_shape.feature_count, lw_get_tensor_gradient(context, BIAS));
    for (size_t row = 0; row < context->batch_size; row++) {
        if (context->d_in[0])
            memset(context->d_in[0] + row * lw_shape_get_size(state.input_shape), 0,
                   lw_shape_get_size(state.input_shape) * sizeof(float));
        for (size_t group = 0; group < state.group_count; group++) {
            lw_add_weight_gradient(
                context->kernels, state.output_shape.step_count, get_patches(&state, row, group),
                depth,
                get_group_rows(context->d_out, state.output_shape, state.group_count, row, group),
                state.filter_count,
                lw_get_tensor_gradient(context, WEIGHTS) + group * depth * state.filter_count);
            if (context->d_in[0])
                accumulate_input_gradient(&state, row, group);
        }
    }
}

const lw_operator lw_op_convolution = {
    .name = "convolution",
    .input_count = 1,
    .settings = {{.name = "groups", .min_value = 1, .max_value = 1e5},
                 {.name = "filters", .min_value = 1, .max_value = 4096},
                 {.name = "width", .min_value = 1, .max_value = 999},
                 {.name = "stride", .min_value = 1, .max_value = 1e5}},
    .infer_shape = infer_shape,
    .init_weights = init_weights,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
    .backward = run_backward,
};
