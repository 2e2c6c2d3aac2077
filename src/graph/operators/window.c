/* A sliding window: [steps][width] to [steps - size + 1][size * width]. */
#include "graph/operators.h"

#include <string.h>

enum { SIZE };

static const char *infer_shape(lw_node *node) {
    size_t window_size = lw_node_get_setting(node, SIZE);
    if (window_size > node->input_shapes[0].step_count)
        return "expected 'size' of at most the input step count";
    node->output_shape =
        (lw_shape){.step_count = node->input_shapes[0].step_count - window_size + 1,
                   .feature_count = window_size * node->input_shapes[0].feature_count};
    return NULL;
}

static lw_rows get_example_rows(float *value, lw_shape shape, size_t row) {
    return (lw_rows){value + row * lw_shape_get_size(shape), shape.feature_count};
}

static void run_forward(lw_operator_context *context) {
    lw_shape out = context->node->output_shape;
    for (size_t row = 0; row < context->batch_size; row++)
        context->kernels->copy_rows(
            out.step_count, out.feature_count,
            get_example_rows(context->in[0], context->node->input_shapes[0], row),
            get_example_rows(context->out, out, row));
}

static void run_backward(lw_operator_context *context) {
    lw_shape out = context->node->output_shape;
    memset(context->d_in[0], 0,
           context->batch_size * lw_shape_get_size(context->node->input_shapes[0]) * sizeof(float));
    for (size_t row = 0; row < context->batch_size; row++)
        context->kernels->add_rows(
            out.step_count, out.feature_count, get_example_rows(context->d_out, out, row),
            get_example_rows(context->d_in[0], context->node->input_shapes[0], row));
}

const lw_operator lw_op_window = {
    .name = "window",
    .input_count = 1,
    .settings = {{.name = "size", .min_value = 1, .max_value = 1e5}},
    .infer_shape = infer_shape,
    .forward = run_forward,
    .backward = run_backward,
};
