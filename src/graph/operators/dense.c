/* A fully connected layer on the flattened input, out = in W + b: [steps][width] to [1][units]. */
#include "graph/operators.h"

enum { UNITS };

static const char *infer_shape(lw_node *node) {
    size_t unit_count = lw_node_get_setting(node, UNITS);
    node->output_shape = (lw_shape){.step_count = 1, .feature_count = unit_count};
    lw_node_declare_tensor(node, (lw_tensor){.name = "weights",
                                             .row_count = lw_shape_get_size(node->input_shapes[0]),
                                             .column_count = unit_count,
                                             .flags = LW_TENSOR_TRAINABLE | LW_TENSOR_MATRIX});
    lw_node_declare_tensor(node, (lw_tensor){.name = "bias",
                                             .row_count = 1,
                                             .column_count = unit_count,
                                             .flags = LW_TENSOR_TRAINABLE});
    return NULL;
}

static void init_weights(lw_node *node, lw_random *random) {
    lw_tensor *weights = &node->tensors[LW_DENSE_WEIGHTS];
    lw_tensor_init_uniform(weights, random, 1 / sqrt((double)weights->row_count));
}

static void run_forward(lw_operator_context *context) {
    lw_rows in = {context->in[0], lw_shape_get_size(context->node->input_shapes[0])};
    lw_project_rows(context, context->batch_size, in, LW_DENSE_WEIGHTS, false,
                    lw_get_bias_rows(context, LW_DENSE_BIAS),
                    (lw_rows){context->out, context->node->output_shape.feature_count});
}

static void run_backward(lw_operator_context *context) {
    size_t input_size = lw_shape_get_size(context->node->input_shapes[0]);
    lw_rows d_out = {context->d_out, context->node->output_shape.feature_count};
    lw_accumulate_gradients(context, context->batch_size, (lw_rows){context->in[0], input_size},
                            LW_DENSE_WEIGHTS, true, d_out);
    if (context->d_in[0])
        lw_project_rows(context, context->batch_size, d_out, LW_DENSE_WEIGHTS, true, (lw_rows){0},
                        (lw_rows){context->d_in[0], input_size});
}

const lw_operator lw_op_dense = {
    .name = "dense",
    .input_count = 1,
    .settings = {{.name = "units", .min_value = 1, .max_value = 1e5}},
    .infer_shape = infer_shape,
    .init_weights = init_weights,
    .forward = run_forward,
    .backward = run_backward,
};
