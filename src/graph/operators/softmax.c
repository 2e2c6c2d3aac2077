/* Logits to probabilities at each step. The loss takes logits, so there is no backward pass. */
#include "graph/operators.h"

static void run_forward(lw_operator_context *context) {
    size_t class_count = context->node->output_shape.feature_count;
    for (size_t i = 0; i < context->batch_size * context->node->output_shape.step_count; i++)
        context->kernels->softmax_forward(class_count, context->in[0] + i * class_count,
                                          context->out + i * class_count);
}

const lw_operator lw_op_softmax = {.name = "softmax",
                                   .input_count = 1,
                                   .infer_shape = lw_infer_elementwise_shape,
                                   .forward = run_forward};
