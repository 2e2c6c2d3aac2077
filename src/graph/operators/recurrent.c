/* A recurrent layer: [steps][inputs] to its state at every step, [steps][units]. */
#include "graph/operators.h"
#include "graph/recurrent_layer.h"

enum { CELL, UNITS, REVERSE };

static lw_recurrent_layer get_layer(const lw_node *node) {
    return (lw_recurrent_layer){.cell_type = (lw_cell_type)lw_node_get_setting(node, CELL),
                                .unit_count = lw_node_get_setting(node, UNITS),
                                .is_reversed = lw_node_get_setting(node, REVERSE),
                                .input_shape = node->input_shapes[0]};
}

static const char *infer_shape(lw_node *node) {
    node->output_shape = node->input_shapes[0];
    node->output_shape.feature_count = lw_node_get_setting(node, UNITS);
    lw_layer_declare_tensors(node, get_layer(node));
    return NULL;
}

static void init_weights(lw_node *node, lw_random *random) {
    lw_layer_init_weights(node->tensors, get_layer(node), random);
}

static void reserve_buffers(lw_operator_context *context) {
    lw_layer_reserve_buffers(context, get_layer(context->node));
}

static void run_forward(lw_operator_context *context) {
    lw_layer_run_forward(context, get_layer(context->node));
}

static void run_backward(lw_operator_context *context) {
    lw_layer_run_backward(context, get_layer(context->node));
}

const lw_operator lw_op_recurrent = {
    .name = "recurrent",
    .input_count = 1,
    .settings = {{.name = "cell", .min_value = 0, .max_value = LW_CELL_LSTM},
                 {.name = "units", .min_value = 1, .max_value = 4096},
                 {.name = "reverse", .min_value = 0, .max_value = 1}},
    .infer_shape = infer_shape,
    .init_weights = init_weights,
    .reserve_buffers = reserve_buffers,
    .forward = run_forward,
    .backward = run_backward,
};
