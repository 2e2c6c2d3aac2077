/* Concatenation of features: [steps][a] and [steps][b] to [steps][a + b]. */
#include "graph/operators.h"

static const char *infer_shape(lw_node *node) {
    node->output_shape = (lw_shape){.step_count = node->input_shapes[0].step_count,
                                    .feature_count = node->input_shapes[0].feature_count +
                                                     node->input_shapes[1].feature_count};
    return node->input_shapes[0].step_count == node->input_shapes[1].step_count
               ? NULL
               : "expected two inputs with equal step counts";
}

static lw_rows get_input_columns(const lw_node *node, float *concatenated, size_t input) {
    return (lw_rows){concatenated + input * node->input_shapes[0].feature_count,
                     node->output_shape.feature_count};
}

static void run_forward(lw_operator_context *context) {
    const lw_node *node = context->node;
    for (size_t i = 0; i < 2; i++)
        context->kernels->copy_rows(context->batch_size * node->output_shape.step_count,
                                    node->input_shapes[i].feature_count,
                                    (lw_rows){context->in[i], node->input_shapes[i].feature_count},
                                    get_input_columns(node, context->out, i));
}

static void run_backward(lw_operator_context *context) {
    const lw_node *node = context->node;
    for (size_t i = 0; i < 2; i++)
        if (context->d_in[i])
            context->kernels->copy_rows(
                context->batch_size * node->output_shape.step_count,
                node->input_shapes[i].feature_count, get_input_columns(node, context->d_out, i),
                (lw_rows){context->d_in[i], node->input_shapes[i].feature_count});
}

const lw_operator lw_op_join = {
    .name = "join",
    .input_count = 2,
    .infer_shape = infer_shape,
    .forward = run_forward,
    .backward = run_backward,
};
