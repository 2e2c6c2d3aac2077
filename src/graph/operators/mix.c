/* out = first * in[0] + second * in[1]: a skip connection, a residual fit or an ensemble. */
#include "graph/operators.h"

static const char *infer_shape(lw_node *node) {
    node->output_shape = node->input_shapes[0];
    node->output_shape.downsampling_factor =
        node->input_shapes[0].downsampling_factor == node->input_shapes[1].downsampling_factor
            ? node->output_shape.downsampling_factor
            : 0;
    return node->input_shapes[0].step_count == node->input_shapes[1].step_count &&
                   node->input_shapes[0].feature_count == node->input_shapes[1].feature_count
               ? NULL
               : "expected two inputs of equal shape";
}

static void run_forward(lw_operator_context *context) {
    const double *weights = context->node->settings;
    context->kernels->add_scaled(lw_count_output_elements(context), (float)weights[0],
                                 context->in[0], (float)weights[1], context->in[1], context->out);
}

static void run_backward(lw_operator_context *context) {
    for (size_t i = 0; i < 2; i++)
        if (context->d_in[i])
            context->kernels->add_scaled(lw_count_output_elements(context),
                                         (float)context->node->settings[i], context->d_out, 0,
                                         context->d_out, context->d_in[i]);
}

const lw_operator lw_op_mix = {
    .name = "mix",
    .input_count = 2,
    .settings = {{.name = "first", .min_value = -1e9, .max_value = 1e9, .is_real = true},
                 {.name = "second", .min_value = -1e9, .max_value = 1e9, .is_real = true}},
    .infer_shape = infer_shape,
    .forward = run_forward,
    .backward = run_backward,
};
