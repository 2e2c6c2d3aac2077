/* Inverted dropout: in training, zeroes a random fraction of the values and scales up the others.
 */
#include "graph/operators.h"

#include <string.h>

enum { RATE };

static void apply_mask(const lw_operator_context *context, const float *source,
                       float *destination) {
    size_t count = lw_count_output_elements(context);
    if (context->is_training)
        context->kernels->apply_dropout(count, context->seed, (float)context->node->settings[RATE],
                                        source, destination);
    else
        memcpy(destination, source, count * sizeof *destination);
}

static void run_forward(lw_operator_context *context) {
    apply_mask(context, context->in[0], context->out);
}

static void run_backward(lw_operator_context *context) {
    apply_mask(context, context->d_out, context->d_in[0]);
}

const lw_operator lw_op_dropout = {
    .name = "dropout",
    .input_count = 1,
    .settings = {{.name = "rate", .min_value = 0, .max_value = 0.95, .is_real = true}},
    .infer_shape = lw_infer_elementwise_shape,
    .forward = run_forward,
    .backward = run_backward,
};
