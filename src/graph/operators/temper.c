/* Temperature scaling: raises each probability to `power`, the inverse temperature, and
 * renormalizes. 0.001 is added first, so that one-hot predictions can be calibrated too. */
#include "graph/operators.h"

#include <math.h>

enum { POWER };

float lw_probability_to_logit(float probability) {
    return logf(fmaxf(probability, 0) + 1e-3F);
}

static void run_forward(lw_operator_context *context) {
    size_t class_count = context->node->output_shape.feature_count;
    for (size_t i = 0; i < lw_count_output_elements(context); i++)
        context->out[i] =
            (float)context->node->settings[POWER] * lw_probability_to_logit(context->in[0][i]);
    for (size_t i = 0; i < lw_count_output_elements(context); i += class_count)
        context->kernels->softmax_forward(class_count, context->out + i, context->out + i);
}

const lw_operator lw_op_temper = {
    .name = "temper",
    .input_count = 1,
    .settings = {{.name = "power", .min_value = 0, .max_value = 1e3, .is_real = true}},
    .infer_shape = lw_infer_elementwise_shape,
    .forward = run_forward};
