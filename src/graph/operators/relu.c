/* out = max(in, 0) */
#include "graph/operators.h"

static void run_forward(lw_operator_context *context) {
    context->kernels->mask_by_sign(lw_count_output_elements(context), context->in[0],
                                   context->in[0], context->out);
}

static void run_backward(lw_operator_context *context) {
    context->kernels->mask_by_sign(lw_count_output_elements(context), context->out, context->d_out,
                                   context->d_in[0]);
}

const lw_operator lw_op_relu = {
    .name = "relu",
    .input_count = 1,
    .infer_shape = lw_infer_elementwise_shape,
    .forward = run_forward,
    .backward = run_backward,
};
