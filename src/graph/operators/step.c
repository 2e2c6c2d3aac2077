/* Selects one step of a sequence: [steps][width] to [1][width]. */
#include "graph/operators.h"

#include <string.h>

enum { STEP };

static const char *infer_shape(lw_node *node) {
    node->output_shape =
        (lw_shape){.step_count = 1, .feature_count = node->input_shapes[0].feature_count};
    return lw_node_get_setting(node, STEP) < node->input_shapes[0].step_count
               ? NULL
               : "expected 'step' below the input step count";
}

static lw_rows get_step_rows(const lw_node *node, float *sequence) {
    return (lw_rows){sequence + lw_node_get_setting(node, STEP) * node->output_shape.feature_count,
                     lw_shape_get_size(node->input_shapes[0])};
}

static void run_forward(lw_operator_context *context) {
    size_t feature_count = context->node->output_shape.feature_count;
    context->kernels->copy_rows(context->batch_size, feature_count,
                                get_step_rows(context->node, context->in[0]),
                                (lw_rows){context->out, feature_count});
}

static void run_backward(lw_operator_context *context) {
    size_t feature_count = context->node->output_shape.feature_count;
    memset(context->d_in[0], 0,
           context->batch_size * lw_shape_get_size(context->node->input_shapes[0]) * sizeof(float));
    context->kernels->copy_rows(context->batch_size, feature_count,
                                (lw_rows){context->d_out, feature_count},
                                get_step_rows(context->node, context->d_in[0]));
}

const lw_operator lw_op_step = {
    .name = "step",
    .input_count = 1,
    .settings = {{.name = "step", .min_value = 0, .max_value = 1e8}},
    .infer_shape = infer_shape,
    .forward = run_forward,
    .backward = run_backward,
};
