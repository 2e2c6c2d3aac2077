/* Max pooling over windows of `size` steps: [steps][width] to [steps / size][width]. */
#include "graph/operators.h"

enum { SIZE };

static const char *infer_shape(lw_node *node) {
    node->output_shape =
        (lw_shape){.step_count = node->input_shapes[0].step_count / lw_node_get_setting(node, SIZE),
                   .feature_count = node->input_shapes[0].feature_count};
    return node->input_shapes[0].step_count % lw_node_get_setting(node, SIZE)
               ? "expected an input step count divisible by 'size'"
               : NULL;
}

static void run_forward(lw_operator_context *context) {
    const lw_node *node = context->node;
    context->kernels->max_pool_forward(
        context->batch_size * node->output_shape.step_count, lw_node_get_setting(node, SIZE),
        node->output_shape.feature_count, context->in[0], context->out);
}

static void run_backward(lw_operator_context *context) {
    const lw_node *node = context->node;
    context->kernels->max_pool_backward(context->batch_size * node->output_shape.step_count,
                                        lw_node_get_setting(node, SIZE),
                                        node->output_shape.feature_count, context->in[0],
                                        context->out, context->d_out, context->d_in[0]);
}

const lw_operator lw_op_max_pool = {
    .name = "max_pool",
    .input_count = 1,
    .settings = {{.name = "size", .min_value = 1, .max_value = 1e5}},
    .infer_shape = infer_shape,
    .forward = run_forward,
    .backward = run_backward,
};
